import pytest
import yaml
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.editor import REMOVE, edited
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.completion import (
    with_code_mode,
    with_profile,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.edits import edits_for
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.profiles import PROFILES
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.request import Request

SANDBOX = ("agents", "defaults", "sandbox")


LATEST = release_of("2026.9.6")


def typed(sandbox="", agents="{}", session="", tools="", agent_tools="{}", release=LATEST):
    return Request(*map(yaml.safe_load, (sandbox, agents, session, tools, agent_tools))).tidied(release)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("mode: off", {"mode": "off"}),
        ("{Mode: ' ALL ', workspaceaccess: None}", {"mode": "all", "workspaceAccess": "none"}),
        ("perSession: yes", {"scope": "session"}),
        ("perSession: 'false'", {"scope": "shared"}),
        ("prune: {idleHours: '24', maxAgeDays: 3.0}", {"prune": {"idleHours": 24, "maxAgeDays": 3}}),
        (
            "docker: {cpus: '0.5', memory: '1024', user: '1000'}",
            {"docker": {"cpus": 0.5, "memory": 1024, "user": "1000"}},
        ),
        (
            "docker: {capDrop: ALL, env: {PORT: '80', a: null}}",
            {"docker": {"capDrop": ["ALL"], "env": {"PORT": "80", "a": None}}},
        ),
        ("docker: {ulimits: {nofile: {Soft: '1'}}}", {"docker": {"ulimits": {"nofile": {"soft": 1}}}}),
        ("{backend: Podman, misspelt: null}", {"backend": "podman", "misspelt": None}),
    ],
)
def test_sandbox_values_as_people_type_them(text, meant):
    assert typed(text).sandbox == meant


@pytest.mark.parametrize(
    "text", ["{mode: idle, idleMinutes: 60}", "idleMinutes: '60'", "reset: {mode: Idle, idleMinutes: 60}"]
)
def test_session_resets_as_tutorials_show_them(text):
    assert typed(session=text).session == {"reset": {"mode": "idle", "idleMinutes": 60}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mode: on-main", "Did you mean 'non-main'"),
        ("mode: on", "one of off, non-main, all"),
        ("workspaceAcess: ro", "sandbox.workspaceAcess is not a setting. Did you mean 'workspaceAccess'"),
        ("docker: {read_only_root: true}", "Did you mean 'readOnlyRoot'"),
        ("docker: {user: 1000:50}", "put it in quotes"),
        ("docker: {user: 33:33}", "put it in quotes"),
        ("docker: {user: 01750}", "put it in quotes"),
        ("docker: {env: {UMASK: 0022}}", "put it in quotes"),
        ("docker: {env: {AT: 12:30}}", "put it in quotes"),
        ("docker: {env: {VERSION: 3.10}}", "put it in quotes"),
        ("prune: {idleHours: -1}", "whole number from 0"),
        ("prune: {idleHours: true}", "whole number"),
        ("{perSession: true, scope: agent}", "two spellings"),
        ("{mode: all, MODE: 'off'}", "two spellings"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused(text, message):
    with pytest.raises(SandboxError, match=message):
        typed(text)


def test_only_what_differs_is_edited():
    config = {"agents": {"defaults": {"sandbox": {"mode": "all", "scope": "agent", "docker": {"cpus": 1}}}}}
    request = typed("{mode: all, scope: null, browser: {image: null}, docker: {cpus: 1.0, memory: 1g}}")
    assert edits_for(config, request) == {(*SANDBOX, "scope"): REMOVE, (*SANDBOX, "docker", "memory"): "1g"}


def test_exclusive_leaves_the_session_keys_that_are_not_ours():
    config = {"session": {"scope": "global", "store": "x"}, "agents": {"defaults": {"sandbox": {"mode": "all"}}}}
    assert edits_for(config, typed(session="{}"), exclusive=True) == {("session", "scope"): REMOVE}


def test_agents_are_found_in_either_roster():
    request = typed(agents="Docs: {mode: all}")
    assert list(edits_for({"agents": {"list": [{"id": "a"}, {"id": "docs"}]}}, request)) == [
        ("agents", "list", 1, "sandbox")
    ]
    assert list(edits_for({"agents": {"entries": {"DOCS": {}}}}, request)) == [("agents", "entries", "DOCS", "sandbox")]
    with pytest.raises(SandboxError, match=r"no agent 'Docs'.*Did you mean 'doc'"):
        edits_for({"agents": {"entries": {"doc": {}}}}, request)


@pytest.mark.parametrize(("present", "session"), [({}, {"dmScope": "per-channel-peer"}), ({"dmScope": "per-peer"}, {})])
def test_team_sets_the_dm_scope_only_where_it_is_unset(present, session):
    assert with_profile(typed(), PROFILES["team"], {"session": present}, ()).session == session


@pytest.mark.parametrize(
    ("profile", "settings"),
    [
        ("production", {"sandbox": "workspaceAccess: rw"}),
        ("production", {"sandbox": "mode: null"}),
        ("production", {"agents": "docs: {mode: non-main}"}),
        ("personal", {"sandbox": "mode: all"}),
        ("team", {"session": "dmScope: main"}),
    ],
)
def test_settings_that_contradict_the_profile_are_refused(profile, settings):
    with pytest.raises(SandboxError, match="contradict"):
        with_profile(typed(**settings), PROFILES[profile], {}, ())


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("{exec.host: Sandbox, Elevated: 'no'}", {"exec": {"host": "sandbox"}, "elevated": {"enabled": False}}),
        (
            "{sandbox.tools.deny: exec, sandbox.tools: {alsoallow: [a]}}",
            {"sandbox": {"tools": {"deny": ["exec"], "alsoAllow": ["a"]}}},
        ),
        ("elevated: {allowFrom: {telegram: 1000001}}", {"elevated": {"allowFrom": {"telegram": ["1000001"]}}}),
        ("codeMode: {enabled: Auto, executor: QuickJS}", {"codeMode": {"enabled": "auto", "executor": "quickjs"}}),
        ("codeMode: off", {"codeMode": False}),
    ],
)
def test_tool_settings_as_people_type_them(text, meant):
    assert typed(tools=text).tools == meant


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tools": "exec: {security: full}"}, "tools.exec.security is not a setting"),
        ({"tools": "exec: {host: sanbox}"}, "Did you mean 'sandbox'"),
        ({"tools": "codeMode: {executer: node}"}, "Did you mean 'executor'"),
        ({"tools": "[exec]"}, "must be a mapping"),
        ({"agent_tools": "a: {sessions.visibility: all}"}, "only for all agents"),
        ({"tools": "codeMode: false", "release": release_of("2026.2.26")}, "does not exist on"),
        ({"tools": "sandbox.tools.alsoAllow: a", "release": release_of("2026.2.26")}, "has no effect"),
    ],
)
def test_wrong_tool_settings_are_refused(settings, message):
    with pytest.raises(SandboxError, match=message):
        typed(**settings)


@pytest.mark.parametrize(("text", "exclusive"), [("{exec: null, elevated: null}", False), ("{}", True)])
def test_the_tool_keys_that_are_not_ours_stay(text, exclusive):
    config = {"tools": {"exec": {"host": "node", "security": "deny"}, "elevated": {"enabled": True}, "deny": ["a"]}}
    edits = edits_for(config, typed(tools=text), exclusive=exclusive)
    assert edited(config, edits) == {"tools": {"exec": {"security": "deny"}, "deny": ["a"]}}


@pytest.mark.parametrize(
    ("present", "asked", "written"),
    [
        (None, "", {"enabled": "auto", "executor": "quickjs"}),
        (False, "", {"enabled": False, "executor": "quickjs"}),
        (True, "codeMode: {timeoutMs: 500}", {"enabled": True, "executor": "quickjs", "timeoutMs": 500}),
        ({"timeoutMs": 500}, "", {"timeoutMs": 500, "executor": "quickjs"}),
        ({"enabled": "auto", "executor": "quickjs"}, "codeMode: false", {"enabled": False, "executor": "quickjs"}),
        (None, "codeMode: true", {"enabled": True, "executor": "quickjs"}),
        ({"enabled": True, "executor": "node"}, "", {"enabled": True, "executor": "node"}),
    ],
)
def test_code_mode_is_isolated_and_stays_switched_as_it_is(present, asked, written):
    def rolled_out(config):
        return edited(config, edits_for(config, with_code_mode(typed(tools=asked), config, LATEST, isolate=True)))

    after = rolled_out({} if present is None else {"tools": {"codeMode": present}})
    assert after == rolled_out(after) == {"tools": {"codeMode": written}}


def test_code_mode_is_left_alone_where_it_does_not_run_on_the_host():
    assert with_code_mode(typed(), {}, release_of("2026.7.35"), isolate=True) == typed()
    assert with_code_mode(typed(), {}, LATEST, isolate=False) == typed()
