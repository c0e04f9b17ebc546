"""Releases that are newer than the release table: their default image, state store and container kinds."""

import os
import sqlite3
from contextlib import closing

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.gateway.cli import OpenClawCli
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.recipe import ImageRequest, Recipe

LATEST, NEWER = "2026.9.6", "2027.1.1"
BOOKWORM, TRIXIE = "openclaw-sandbox:bookworm-slim", "openclaw-sandbox:trixie-slim"
NO_LIMITS = {"pidsLimit": None, "memory": None}


def get_image(host):
    return host.config()["agents"]["defaults"]["sandbox"].get("docker", {}).get("image")


def upgrade_gateway(host, version=NEWER):
    host.gateway.installed, host.gateway.default_image = version, TRIXIE


@pytest.fixture
def host(fake_host):
    """A host with one expired, registered sandbox, and no `docker.image` in its config."""
    host = fake_host().configure({"mode": "all"})
    host.provision(agents=["main"])
    host.age_records(1000)
    return host


@pytest.mark.parametrize(("profile", "expected"), [("personal", None), ("team", BOOKWORM), ("production", BOOKWORM)])
def test_rollout_pins_default_image(fake_host, profile, expected):
    host = fake_host().configure()
    host.rollout(profile=profile)
    assert get_image(host) == expected


@pytest.mark.parametrize("version", [LATEST, NEWER])
def test_first_rollout_pins_image_named_in_installed_code(fake_host, version):
    host = fake_host().configure()
    upgrade_gateway(host, version)
    host.rollout()
    assert get_image(host) == TRIXIE


@pytest.mark.parametrize("exclusive", [False, True])
def test_rollout_after_upgrade_keeps_image_of_existing_containers(host, exclusive):
    upgrade_gateway(host)
    result = host.rollout(sandbox={"docker": NO_LIMITS}, exclusive=exclusive)
    assert get_image(host) == BOOKWORM
    assert result["replaced"] == []


def test_rollout_after_upgrade_keeps_image_of_recorded_proof(fake_host):
    host = fake_host().configure()
    host.rollout(sandbox={"docker": {"image": None}})
    assert get_image(host) is None
    upgrade_gateway(host)
    host.rollout()
    assert get_image(host) == BOOKWORM


def test_exclusive_rollout_keeps_pinned_image_across_upgrade(fake_host):
    host = fake_host().configure()
    host.rollout(exclusive=True)
    upgrade_gateway(host)
    assert not host.rollout(exclusive=True)["changed"]
    assert host.audit(exclusive=True)["compliant"]


def test_rollout_keeps_configured_image(fake_host):
    host = fake_host().configure({"mode": "all", "docker": {"image": "custom:1"}})
    host.rollout()
    assert get_image(host) == "custom:1"


def test_audit_uses_default_image_of_installed_release(fake_host):
    host = fake_host().configure({"mode": "all"})
    upgrade_gateway(host)
    assert host.audit()["agents"][0]["settings"]["docker"]["image"] == TRIXIE


def test_package_reads_default_image_from_bundle(tmp_path):
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/constants-a.mjs").write_text("const OTHER = 1;")
    (tmp_path / "dist/constants-b.mjs").write_text(f'const DEFAULT_SANDBOX_IMAGE = "{TRIXIE}";')
    (tmp_path / "package.json").write_text('{"name": "openclaw", "version": "2026.9.6"}')
    (tmp_path / "openclaw.mjs").touch()
    assert OpenClawCli(str(tmp_path / "openclaw.mjs"), {}).package.default_image == TRIXIE


@pytest.mark.parametrize(
    ("name", "release_default", "base"),
    [
        (BOOKWORM, TRIXIE, "debian:bookworm-slim"),
        (TRIXIE, BOOKWORM, "debian:trixie-slim"),
        ("openclaw-box:2", "openclaw-box:2", "debian:trixie-slim"),
    ],
)
def test_default_image_is_built_on_matching_debian_release(name, release_default, base):
    recipe = Recipe.of(ImageRequest(name), release_default)
    assert (recipe.source, recipe.base) == ("build", base)


@pytest.mark.parametrize(
    ("version", "verified"),
    [("2026.9.6", True), ("2026.7.1-2", True), ("2026.9.6-beta.1", False), ('"version": "2026.9.5-rc1"', False)],
)
def test_prerelease_is_not_verified(version, verified):
    assert release_of(version).hash_verified is verified


def test_prerelease_keeps_its_suffix():
    assert release_of("OpenClaw 2026.9.6-beta.1 (abc123)").version == "2026.9.6-beta.1"


@pytest.mark.parametrize(
    ("operation", "options"),
    [("prune", {"force": True}), ("rollout", {"force": True}), ("provision", {"agents": ["main"]}), ("info", {})],
)
def test_missing_database_on_newer_release_stops_operation(host, operation, options):
    containers = set(host.engine.by_id)
    upgrade_gateway(host)
    os.unlink(host.paths.database)
    with pytest.raises(SandboxError, match="registry is unknown"):
        getattr(host, operation)(**options)
    assert set(host.engine.by_id) == containers


def test_missing_database_of_running_newer_gateway_is_unknown(fake_host):
    host = fake_host(NEWER).configure({"mode": "all"})
    os.unlink(host.paths.database)
    host.gateway.start()
    assert host.audit()["compliant"] is None


def test_first_rollout_needs_no_database_on_newer_release(fake_host):
    host = fake_host(NEWER).configure()
    os.unlink(host.paths.database)
    assert host.rollout()["compliant"]
    with pytest.raises(SandboxError, match="Start the gateway once"):
        host.provision(agents=["main"])


@pytest.mark.parametrize("difference", ["registry_kind", "name", "label"])
def test_container_of_unknown_kind_is_kept_and_reported(host, difference):
    [container] = host.engine.by_id.values()
    statement = "DELETE FROM sandbox_registry_entries"
    if difference == "registry_kind":
        statement = "UPDATE sandbox_registry_entries SET registry_kind = 'builder'"
    elif difference == "name":
        container["Name"] += "-deps"
    else:
        container["Config"]["Labels"]["openclaw.dependencyBuilder"] = "1"
    with closing(sqlite3.connect(host.paths.database)) as connection, connection:
        connection.execute(statement)
    container["Created"] = 1
    upgrade_gateway(host)

    kept = host.prune(containers=["idle", "aged", "drifted"], force=True)["kept"]
    with pytest.raises(SandboxError, match="kind that this collection does not know"):
        host.rollout(force=True)

    assert {"kind": "container", "name": container["Name"], "reason": "unknown-kind"} in kept
    assert "unreadable" in [finding["id"] for finding in host.audit()["findings"]]
    assert list(host.engine.by_id) == [container["Id"]]


def test_registered_sandbox_with_new_label_is_pruned_on_newer_release(host):
    [container] = host.engine.by_id.values()
    container["Config"]["Labels"]["openclaw.newEpoch"] = "1"
    upgrade_gateway(host)
    assert host.prune()["removed"][0]["name"] == container["Name"]
