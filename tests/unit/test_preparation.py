"""The backend for a stock host, the docker group, and what is refused before anything is installed."""

import io
import json
import os
import tarfile
from dataclasses import replace

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.containers import (
    EngineState,
    ImageFacts,
    Program,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import Bystanders, Service
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.engine import rights
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.engine.archives import image_ids
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.backend import (
    DockerStanding,
    chooses_podman,
    names_backend,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.groups import RestartTerms
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.profiles import PROFILES
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.readiness import needs_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.recipe import ImageRequest, Recipe
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.request import Request
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.rollout_plan import Intent, plan_rollout

from .support import IMAGE, gateway_config, running, snapshot

PRODUCTION = PROFILES["production"]
SYSTEM = EngineState("unix:///var/run/docker.sock", "/var/run/docker.sock", Program.FOUND, has_client=True)
USER_UNIT = Service("openclaw-gateway.service", of_user=True)
NO_STANDING = DockerStanding(has_right=False, joining=False, has_sandboxed=False, gateway_in_container=False)


@pytest.mark.parametrize("reason", DockerStanding._fields)
def test_any_standing_with_docker_keeps_it(reason):
    releases = [release_of("2026.9.6")]
    assert chooses_podman(NO_STANDING, releases, None)
    assert not chooses_podman(NO_STANDING._replace(**{reason: True}), releases, None)


def test_podman_takes_a_release_that_has_it_and_a_service_that_can_start_it():
    assert not chooses_podman(NO_STANDING, [release_of("2026.7.35"), release_of("2026.9.6")], None)
    process = running(gateway_config(), no_new_privileges=True).process
    with pytest.raises(SandboxError, match="NoNewPrivileges"):
        chooses_podman(NO_STANDING, [release_of("2026.9.6")], process)


@pytest.mark.parametrize(
    ("asked", "config", "named"),
    [
        (Request({"scope": "session"}), {"agents": {"defaults": {"sandbox": {"mode": "all"}}}}, False),
        (Request({"backend": "docker"}), {}, True),
        (Request(agents={"a": {"backend": "ssh"}}), {}, True),
        (Request(), {"agents": {"entries": {"a": {"sandbox": {"backend": "docker"}}}}}, True),
    ],
)
def test_a_backend_counts_wherever_it_is_named(asked, config, named):
    assert names_backend(asked, config) is named


@pytest.mark.parametrize("variable", ["DOCKER_HOST", "DOCKER_CONTEXT", None])
def test_a_docker_that_is_down_is_still_a_right(variable, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 4321)
    monkeypatch.setattr(rights, "SYSTEM_SOCKET", str(tmp_path / "absent.sock"))
    monkeypatch.setattr(rights, "_groups_on_record", list)
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    assert rights.has_right_to_docker({**env, variable: "down"}) is bool(variable)
    monkeypatch.setattr(rights, "_groups_on_record", lambda: [rights._docker_group()])
    assert rights.has_right_to_docker(env)


def plan_with_stale_groups(terms, service=USER_UNIT, **others):
    config = gateway_config()
    engines = {"docker": replace(SYSTEM, gateway_lacks_group=True)}
    seen = snapshot(config, gateway=running(config, service=service), engines=engines, bystanders=Bystanders(**others))
    return plan_rollout(seen, Intent(PRODUCTION, writes=True, restarts=terms))


def test_a_gateway_gets_the_group_by_a_restart_and_the_plan_names_what_else_stops():
    plan = plan_with_stale_groups(RestartTerms(join_group=True), units=("notes.service",))
    assert (plan.restarts, plan.renews_groups, plan.also_stops) == (True, True, ("notes.service",))
    assert plan_with_stale_groups(RestartTerms(join_group=True, force=True), containers=("a.scope",)).restarts
    assert plan_with_stale_groups(RestartTerms(join_group=True, has_command=True), service=None).restarts


@pytest.mark.parametrize(
    ("join", "facts", "words"),
    [
        (False, {}, "openclaw_sandbox_join_docker_group"),
        (True, {"service": None}, "no systemd unit runs it"),
        (True, {"gateways": ("second.service",)}, "second.service runs another gateway"),
        (True, {"containers": ("libpod-1.scope",)}, "libpod-1.scope runs a container"),
    ],
)
def test_a_restart_for_the_group_is_refused(join, facts, words):
    with pytest.raises(SandboxError, match=words):
        plan_with_stale_groups(RestartTerms(join_group=join), **facts)


def test_a_restart_that_takes_root_is_deferred_with_nothing_changed(fake_host):
    host = fake_host("2026.6.35").configure()
    host.gateway.start().needs_root = True
    assert host.rollout(defer_restart=True)["needs_root"]
    with pytest.raises(SandboxError, match="takes root"):
        host.rollout()
    assert (host.config(), host.gateway.restarts) == (host.gateway.loaded, 0)
    assert host.rollout(restart_command="restart")["gateway"]["restarted"]


@pytest.mark.parametrize(
    ("changes", "join", "words"),
    [
        ({"program": Program.MISSING, "absent_socket": True}, False, None),
        ({"program": Program.MISSING, "absent_socket": True, "user_lacks_group": True}, True, None),
        ({"program": Program.MISSING, "absent_socket": True, "user_lacks_group": True}, False, "no right to Docker"),
        ({"program": Program.MISSING, "absent_socket": True, "socket": "/run/user/7/docker.sock"}, False, "Start it"),
        ({"absent_socket": True}, False, "Start it"),
        ({"program": Program.OFF_PATH}, False, "gateway's PATH"),
    ],
)
def test_what_no_install_would_mend(changes, join, words):
    config = gateway_config()
    seen = snapshot(config, engines={"docker": replace(SYSTEM, **changes)})
    obstacles = needs_of(seen, config.container_agents, [], join=join).obstacles
    assert [words in obstacle for obstacle in obstacles] == ([True] if words else [])


@pytest.mark.parametrize(
    ("request_", "script"),
    [
        (ImageRequest("openclaw-sandbox-common:bookworm-slim"), "sandbox-common-setup.sh"),
        (ImageRequest("docker.io/library/openclaw-sandbox-browser", source="pull"), "sandbox-browser-setup.sh"),
        (ImageRequest("mine", base="localhost/openclaw-sandbox-common:1"), "sandbox-common-setup.sh"),
    ],
)
def test_a_local_build_is_never_pulled(request_, script):
    recipe = Recipe.of(request_)
    assert script in recipe.obstacle(ImageFacts(None))
    assert not recipe.is_due(ImageFacts(IMAGE))


def test_a_name_in_someones_own_registry_is_pulled_and_a_local_base_is_not_refreshed():
    assert Recipe.of(ImageRequest("registry.example.com/openclaw-sandbox-common")).obstacle(ImageFacts(None)) is None
    assert not Recipe.of(ImageRequest("mine", base="openclaw-sandbox-common", force=True)).refreshes_base


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_an_archive_tells_the_id_of_the_image_that_is_named(tmp_path, mode):
    listed = [{"Config": f"{letter * 64}.json", "RepoTags": [f"localhost/{letter}:latest"]} for letter in "ab"]
    content, entry = json.dumps(listed).encode(), tarfile.TarInfo("manifest.json")
    entry.size = len(content)
    with tarfile.open(tmp_path / "image", mode) as archive:
        archive.addfile(entry, io.BytesIO(content))
    assert image_ids(str(tmp_path / "image"), "b") == {f"sha256:{'b' * 64}"}
    assert image_ids(str(tmp_path / "absent"), "b") is None
