"""What a rollout and an audit make of a real gateway, judged by real turns."""

import contextlib
import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from tests.lab.processes import listening, wait_for
from tests.lab.tools import CACHE, LATEST, NO_RELOAD, OLDEST, STABLE, run

from .support import MAIN, SMALL, age_records, by_name, chat, ids, on_shared_gateway, ran_in, reasons

PRODUCTION = {"mode": "all", "workspaceAccess": "none"}
SESSIONS = {"mode": "all", "scope": "session", "docker": SMALL}
RESTARTED = {"running": True, "restarted": True, "confirmed_by": "start"}


def test_the_running_release_decides_though_a_newer_one_is_installed_over_it(new_host):
    host = new_host(NO_RELOAD).configure({"mode": "off"})
    folder = host.home / "npm"
    folder.mkdir()
    run("mount", "--bind", "--make-private", CACHE / f"openclaw-{NO_RELOAD}", folder)  # Or the next would spread.
    host.run("ln", "-sf", folder / "node_modules/openclaw/openclaw.mjs", host.home / ".local/bin/openclaw")
    gateway = host.gateway.start()
    turn = gateway.begin_turn(chat(1))
    run("mount", "--bind", CACHE / f"openclaw-{STABLE}", folder)  # As npm does, this takes the old files away.
    host.run("ln", "-sf", folder / "node_modules/openclaw/openclaw.mjs", host.home / ".local/bin/openclaw")
    restarting = {"profile": "production", "restart_command": gateway.restart_command()}

    assert chat(1) in host.module("rollout", wait=0, fails=True, **restarting)["msg"]
    with contextlib.suppress(OSError):  # Without its files, the gateway may fail the turn.
        turn.finish()
    result = host.module("rollout", **restarting)

    assert ran_in(host, gateway.turn(MAIN)) != "host"
    assert result["gateway"] == RESTARTED
    assert host.module("audit", profile="production")["release"] == STABLE


def test_a_gateway_without_its_lock_file_and_a_file_with_an_old_time(new_host):
    host = new_host(NO_RELOAD).configure(PRODUCTION)
    tight = host.write(host.home / "tight.json", host.config_path.read_text())
    os.utime(tight, (0, 0))
    gateway = host.configure({"mode": "off"}).gateway.start()
    assert ran_in(host, gateway.turn(MAIN)) == "host"

    host.run("cp", "-p", tight, host.config_path)
    assert not host.module("audit", profile="production")["compliant"]
    [lock] = Path(f"/tmp/openclaw-{host.uid}").glob("gateway.*.lock")
    lock.unlink()
    assert not host.module("audit", profile="production")["compliant"]

    result = host.module("rollout", profile="production", restart_command=gateway.restart_command())
    assert (result["gateway"], ran_in(host, gateway.turn(MAIN)) == "host") == (RESTARTED, False)


def test_a_listener_that_we_cannot_identify_is_never_green(new_host):
    host = new_host(OLDEST).configure(PRODUCTION)
    with socket.create_server(("127.0.0.1", host.port)):
        assert host.module("audit", profile="production")["compliant"] is None
        assert "openclaw_user" in host.module("rollout", profile="production", escapes="keep", fails=True)["msg"]
    assert host.module("rollout", profile="production")["compliant"]


def test_a_rejected_file_stays_not_compliant_once_the_log_has_moved_on(new_host):
    host = new_host(STABLE)
    logging = {"file": str(host.home / "logs/openclaw-YYYY-MM-DD.log")}
    gateway = host.configure({"mode": "off"}, logging=logging).gateway.start()
    gateway.turn(MAIN)  # By now it is watching its config.
    host.configure(PRODUCTION, logging=logging, gateway={"misspelt": 1})
    gateway.wait_for_log("invalid config")
    assert ids(host.module("audit", profile="production"), "drift") == {"config-not-loaded"}

    [log] = (host.home / "logs").iterdir()
    yesterdays = log.rename(log.with_name("openclaw-2026-01-01.log"))
    assert ran_in(host, gateway.turn(MAIN)) == "host"
    assert host.module("audit", profile="production")["compliant"] is False
    assert "was invalid before this run" in host.module("rollout", profile="production", fails=True)["msg"]
    yesterdays.unlink()
    assert host.module("audit", profile="production")["compliant"] is None
    assert "was invalid before this run" in host.module("rollout", profile="production", fails=True)["msg"]
    assert gateway.ready()


@on_shared_gateway(STABLE)
def test_green_comes_only_once_the_earlier_turns_have_ended(live_host):
    host = live_host.reconfigure({"mode": "off"})
    gateway, proof = host.gateway, host.home / "written-on-the-host"
    turn = gateway.begin_turn(chat(1), f"touch {proof}")

    assert chat(1) in host.module("rollout", profile="production", wait=1, fails=True)["msg"]
    assert ran_in(host, gateway.turn(MAIN)) != "host"
    assert ids(host.module("audit", profile="production"), "drift") == {"config-not-loaded"}

    rerun = host.module_process("rollout", profile="production")
    with pytest.raises(subprocess.TimeoutExpired):
        rerun.wait(10)
    turn.finish()
    assert (proof.exists(), json.loads(rerun.communicate()[0])["compliant"]) == (True, True)


@on_shared_gateway(LATEST)
def test_a_chat_that_opts_out_during_the_wait_fails_the_run(live_host):
    host, gateway = live_host.reconfigure({"mode": "off"}), live_host.gateway
    gateway.turn(chat(2))
    turn = gateway.begin_turn(chat(1))
    process = host.module_process("rollout", profile="production")
    wait_for(lambda: '"all"' in host.config_path.read_text(), "the write")

    gateway.call("sessions.patch", key=chat(2), sandboxMode="off")
    turn.finish()

    result = json.loads(process.communicate()[0])
    assert ran_in(host, gateway.turn(chat(2))) == "host"
    assert (result.get("failed"), ids(result, "escape")) == (True, {"chat-opt-out"})
    gateway.call("sessions.patch", key=chat(2), sandboxMode=None)


def test_a_confirmed_load_needs_no_node_and_no_log_and_outlives_edits_and_restarts(new_host):
    host = new_host(STABLE).configure({"docker": {"env": {"MY_TOKEN": "old"}}})
    gateway = host.gateway.start()
    gateway.turn(MAIN)
    settings = {"profile": "production", "sandbox": {"docker": {"env": {"MY_TOKEN": "new"}}}}
    assert not host.module("rollout", **settings)["gateway"]["restarted"]

    def is_good_without_node():
        node = host.write(host.home / "other/node", f"#!/bin/sh\ntouch {host.home}/started\n")
        node.chmod(0o755)
        host.run("ln", "-sf", node, host.home / ".local/bin/node")
        good = (
            host.module("audit", profile="production")["compliant"]
            and not host.module("rollout", **settings)["changed"]
        )
        host.run("ln", "-sf", CACHE / "node/bin/node", host.home / ".local/bin/node")
        return good and not (host.home / "started").exists()

    (host.home / "openclaw.log").unlink()
    host.write(host.config_path, "// A comment.\n" + host.config_path.read_text())
    assert is_good_without_node()

    seen = gateway.log.read_text().count("change detected")
    host.write(host.config_path, json.dumps({**host.config(), "ui": {"seamColor": "#112233"}}))
    gateway.wait_for_log("change detected", seen + 1)
    wait_for(lambda: host.module("audit", profile="production")["compliant"], "the audit to see the load", 30)
    assert not host.module("rollout", **settings)["changed"]

    gateway.start()
    assert is_good_without_node()


def test_a_gateway_behind_tls_whose_log_shows_nothing_is_restarted_and_not_rolled_back(new_host):
    host = new_host(STABLE).configure(gateway={"reload": {"mode": "off"}})
    gateway = host.gateway.start()
    gateway.turn(MAIN)  # By now it is watching its config.
    host.configure(gateway={"reload": {"mode": "hybrid"}, "tls": {"enabled": True}}, logging={"level": "warn"})
    wait_for(lambda: not gateway.ready() and listening(host.port), "the gateway to speak TLS")

    result = host.module("rollout", profile="production", restart_command=gateway.restart_command())

    assert (result["gateway"], result["compliant"]) == (RESTARTED, True)


def test_openclaws_own_restart_causes_no_rollback_though_a_channel_is_down(new_host):
    """Reloading is off. The channel is new to the config, and fails once the restart brings it up."""
    host = new_host(STABLE).configure(gateway={"reload": {"mode": "off"}})
    gateway = host.gateway.start()
    telegram = {"botToken": "1:lab", "apiRoot": "http://127.0.0.1:1"}
    host.configure(gateway={"reload": {"mode": "off"}}, channels={"telegram": telegram})

    result = host.module("rollout", profile="production")

    assert (result["gateway"], ran_in(host, gateway.turn(MAIN)) == "host") == (RESTARTED, False)


@on_shared_gateway(LATEST)
def test_a_prune_spares_the_container_of_a_turn_that_has_thought_for_long(live_host):
    check_prune_spares_thinking_turn(live_host.reconfigure(SESSIONS))


def test_a_prune_spares_that_container_on_an_older_release(new_host):
    host = new_host(NO_RELOAD).configure(SESSIONS)
    host.gateway.start()
    check_prune_spares_thinking_turn(host)


def check_prune_spares_thinking_turn(host):
    gateway = host.gateway
    idle = ran_in(host, gateway.turn(chat(2)))
    turn = gateway.begin_turn(chat(1))
    [thinking] = set(host.containers()) - {idle}
    age_records(host, 100)

    result = host.module("prune")

    assert ran_in(host, turn.finish()) == thinking
    assert reasons(result["removed"], "container") == {idle: "idle"}
    assert by_name(result["kept"])[thinking]["sessions"] == [chat(1)]
