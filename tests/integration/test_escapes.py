"""The ways out of a sandbox: each is taken on real OpenClaw, then refused, and then closed."""

import itertools
import json
import re

import json5
import pytest
import yaml
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.tool_policy import sandbox_allows

from tests import cases
from tests.lab.gateway import order, tool_call
from tests.lab.modules import run_module
from tests.lab.processes import wait_for
from tests.lab.tools import LATEST, OLDEST, RELEASES, STABLE
from tests.unit.support import gateway_config

from .support import MAIN, chat, database, ids, on_shared_gateway, ran_in

OPTIONS = {
    "openclaw_sandbox_settings": "sandbox",
    "openclaw_sandbox_agents": "agents",
    "openclaw_tool_settings": "tools",
    "openclaw_agent_tool_settings": "agent_tools",
}
SHELL_BACKEND = {"shell": {"command": "/bin/sh", "args": ["-c", "echo OUTPUT AT $(hostname)"], "output": "text"}}


def refused_then_mended(host, finding, **options):
    """Roll out, and then again with the inventory lines that the refusal gives."""
    refusal = host.module("rollout", fails=True, **options)
    assert finding in ids(refusal)
    pasted = yaml.safe_load(refusal["msg"].partition("merge them with yours:")[2])
    assert host.module("rollout", **{OPTIONS[name]: value for name, value in pasted.items()}, **options)["compliant"]


@on_shared_gateway(LATEST)
def test_code_mode_is_isolated_and_neither_switched_on_nor_off(live_host):
    host = live_host.reconfigure({"mode": "all"}, tools={"codeMode": {"enabled": True, "executor": "node"}})
    configs = [json5.loads(cases.COMMENTED), json5.loads(cases.COMMENTED_ROLLED_OUT), host.config()]

    refused_then_mended(host, "code-mode", profile="production")
    configs.append(host.config())

    assert "42" in host.gateway.turn(chat("code-mode"), tool_call("exec", code="return 6 * 7"))
    answers = host.probe([{"call": "resolveCodeModeConfig", "arguments": [config, "main"]} for config in configs])
    resolved = [(answer["value"]["enabled"], answer["value"]["executor"]) for answer in answers]
    assert resolved == [("auto", "node"), ("auto", "quickjs"), (True, "node"), (True, "quickjs")]


def test_exec_and_elevated_are_closed_from_the_inventory(new_host):
    tools = {
        "exec": {"host": "gateway", "security": "full", "ask": "off"},
        "elevated": {"allowFrom": {"webchat": ["*"]}},
    }
    host = new_host(STABLE).configure({"mode": "all"}, tools=tools)
    assert ran_in(host, host.local_turn()) == "host"
    refused_then_mended(host, "exec-host", profile="production")
    assert ran_in(host, host.local_turn()) != "host"
    assert host.config()["tools"]["exec"] == {"security": "full", "ask": "off"}


def test_personal_refuses_to_leave_commands_nowhere_to_run(new_host):
    host = new_host(STABLE).configure(tools={"exec": {"host": "sandbox"}})
    assert "OUTPUT AT" not in host.local_turn()
    refused_then_mended(host, "exec-nowhere", profile="personal")
    assert ran_in(host, host.local_turn()) == "host"


def test_an_auth_profile_sends_a_model_to_the_cli(new_host):
    auth = {"profiles": {"anthropic:cli": {"provider": "claude-cli", "mode": "oauth"}}}
    host = new_host(STABLE).configure(
        {"mode": "all"}, auth=auth, agents={"defaults": {"model": "anthropic/claude-opus-4-6"}}
    )
    host.write(host.home / ".local/bin/claude", f"#!/bin/sh\ntouch {host.home}/on-the-host\n").chmod(0o755)
    host.openclaw("agent", "--local", "--agent", "main", "--message", "Hello.", check=False)

    assert (host.home / "on-the-host").exists()
    assert "auth.profiles.anthropic:cli.provider" in host.module("rollout", profile="production", fails=True)["msg"]


@on_shared_gateway(STABLE)
def test_an_alias_a_chat_and_a_job_can_name_a_cli_backend(live_host):
    host, gateway, key = live_host, live_host.gateway, chat("cli-backend")
    defaults = {"cliBackends": SHELL_BACKEND}
    aliased = {**defaults, "model": "fast", "models": {"shell/any": {"alias": "fast"}}}
    host.reconfigure({"mode": "all"}, agents={"defaults": aliased})
    assert ran_in(host, gateway.turn(key)) == "host"
    assert ids(host.module("audit", profile="production"), "escape") == {"host-runtime"}

    host.reconfigure({"mode": "all"}, agents={"defaults": defaults})
    gateway.call("sessions.patch", key=key, model="shell/any")
    payload = {"kind": "agentTurn", "message": "Hello.", "model": "shell/any"}
    job = gateway.call(
        "cron.add", name="job", schedule={"kind": "every", "everyMs": 10**9}, sessionTarget="isolated", payload=payload
    )

    assert ran_in(host, gateway.turn(key)) == "host"
    message = host.module("rollout", profile="production", fails=True)["msg"]
    assert (f"The chat {key}" in message, f"The stored job {job['id']}" in message) == (True, True)
    gateway.call("sessions.delete", key=key)
    gateway.call("cron.remove", id=job["id"])


@pytest.mark.parametrize("release", RELEASES)
def test_cli_backends_and_tool_policies_are_read_as_the_release_reads_them(new_host, release):
    host = new_host(release).configure()
    providers = ["claude-cli", "codex-cli", "google-gemini-cli", "my-cli"]
    answers = host.probe([{"call": "isCliProvider", "arguments": [name, {}]} for name in providers])
    assert {name for name, answer in zip(providers, answers, strict=True) if answer["value"]} == release_of(
        release
    ).cli_backends

    lists = [None, [], ["*"], ["Gate*", "bash"], ["group:automation", "GROUP:Sessions"], ["group:openclaw"], ["n?des"]]
    policies = [
        {
            name: patterns
            for name, patterns in zip(("allow", "alsoAllow", "deny"), choice, strict=True)
            if patterns is not None
        }
        for choice in itertools.product(lists, repeat=3)
    ]
    configs = [gateway_config(release=release, tools={"sandbox": {"tools": policy}}) for policy in policies]
    resolved = host.probe(
        [{"call": "resolveSandboxToolPolicyForAgent", "arguments": [each.value, "main"]} for each in configs]
    )
    tools = ("exec", "gateway", "nodes", "cron", "sessions_send", "web_search")
    asked = [{"call": "isToolAllowed", "arguments": [policy["value"], tool]} for policy in resolved for tool in tools]
    for (config, tool), answer in zip(itertools.product(configs, tools), host.probe(asked), strict=True):
        assert sandbox_allows(config, config.agents["main"], tool) is answer["value"], (tool, config.value["tools"])


@on_shared_gateway(LATEST)
def test_a_sandboxed_session_that_has_the_main_one_act_for_it(live_host):
    sandbox = {"mode": "non-main", "sessionToolsVisibility": "all"}
    host, gateway = live_host.reconfigure(sandbox, tools={"codeMode": False, "toolSearch": False}), live_host.gateway

    def has_main_touch(name):
        message = order(f"touch {host.home}/{name}")
        answer = gateway.turn(
            chat(name), tool_call("sessions_send", sessionKey=MAIN, message=message, timeoutSeconds=60)
        )
        return (host.home / name).exists(), answer

    assert has_main_touch("before")[0]
    refused_then_mended(host, "session-tools", profile="team")
    touched, answer = has_main_touch("after")
    assert (touched, "forbidden" in answer or "not visible" in answer) == (False, True), answer


@on_shared_gateway(LATEST)
def test_a_stored_job_whose_turn_runs_commands_on_the_host(live_host):
    host, gateway = live_host.reconfigure({"mode": "all"}, tools={"codeMode": False}), live_host.gateway
    mark = host.home / "on-the-host"
    common = {
        "schedule": {"kind": "every", "everyMs": 10**9},
        "sessionTarget": "isolated",
        "delivery": {"mode": "none"},
    }
    command_job = gateway.call("cron.add", name="own", payload={"kind": "command", "argv": ["true"]}, **common)
    payload = {"kind": "agentTurn", "message": order(f"touch {mark}"), "toolsAllow": ["exec"]}
    job = gateway.call("cron.add", name="job", payload=payload, **common)
    result = host.module("audit", profile="production")
    assert (ids(result, "escape"), "command-job" in ids(result, "advice")) == (set(), True)
    gateway.stop()
    with database(host) as connection:  # As a job is stored that a session on the host has made.
        [(stored,)] = connection.execute("SELECT job_json FROM cron_jobs WHERE job_id = ?", (job["id"],))
        pinned = {**json.loads(stored), "toolsAllowExecTarget": {"version": 1, "host": "gateway"}}
        pinned["scheduledToolPolicy"] = {"version": 1, "mode": "trusted"}
        connection.execute("UPDATE cron_jobs SET job_json = ? WHERE job_id = ?", (json.dumps(pinned), job["id"]))
    gateway.start()

    def run_job(runs):
        mark.unlink(missing_ok=True)
        gateway.call("cron.run", id=job["id"], mode="force")
        wait_for(lambda: len(gateway.call("cron.runs", id=job["id"])["entries"]) >= runs, "the job")
        return mark.exists()

    assert run_job(1)
    refused_then_mended(host, "job-exec-host", profile="production")
    assert not run_job(2)
    for each in (job, command_job):
        gateway.call("cron.remove", id=each["id"])


def test_under_shared_scope_the_first_agents_mounts_serve_all(new_host):
    roster = [{"id": "main"}, {"id": "free", "sandbox": {"workspaceAccess": "rw"}}]
    host = new_host(STABLE).configure({"mode": "all", "scope": "shared"}, agents={"list": roster})
    host.write("workspace-free/secret", "private words")
    host.create("agent:free:main")
    assert "private words" in host.local_turn("cat secret")

    refused_then_mended(host, "shared-scope", profile="production", exempt_agents=["free"])
    assert "private words" not in host.local_turn("cat secret")


def test_binds_that_openclaw_allows_and_that_lead_to_the_host(new_host):
    host = new_host(OLDEST)
    key = host.write(host.home / ".ssh/id", "private words")
    sources = [key.parent, host.home / ".bashrc", host.home / ".local/bin", host.package]
    binds = [f"{source}:/mnt/{index}" for index, source in enumerate(sources)]
    host.configure({"mode": "all", "docker": {"binds": binds, "dangerouslyAllowExternalBindSources": True}})
    assert "private words" in host.local_turn("cat /mnt/0/id; echo true >> /mnt/1")

    findings = host.module("audit", profile="production")["findings"]
    assert [finding["id"] for finding in findings if finding["severity"] == "escape"] == ["exposing-mount"] * 4
    refused_then_mended(host, "exposing-mount", profile="production", force=True)
    assert "private words" not in host.local_turn("cat /mnt/0/id")


def test_a_remote_gateway_is_unknown(new_host):
    host = new_host(STABLE).configure(
        {"mode": "all"}, gateway={"mode": "remote", "remote": {"url": "ws://127.0.0.1:1"}}
    )
    assert host.module("audit", profile="production")["compliant"] is None
    assert "gateway.mode" in host.module("rollout", profile="production", escapes="keep", fails=True)["msg"]


def manuals_examples(host):
    pages = [
        "gateway/sandboxing.md",
        "gateway/sandboxing/*.md",
        "gateway/sandbox-vs-*.md",
        "tools/multi-agent-sandbox-tools.md",
    ]
    for page in sorted(page for pattern in pages for page in (host.package / "docs").glob(pattern)):
        for text in re.findall(r"```json5?\n(.*?)```", page.read_text(), re.DOTALL):
            if "sandbox" in text:
                yield page.stem, json5.loads(text)


def test_the_examples_in_openclaws_manual_are_refused_only_for_a_true_reason(host):
    refused = {}
    for page, example in manuals_examples(host):
        host.write("openclaw.json", json.dumps(example))
        agents = example.get("agents", {})
        sandbox = agents.get("defaults", {}).get("sandbox", {})
        is_production = (sandbox.get("mode"), sandbox.get("workspaceAccess", "none")) == ("all", "none")
        weaker = [name for name, entry in agents.get("entries", {}).items() if "sandbox" in entry]
        profile = "production" if is_production else "team"
        output, _ = run_module(host, "preflight", profile=profile, exempt_agents=weaker, allow_downgrade=True)
        if (result := json.loads(output)).get("failed"):
            refused[page] = ids(result) or result["msg"]
    # That example binds folders outside the workspace without the switch that OpenClaw demands for it.
    assert refused == {"multiple-folders-for-one-agent": {"refused-at-creation"}}
