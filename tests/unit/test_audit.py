from dataclasses import replace

import pytest
import yaml
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.stores import (
    InstalledPlugins,
    Job,
    StoredChats,
    StoredJobs,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.editor import edited
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.routing import ChatSettings
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.values import dotted
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.advice import advice
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.edits import edits_for
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.escapes import escapes
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.findings import Finding, compliance
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.profiles import PROFILES
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.request import Request
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.rollout_plan import Intent, plan_rollout

from .support import STATE, gateway_config, snapshot

SENDERS = {"allowFrom": {"telegram": ["1"]}}
CLI = {"agentRuntime": {"id": "claude-cli"}}
CLI_PROFILE = {"profiles": {"cli": {"provider": "claude-cli"}, "key": {"provider": "anthropic"}}}
BINDS = "agents.defaults.sandbox.docker.binds[0]"


def found(gateway, profile="production", exempt=(), chats=(), **facts):
    findings = escapes(snapshot(gateway, chats=StoredChats(dict(chats)), **facts), PROFILES[profile], exempt)
    return {(finding.id, dotted(finding.path)) for finding in findings}


def bound(source, mode="ro"):
    return gateway_config({"docker": {"binds": [f"{source}:/x:{mode}"]}})


@pytest.mark.parametrize(
    ("gateway", "name", "key"),
    [
        (
            gateway_config(entries={"x": {"sandbox": {"mode": "non-main"}}}),
            "agent-mode",
            "agents.entries.x.sandbox.mode",
        ),
        (gateway_config(tools={"exec": {"host": "node"}}), "exec-host", "tools.exec.host"),
        (
            gateway_config(entries={"x": {"tools": {"exec": {"host": "gateway"}}}}),
            "exec-host",
            "agents.entries.x.tools.exec.host",
        ),
        (gateway_config(tools={"elevated": SENDERS}), "elevated-exec", "tools.elevated.allowFrom"),
        (
            gateway_config(release="2026.2.26", channels={"discord": {"allowFrom": ["1"]}}),
            "elevated-exec",
            "channels.discord.allowFrom",
        ),
        (
            gateway_config(entries={"x": {"model": {"fallbacks": ["claude-cli/m"]}}}),
            "host-runtime",
            "agents.entries.x.model.fallbacks[0]",
        ),
        (
            gateway_config(defaults={"model": "p/m"}, models={"providers": {"p": CLI}}),
            "host-runtime",
            "models.providers.p.agentRuntime.id",
        ),
        (gateway_config(bindings=[{"type": "acp", "agentId": "Main"}]), "host-runtime", "bindings[0].type"),
        (bound(f"{STATE}/workspace/notes"), "exposing-mount", BINDS),
        (bound(f"{STATE}/credentials"), "exposing-mount", BINDS),
        (bound("/home"), "exposing-mount", BINDS),
        *((bound(f"/home/claw/{name}"), "exposing-mount", BINDS) for name in (".kube", ".git-credentials", ".ssh/id")),
        *((bound(f"/home/claw/{name}", "rw"), "exposing-mount", BINDS) for name in (".bashrc", ".local/bin", ".local")),
        (bound("/home/other/.aws"), "exposing-mount", BINDS),
        (bound("/opt/openclaw/dist", "rw"), "exposing-mount", BINDS),
        (bound("/usr", "rw"), "exposing-mount", BINDS),
        (gateway_config(isolated=False), "code-mode", "tools.codeMode.executor"),
        (gateway_config(tools={"codeMode": {"executor": "node"}}), "code-mode", "tools.codeMode.executor"),
        (
            gateway_config(tools={"codeMode": False}, defaults={"models": {"a/b": {"codeMode": True}}}),
            "code-mode",
            "tools.codeMode.executor",
        ),
        (
            gateway_config(entries={"x": {"tools": {"codeMode": {"executor": "node"}}}}),
            "code-mode",
            "agents.entries.x.tools.codeMode.executor",
        ),
        (
            gateway_config(defaults={"model": "anthropic/claude"}, auth=CLI_PROFILE),
            "host-runtime",
            "auth.profiles.cli.provider",
        ),
        (
            gateway_config(defaults={"models": {"anthropic/claude": {"alias": "fast", **CLI}}}),
            "host-runtime",
            "agents.defaults.models.anthropic/claude.agentRuntime.id",
        ),
        (
            gateway_config(defaults={"model": "anthropic/claude", "models": {"anthropic/*": CLI}}),
            "host-runtime",
            "agents.defaults.models.anthropic/*.agentRuntime.id",
        ),
        (
            gateway_config(channels={"modelByChannel": {"discord": {"1": "Claude-CLI/m"}}}),
            "host-runtime",
            "channels.modelByChannel.discord.1",
        ),
        (gateway_config(hooks={"mappings": [{"model": "claude-cli/m"}]}), "host-runtime", "hooks.mappings[0].model"),
        (gateway_config(defaults={"model": "google-gemini-cli/m"}), "host-runtime", "agents.defaults.model"),
        (bound("/srv/engine"), "exposing-mount", BINDS),
        (bound("/srv/other/docker.sock"), "exposing-mount", BINDS),
        (
            gateway_config({"scope": "shared", "workspaceRoot": STATE}),
            "exposing-mount",
            "agents.defaults.sandbox.workspaceRoot",
        ),
    ],
)
def test_escapes(gateway, name, key):
    assert found(gateway) == {(name, key)}
    assert found(gateway, "personal") == set()
    assert found(gateway, exempt=gateway.agents) == {("exempt", key)}


@pytest.mark.parametrize(
    "gateway",
    [
        gateway_config(),
        bound("/srv/data"),
        bound("/home/claw/projects", "rw"),
        bound("/home/claw/.bashrc"),
        bound("/opt/openclaw/docs"),
        gateway_config(tools={"codeMode": False}),
        gateway_config(release="2026.7.35"),
        gateway_config({"sessionToolsVisibility": "all"}),
        gateway_config(defaults={"model": "my-cli/m"}),
        gateway_config(defaults={"model": "google-gemini-cli/m"}, release="2026.2.26"),
        gateway_config(
            defaults={"model": "a/b", "models": {"anthropic/claude": CLI}}, models={"providers": {"p": CLI}}
        ),
        gateway_config(defaults={"model": "claude-cli/m"}, entries={"x": {"model": "a/b"}}),
        gateway_config(defaults={"model": "openai/gpt"}, auth=CLI_PROFILE),
        gateway_config(defaults={"model": "anthropic/claude"}, auth={**CLI_PROFILE, "order": {"anthropic": ["key"]}}),
        gateway_config({"scope": "shared"}, entries={"a": {}, "b": {}}),
        gateway_config(tools={"elevated": {**SENDERS, "enabled": False}}),
        gateway_config(tools={"elevated": {"enabled": True, "allowFrom": {"telegram": []}}}),
        gateway_config(
            tools={"elevated": SENDERS}, entries={"x": {"tools": {"elevated": {"allowFrom": {"slack": ["1"]}}}}}
        ),
        gateway_config(tools={"exec": {"host": "gateway"}}, entries={"x": {"tools": {"exec": {"host": "sandbox"}}}}),
        gateway_config(channels={"discord": {"allowFrom": ["1"]}}, session={"dmScope": "main"}),
    ],
)
def test_what_only_looks_like_an_escape(gateway):
    assert found(gateway) == set()


@pytest.mark.parametrize(
    ("config", "key"),
    [
        ({"session": {}}, "session.dmScope"),
        ({"session": {"dmScope": "per-peer", "scope": "global"}}, "session.scope"),
        ({"session": {"dmScope": "per-peer", "groupScope": "main"}}, "session.groupScope"),
        ({"bindings": [{"agentId": "main", "session": {"dmScope": "main"}}]}, "bindings[0].session.dmScope"),
    ],
)
def test_under_team_no_channel_may_reach_the_main_session(config, key):
    gateway = gateway_config(
        {"mode": "non-main", "workspaceAccess": "rw"}, **{"session": {"dmScope": "per-peer"}, **config}
    )
    assert found(gateway, "team") == {("main-session-routing", key)}


def test_a_chats_own_choices_are_escapes_unless_its_role_overrules_them():
    chosen = ChatSettings(opted_out=True, exec_host="gateway")
    assert found(gateway_config(), chats={("main", "agent:main:x"): chosen}) == {
        ("chat-opt-out", ""),
        ("chat-exec-host", ""),
    }
    assert found(gateway_config(), chats={("main", "agent:main:x"): chosen._replace(required=True)}) == set()


def test_advice():
    tight = {"memory": "1g", "pidsLimit": 64}
    assert list(advice(snapshot(gateway_config({"docker": tight})))) == []
    loose = gateway_config(
        {"scope": "shared", "docker": {"network": "bridge", "user": "0", "readOnlyRoot": False, "capDrop": []}},
        mcp={"servers": {"mail": {}}},
        tools={"sandbox": {"tools": {"alsoAllow": ["gateway"]}}},
    )
    assert {finding.id for finding in advice(snapshot(loose, directories=["left"]))} == {
        *("network-on", "root-user", "writable-root", "no-memory-limit", "no-pid-limit"),
        *("shared-leftovers", "mcp-hidden", "host-tools", "capabilities"),
    }


@pytest.mark.parametrize(
    ("names", "compliant"),
    [
        (["network-on"], True),
        (["unreadable"], None),
        (["unreadable", "container-drift"], False),
        (["image-missing"], False),
    ],
)
def test_compliance(names, compliant):
    assert compliance([Finding(name, "", "") for name in names]) is compliant


def test_a_stored_chat_or_job_or_an_installed_plugin_can_name_a_backend():
    job = Job("1", None, in_main_session=False, runs_command=False, exec_host=None, models=("acme/m",))
    plugins = InstalledPlugins(True, frozenset(("acme",)))
    assert found(gateway_config(), jobs=StoredJobs((job,))) == set()
    assert found(gateway_config(), jobs=StoredJobs((job,)), plugins=plugins) == {("host-runtime", "")}
    for chat in (ChatSettings(model="claude-cli/m"), ChatSettings(runtime="claude-cli")):
        assert found(gateway_config(), chats={("main", "agent:main:x"): chat}) == {("host-runtime", "")}


def test_a_job_whose_turn_uses_the_host_is_an_escape_and_a_command_job_is_advice():
    job = Job("1", "main", in_main_session=True, runs_command=True, exec_host="gateway", models=())
    team = gateway_config({"mode": "non-main"}, session={"dmScope": "per-peer"})
    jobs = StoredJobs((job,))
    assert found(gateway_config(), jobs=jobs) == {("job-exec-host", "")}
    assert found(gateway_config(tools={"exec": {"host": "sandbox"}}), jobs=jobs) == set()
    assert found(team, "team", jobs=jobs) == set()
    assert found(team, "team", jobs=StoredJobs((replace(job, in_main_session=False),))) == {("job-exec-host", "")}
    assert "command-job" in {finding.id for finding in advice(snapshot(team, jobs=jobs))}
    assert found(gateway_config(), jobs=StoredJobs(problem="Damaged.")) == {("unreadable", "")}


@pytest.mark.parametrize(
    ("release", "tools", "escapes_by_sending"),
    [
        ("2026.9.6", {}, True),
        ("2026.9.6", {"sessions": {"visibility": "tree"}}, False),
        ("2026.9.6", {"sandbox": {"tools": {"deny": ["Group:Sessions"]}}}, False),
        ("2026.9.6", {"sandbox": {"tools": {"allow": ["exec", "SESSIONS_*"]}}}, True),
        ("2026.7.35", {}, False),
        ("2026.7.35", {"sessions": {"visibility": "agent"}}, True),
    ],
)
def test_session_tools_that_reach_a_session_on_the_host(release, tools, escapes_by_sending):
    sandbox = {"mode": "non-main", "sessionToolsVisibility": "all"}
    team = gateway_config(sandbox, release=release, tools=tools, session={"dmScope": "per-peer"})
    assert bool(found(team, "team")) is escapes_by_sending


def test_under_production_session_tools_reach_only_an_exempt_agent():
    entries = {"a": {"subagents": {"allowAgents": ["*"]}}, "free": {"sandbox": {"mode": "off"}}}
    sending = gateway_config({"sessionToolsVisibility": "all"}, entries=entries)
    spawning = gateway_config(entries=entries, release="2026.2.26")
    assert ("session-tools", "agents.defaults.sandbox.sessionToolsVisibility") in found(sending, exempt=["free"])
    assert ("session-tools", "agents.entries.a.subagents.allowAgents") in found(spawning, exempt=["free"])
    assert {name for name, _ in found(gateway_config(entries=entries), exempt=["free"])} == {"exempt"}


@pytest.mark.parametrize(("access", "exempt"), [("none", ["b"]), ("rw", []), ("ro", [])])
def test_a_shared_sandbox_serves_only_agents_that_are_alike(access, exempt):
    sandbox = {"mode": "non-main", "scope": "shared", "workspaceAccess": access}
    team = gateway_config(sandbox, entries={"a": {}, "b": {}}, session={"dmScope": "per-peer"})
    assert found(team, "team", exempt) == {("shared-scope", "agents.defaults.sandbox.scope")}


def test_the_lines_that_a_refusal_gives_fix_it():
    own = {"sandbox": {"mode": "off"}, "tools": {"exec": {"host": "node"}, "codeMode": {"executor": "node"}}}
    binds = {"docker": {"binds": ["/srv/a:/a", "/home/claw/.kube:/k"], "dangerouslyAllowExternalBindSources": True}}
    config = gateway_config(
        binds, entries={"no": own, "x": {}}, tools={"exec": {"host": "gateway"}, "elevated": SENDERS}
    )
    with pytest.raises(SandboxError) as refused:
        plan_rollout(snapshot(config), Intent(PROFILES["production"]))

    pasted = yaml.safe_load(str(refused.value).partition("with yours:")[2])
    variables = ("sandbox_settings", "sandbox_agents", "session_settings", "tool_settings", "agent_tool_settings")
    request = Request(*(pasted.get(f"openclaw_{name}") for name in variables)).tidied(config.release)
    mended = replace(config, value=edited(config.value, edits_for(config.value, request)))

    assert (len(found(config)), found(mended)) == (6, set())
    assert mended.agents["x"].docker["binds"] == ["/srv/a:/a"]


@pytest.mark.parametrize(
    ("profile", "config", "words"),
    [
        ("personal", gateway_config({"mode": "off"}, tools={"exec": {"host": "sandbox"}}), "host: null"),
        ("production", gateway_config(gateway={"mode": "remote"}), "runs elsewhere"),
        ("production", gateway_config({"browser": {"enabled": True, "network": "None"}}), "never be reached"),
    ],
)
def test_what_no_rollout_passes(profile, config, words):
    with pytest.raises(SandboxError, match=words):
        plan_rollout(snapshot(config), Intent(PROFILES[profile], keep_escapes=True))
