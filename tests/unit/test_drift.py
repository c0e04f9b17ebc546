from dataclasses import replace

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.security import Bind
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.times import HOUR
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.ownership import is_ours

from .support import NOW, STATE, gateway_config, made_by, snapshot

OLD = "2026.7.35"


def drifted(gateway, pair, **options):
    [sandbox] = snapshot(gateway, pair, **options).sandboxes
    return [drift.setting for drift in sandbox.drift]


@pytest.mark.parametrize(
    ("before", "settings"),
    [
        ({}, []),
        ({"workspaceAccess": "rw"}, ["mounts"]),
        ({"docker": {"readOnlyRoot": False, "capDrop": []}}, ["readOnlyRoot", "capDrop"]),
        ({"docker": {"network": "bridge", "user": "0:0"}}, ["user", "network"]),
        ({"docker": {"memory": "1g", "cpus": 2, "pidsLimit": 9}}, ["memory", "cpus", "pidsLimit"]),
        ({"docker": {"env": {"OLD": "x"}}}, ["env"]),
        ({"docker": {"setupCommand": "true"}}, ["configHash"]),
    ],
)
def test_drift_is_told_setting_by_setting(before, settings):
    assert drifted(gateway_config(), made_by(gateway_config(before))) == settings


def test_a_changed_setup_command_shows_only_where_the_hash_is_verified():
    for release, settings in (("2026.9.6", ["setupCommand"]), ("2026.6.35", [])):
        wanted = gateway_config({"docker": {"setupCommand": "true"}}, release=release)
        assert drifted(wanted, made_by(gateway_config(release=release))) == settings


def test_env_drift_names_no_value():
    [sandbox] = snapshot(
        gateway_config({"docker": {"env": {"A": "new"}}}), made_by(gateway_config({"docker": {"env": {"A": "old"}}}))
    ).sandboxes
    assert sandbox.drift == (("env", ["A"], ["A (another value)"]),)


@pytest.mark.parametrize(
    ("maker", "leftover", "settings"),
    [
        (gateway_config({"scope": "session"}), "earlier-scope", []),
        (gateway_config({"scope": "session", "workspaceAccess": "rw"}), "earlier-scope", ["mounts"]),
        (gateway_config(release=OLD), "earlier-naming", []),
        (gateway_config({"docker": {"containerPrefix": "old-"}}), "earlier-naming", []),
    ],
)
def test_a_leftover_drifts_only_if_it_sees_too_much(maker, leftover, settings):
    assert snapshot(gateway_config(), made_by(maker)).sandboxes[0].outdated == leftover
    assert drifted(gateway_config(), made_by(maker)) == settings


def test_a_managed_worktree_is_neither_drift_nor_leftover():
    container, _ = made_by(gateway_config())
    labels = {**container.labels, "openclaw.sessionKey": f"agent:main:required-session:{'a' * 32}:workspace:{'b' * 32}"}
    isolated = replace(container, name="x", labels=labels, binds=(Bind(f"{STATE}/worktrees/1", "/workspace", False),))
    [sandbox] = snapshot(gateway_config(), (isolated, None)).sandboxes
    assert (sandbox.outdated, sandbox.drift) == (None, ())


@pytest.mark.parametrize(
    ("now", "settings"),
    [
        ({}, []),
        ({"docker": {"network": "bridge", "image": "other", "env": {"A": "1"}}}, []),
        ({"browser": {"enabled": True, "network": "other"}}, ["network"]),
        ({"docker": {"pidsLimit": 9}}, ["pidsLimit"]),
        ({"browser": {"enabled": False}}, ["browser.enabled"]),
    ],
)
def test_a_browser_is_held_to_its_own_settings(now, settings):
    container, _ = made_by(gateway_config({"docker": {"network": "openclaw-sandbox-browser"}}))
    marks = {"openclaw.sandboxBrowser": "1", "openclaw.browserConfigEpoch": "2026-05-12-cdp-relay-auth"}
    browser = replace(container, name="browser", labels={**container.labels, **marks})
    config = gateway_config({"browser": {"enabled": True}, **now})
    assert drifted(config, (browser, None)) == settings
    if not settings:
        exposed = replace(browser, setup=replace(browser.setup, published_on=("0.0.0.0",)))
        assert drifted(config, (exposed, None)) == ["ports"]


@pytest.mark.parametrize("access", ["none", "ro", "rw"])
@pytest.mark.parametrize("release", ["2026.2.26", OLD])
def test_a_name_and_a_record_do_not_make_a_container_ours(access, release):
    ours, theirs = (
        gateway_config({"workspaceAccess": access}, release=release, env={"HOME": home}) for home in ("/a", "/b")
    )
    container, record = made_by(theirs)
    adopted = record._replace(entry={**record.entry, "createdAtMs": NOW + HOUR})  # As OpenClaw records a hot stranger.
    assert container.name == made_by(ours)[0].name
    assert not is_ours(ours, container, adopted, {})
    assert is_ours(theirs, container, None, {})
    assert not is_ours(theirs, replace(container, labels={}), record, {})
