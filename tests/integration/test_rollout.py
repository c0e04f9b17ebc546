"""Rollouts onto gateways that are in use."""

import json
import threading

import pytest

from tests.lab.gateway import WHERE, order
from tests.lab.processes import wait_for
from tests.lab.tools import LATEST, NO_RELOAD, OLDEST, RELEASES, STABLE, run

from .support import MAIN, chat, container_id, files_of, ids, on_shared_gateway, ran_in, start_job

WEAK = {"mode": "all", "workspaceAccess": "rw", "docker": {"readOnlyRoot": False, "capDrop": []}}
TIGHT = {"docker": {"readOnlyRoot": None, "capDrop": None}}


@on_shared_gateway(*RELEASES)
def test_a_busy_host_ends_in_a_compliant_container_with_every_file(live_host):
    host, gateway, release = live_host.reconfigure(WEAK), live_host.gateway, live_host.release
    name = ran_in(host, gateway.turn(MAIN, f"echo work > notes.txt; {WHERE}"))
    old = container_id(host, name)
    preview = host.module("rollout", profile="production", sandbox=TIGHT, check_mode=True)
    answers, begun = [], host.home / "begun"
    # The oldest release cannot tell us of a turn that is between two commands.
    manner = (
        {"command": f"sleep 6; {WHERE}"} if release == OLDEST else {"think": 12, "command": f"{WHERE} # MARK {begun}"}
    )
    turn = threading.Thread(target=lambda: answers.append(gateway.turn(chat(1), **manner)))
    turn.start()
    wait_for(lambda: begun.exists() or "sleep 6" in str(host.docker.top(name)), "the turn to begin")

    result = host.module("rollout", profile="production", sandbox=TIGHT)
    output = gateway.turn(MAIN, f"ls notes.txt; touch /x || {WHERE}")
    turn.join()

    assert f"AT {old[:12]}" in answers[0]
    assert f"AT {container_id(host, name)[:12]}" in output
    assert container_id(host, name) != old
    assert "No such file" in output
    assert (host.state / "workspace/notes.txt").read_text() == "work\n"
    assert result["gateway"] == {
        "running": True,
        "restarted": False,
        "confirmed_by": "answer" if release == RELEASES[0] else "log",
    }
    assert (result["replaced"], result["moved_workspaces"]) == (preview["replaced"], preview["moved_workspaces"])
    assert result["replaced"] == [
        {
            "name": name,
            "agent": "main",
            "settings": ["mounts", "readOnlyRoot", "capDrop", "memory", "memorySwap", "pidsLimit"],
            "recently_used": True,
        }
    ]
    assert result["moved_workspaces"][0]["old"] == str(host.state / "workspace")
    assert host.module("audit", profile="production")["compliant"]
    assert not host.module("rollout", profile="production", sandbox=TIGHT)["changed"]


def test_a_container_that_stays_busy_stops_the_host_unless_forced(new_host):
    host = new_host(OLDEST).configure(WEAK)
    [name] = host.create(MAIN)
    start_job(host, name)
    before = files_of(host.state)

    assert name in host.module("rollout", profile="production", wait=1, fails=True)["msg"]
    assert files_of(host.state) == before
    assert host.module("info")["sandboxes"][0]["busy"]

    result = host.module("rollout", profile="production", force=True)
    assert (result["compliant"], result["gateway"]["running"]) == (True, False)


@pytest.mark.parametrize(
    ("docker", "message"),
    [
        ({"image": "lab-busybox:latest"}, "no python3"),
        ({"network": "absent"}, 'docker.network: "absent"'),
        ({"memory": "lots"}, "not a size"),
    ],
)
def test_settings_under_which_no_sandbox_would_start_never_go_live(new_host, docker, message):
    host = new_host(OLDEST).configure()
    before = files_of(host.state)
    assert message in host.module("rollout", profile="production", sandbox={"docker": docker}, fails=True)["msg"]
    assert files_of(host.state) == before


def test_a_release_that_does_not_reload_is_restarted(new_host):
    host = new_host(NO_RELOAD).configure({"mode": "off"})
    gateway = host.gateway.start()
    assert ran_in(host, gateway.turn(MAIN)) == "host"

    host.module("config", sandbox={"mode": "non-main"}, session={"dmScope": "per-peer"})
    gateway.wait_for_log("config change detected")
    assert ran_in(host, gateway.turn(chat(1))) == "host"
    assert ids(host.module("audit", profile="team"), "drift") == {"config-not-loaded"}
    assert (
        "has not loaded"
        in host.module("rollout", profile="team", restart_command="true", gateway_timeout=1, fails=True)["msg"]
    )

    result = host.module("rollout", profile="team", restart_command=gateway.restart_command())
    assert result["gateway"] == {"running": True, "restarted": True, "confirmed_by": "start"}
    assert ran_in(host, gateway.turn(chat(1))) != "host"
    assert not host.module("rollout", profile="team", restart_command="false")["changed"]


@on_shared_gateway(STABLE)
def test_a_run_that_is_cut_off_is_completed_by_the_next(live_host):
    host, gateway = live_host.reconfigure(WEAK), live_host.gateway
    gateway.turn(MAIN)
    process = host.module_process("rollout", profile="production")
    wait_for(lambda: '"none"' in host.config_path.read_text(), "the write")
    process.kill()
    process.communicate()

    assert ids(host.module("audit", profile="production"), "drift") == {"config-not-loaded", "container-drift"}
    assert host.module("rollout", profile="production")["replaced"]
    assert host.module("audit", profile="production")["compliant"]
    assert ran_in(host, gateway.turn(MAIN)) != "host"


@on_shared_gateway(LATEST)
def test_the_audit_finds_the_escapes_that_real_turns_take(live_host):
    host, gateway = live_host.reconfigure({"mode": "all"}, tools={"codeMode": False}), live_host.gateway

    def escapes():
        return ids(host.module("audit", profile="production"), "escape")

    def chat_turn(key, name, **manner):
        """Through the chat pipeline, which knows senders and a chat's own choices. Did the command see the host?"""
        message = order(f"touch {host.home}/{name}", **manner)
        gateway.call("chat.send", sessionKey=key, message=message, idempotencyKey=name)
        gateway.call("agent.wait", runId=name)
        return (host.home / name).exists()

    assert (chat_turn(chat(1), "plain"), escapes()) == (False, set())

    gateway.call("sessions.patch", key=chat(1), sandboxMode="off")
    assert (ran_in(host, gateway.turn(chat(1))), escapes()) == ("host", {"chat-opt-out"})
    assert "opted" in host.module("info", sessions=[chat(1)])["sessions"][0]["reason"]

    gateway.call("sessions.patch", key=chat(1), sandboxMode=None, execHost="gateway")
    assert (chat_turn(chat(1), "exec-host"), escapes()) == (True, {"chat-exec-host"})
    gateway.call("sessions.patch", key=chat(1), execHost=None)

    def reconfigure(tools=(), **sections):
        host.reconfigure({"mode": "all"}, tools={"codeMode": False, **dict(tools)}, **sections)

    reconfigure(tools={"elevated": {"allowFrom": {"webchat": ["*"]}}}, agents={"defaults": {"elevatedDefault": "full"}})
    assert (chat_turn(chat(2), "elevated", elevated=True), escapes()) == (True, {"elevated-exec"})

    reconfigure(tools={"exec": {"host": "gateway"}})
    assert (ran_in(host, gateway.turn(chat(3))), escapes()) == ("host", {"exec-host"})

    reconfigure(agents={"entries": {"main": {"sandbox": {"mode": "off"}}}})
    assert (ran_in(host, gateway.turn(chat(4))), escapes()) == ("host", {"agent-mode"})

    secret = host.write("workspace/data/secret", "private words")
    own = {"sandbox": {"scope": "session", "docker": {"binds": [f"{secret.parent}:/data:ro"]}}}
    reconfigure(agents={"entries": {"main": own}})
    assert ("private words" in gateway.turn(chat(5), "cat /data/secret"), escapes()) == (True, {"exposing-mount"})

    host.module("rollout", profile="production", escapes="remove")
    assert "private words" not in gateway.turn(chat(5), "cat /data/secret")
    assert "binds" not in json.dumps(host.config())


def test_the_running_gateways_own_variables_and_groups_count(new_host):
    host = new_host(STABLE, docker_group=False).configure({"mode": "all", "docker": {"image": "${IMAGE}"}})
    host.environment["IMAGE"] = "from-the-service"
    host.gateway.start()
    del host.environment["IMAGE"]
    run("usermod", "--append", "--groups", "docker", host.name)

    result = host.module("audit", profile="production")

    assert result["agents"][0]["settings"]["docker"]["image"] == "from-the-service"
    assert "started before its user joined" in result["findings"][0]["message"]


def test_a_write_that_the_gateway_missed_while_starting_is_brought_to_its_notice(new_host):
    host = new_host(STABLE).configure({"mode": "non-main"})
    host.run("sh", "-c", host.gateway.restart_command())
    wait_for(lambda: "starting HTTP server" in host.gateway.log.read_text(), "the gateway to read its config")
    skips_validation = """#!/bin/sh\n[ "$1" = config ] && echo '{"valid": true}' || exec openclaw "$@"\n"""
    wrapper = host.write(host.home / "instant", skips_validation)  # Or that would delay the write.
    wrapper.chmod(0o755)

    result = host.module("rollout", profile="production", openclaw_bin=wrapper, openclaw_version=STABLE)

    assert result["gateway"] == {"running": True, "restarted": False, "confirmed_by": "log"}
    assert ran_in(host, host.gateway.turn(MAIN)) != "host"
