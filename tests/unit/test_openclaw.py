import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.includes import ConfigDocument, Source
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.javascript import canonical_json
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.recovery import revert_reason
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.routing import (
    ChatSettings,
    main_layout,
    route,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.schema import problems
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.secrets import masked, redacted
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.spec import refusals
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.variables import Unresolved, dotenv, expand

from .support import DISK, STATE, gateway_config


def test_names_as_openclaw_gave_them():
    layout = route(gateway_config(release="2026.7.35"), "agent:main:x", None).layout
    assert (layout.name, layout.directory) == (
        "openclaw-sbx-agent-main-f331f052",
        f"{STATE}/sandboxes/agent-main-f331f052",
    )
    layout = route(gateway_config({"scope": "session"}, release="2026.7.35"), " agent:main:main ", None).layout
    assert layout.name == "openclaw-sbx-agent-main-main-6d9217fe"


def test_version_order_is_not_feature_order():
    epochs = [
        bool(release_of(version).create_epoch) for version in ("2026.6.11", "2026.6.35", "2026.7.1-2", "2026.8.1")
    ]
    assert epochs == [False, True, False, True]
    assert [release_of(each).reloads for each in ("2026.4.21", "2026.4.22", "2026.6.35", "2026.7.1")] == [1, 0, 0, 1]


def test_releases_outside_the_table():
    newer = release_of("OpenClaw 2027.1.1 (abc)")
    assert (newer.known, newer.hash_verified, newer.registry) == (False, False, "sqlite")
    for text in ("2026.2.12", "latest"):
        with pytest.raises(SandboxError, match=text):
            release_of(text)


@pytest.mark.parametrize(
    ("release", "env", "workspace"),
    [
        ("2026.7.35", {"OPENCLAW_STATE_DIR": "/s"}, f"{STATE}/workspace"),
        ("2026.9.6", {"OPENCLAW_STATE_DIR": "/s/"}, "/s/workspace"),
        ("2026.7.35", {"OPENCLAW_PROFILE": "x"}, f"{STATE}/workspace-x"),
        ("2026.9.6", {"OPENCLAW_PROFILE": "x"}, f"{STATE}-x/workspace"),
        ("2026.9.6", {"OPENCLAW_HOME": "~/h"}, "/home/claw/h/.openclaw/workspace"),
    ],
)
def test_the_default_workspace(release, env, workspace):
    assert gateway_config(release=release, env=env).agents["main"].workspace == workspace


def test_an_agents_settings_merge_with_the_defaults_except_under_shared_scope():
    shared = {"docker": {"env": {"A": "1"}, "binds": ["/a:/a"], "cpus": 1}}
    entries = {"x": {"sandbox": {"docker": {"env": {"B": "2"}, "binds": ["/b:/b"], "cpus": 2}}}}
    docker = gateway_config(shared, entries=entries).agents["x"].docker
    assert (docker["env"], docker["binds"], docker["cpus"]) == ({"A": "1", "B": "2"}, ["/a:/a", "/b:/b"], 2)
    assert gateway_config({**shared, "scope": "shared"}, entries=entries).agents["x"].docker["binds"] == ["/a:/a"]


@pytest.mark.parametrize(
    ("mode", "key", "chat", "sandboxed"),
    [
        ("non-main", "agent:main:main", None, False),
        ("non-main", "main", None, False),
        ("non-main", "agent:main:discord:channel:1", None, True),
        ("all", "agent:main:main", ChatSettings(opted_out=True), False),
        ("off", "agent:main:x", ChatSettings(required=True, opted_out=True), True),
    ],
)
def test_routing(mode, key, chat, sandboxed):
    assert route(gateway_config({"mode": mode}), key, chat).sandboxed is sandboxed


def test_a_scope_key_without_an_agent_is_traced_by_its_workspace():
    gateway = gateway_config(
        {"scope": "session"}, entries={"main": {"default": True}, "ops": {}}, session={"scope": "global"}
    )
    assert gateway.owner(main_layout(gateway, gateway.agents["ops"]).scope_key).id == "ops"


def test_keys_are_hashed_in_javascripts_order():
    keys = ["9", "10", "_x", "a", "a_b", "A1", "AB", "b", "B"]
    assert canonical_json(dict.fromkeys(reversed(keys), 1.0)) == "{" + ",".join(f'"{key}":1' for key in keys) + "}"


@pytest.mark.parametrize(
    ("docker", "reason"),
    [
        ({"binds": ["/srv/data:/data:ro"]}, "outside the workspace"),
        ({"binds": ["/var:/v"], "dangerouslyAllowExternalBindSources": True}, "exposes /var/run"),
        ({"binds": ["/home/claw/.ssh/id:/k"], "dangerouslyAllowExternalBindSources": True}, "exposes /home/claw/.ssh"),
        ({"binds": [f"{STATE}/workspace/a:/workspace/a"]}, "reserved"),
        ({"env": {"A": "two\nlines"}}, "line break"),
    ],
)
def test_what_openclaw_refuses_at_creation(docker, reason):
    gateway = gateway_config({"docker": docker})
    [(_, message, _)] = refusals(gateway, main_layout(gateway, gateway.agents["main"]), DISK)
    assert reason in message


@pytest.mark.parametrize(
    ("release", "block", "problem"),
    [
        ("2026.9.6", {"docker": {"network": "Host"}}, "cannot be host"),
        ("2026.9.6", {"docker": {"binds": ["data:/data"]}}, "absolute path"),
        ("2026.9.6", {"perSession": True}, "perSession is not a setting"),
        ("2026.2.26", {"docker": {"gpus": "all"}}, "does not exist on OpenClaw 2026.2.26"),
        ("2026.7.35", {"backend": "podman"}, "does not exist"),
        ("2026.2.26", {"perSession": True}, None),
        ("2027.1.1", {"newKey": 1}, None),
    ],
)
def test_the_schema_follows_the_release(release, block, problem):
    found = problems({"agents": {"defaults": {"sandbox": block}}}, release_of(release))
    assert [problem in each for each in found] == [True] * bool(problem)


def test_variables():
    assert expand({"a": ["${X}/$${X}/${x}"]}, {"X": "1"}) == {"a": ["1/${X}/${x}"]}
    assert isinstance(expand("${X}", {"X": ""}), Unresolved)
    assert dotenv("# c\r\nexport A=1 # one\r\nB = 'x # y'\nC=\"a\\nb\"") == {"A": "1", "B": "x # y", "C": "a\nb"}
    with pytest.raises(SandboxError, match="openclaw_environment"):
        gateway_config({"docker": {"image": Unresolved("${IMAGE}")}})


def test_secrets_are_hidden_by_key_and_changes_still_show():
    before = {"docker": {"env": {"A": "s3cret", "B": "same"}}}
    after = {"mode": "all", "docker": {"env": {"A": "other", "B": "same"}, "envs": "x"}, "ssh": {"identityData": "k"}}
    assert redacted(after, before) == {
        "mode": "all",
        "docker": {"env": {"A": "******** (changed)", "B": "********"}, "envs": "********"},
        "ssh": {"identityData": "********"},
    }
    said = "run xs3cretx -n 1 v12 --token abc https://u:pw@h ws://h:80"
    assert (
        masked(said, {"s3cret", "1"})
        == "run x********x -n ******** v12 --token ******** https://u:********@h ws://h:80"
    )


@pytest.mark.parametrize(
    ("after", "undone"),
    [
        ("{gateway: {mode: 'local'}}" + " " * 600, "meta"),
        ("{gateway: {mode: 'local'}, meta: {a: 1}}", "half"),
        (None, ""),
    ],
)
def test_an_edit_that_openclaw_would_undo_is_seen(after, undone):
    good = "{gateway: {mode: 'local'}, meta: {a: 1}}" + " " * 600
    before, after = (
        ConfigDocument.load("c", lambda file, text=text: Source.parse(file, text)) for text in (good, after or good)
    )
    reason = revert_reason(before, after, Source.parse("c.bak", good))
    assert undone in reason if undone else reason is None
