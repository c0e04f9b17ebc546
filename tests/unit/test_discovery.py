"""Finding the gateway, with stand-ins among this machine's own processes."""

import json
import os
import socket
import subprocess
import sys

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import Status
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.gateway import discovery
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.paths import Paths

STAND_IN = """
import json, os, socket, sys
title, lock, config, port = json.loads(sys.argv[1])
with open("/proc/self/comm", "w") as name:
    name.write(title)
if lock:
    held = open(lock, "w")
    json.dump({"pid": os.getpid(), "createdAt": "2026-01-01T00:00:00.000Z", "configPath": config}, held)
    held.flush()
if port:
    listener = socket.create_server(("127.0.0.1", port))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def paths(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "_STARTING_SECONDS", 0.2)
    (tmp_path / ".openclaw").mkdir()
    (tmp_path / ".openclaw/openclaw.json").touch()
    env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    return Paths.of(env, os.path.exists)


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def start(paths):
    started = []

    def stand_in(title="openclaw-gateway", lock=None, config=paths.config, port=None, **env):
        command = [sys.executable, "-c", STAND_IN, json.dumps([title, lock and str(lock), config, port])]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        started.append(subprocess.Popen(command, env={**paths.env, **env}, **pipes))
        started[-1].stdout.readline()
        return started[-1]

    yield stand_in
    for process in started:
        process.communicate()


@pytest.mark.parametrize("title", ["openclaw-gateway", "openclaw"])
def test_a_gateway_is_found_wherever_its_lock_lies_and_once_that_is_deleted(paths, start, port, tmp_path, title):
    process = start(title, tmp_path / "gateway.0123abcd.lock", port=port, SERVICE="value")
    (tmp_path / "gateway.0123abcd.lock").unlink()
    found = discovery.find_gateway(paths, 18789).process
    assert (found.pid, found.port, found.listening, found.environment["SERVICE"]) == (process.pid, port, True, "value")


@pytest.mark.parametrize(
    ("traces", "words"),
    [
        ({}, "holds no lock"),
        ({"title": "openclaw", "port": True}, "holds no lock"),
        ({"title": "other", "port": True}, "Something listens"),
    ],
)
def test_a_trace_without_a_lock_is_unknown(paths, start, port, traces, words):
    start(traces.get("title", "openclaw-gateway"), port=port if "port" in traces else None)
    state = discovery.find_gateway(paths, port)
    assert (state.status, words in state.problem) == (Status.UNKNOWN, True)


def test_two_gateways_of_one_config_are_unknown(paths, start, port, tmp_path):
    for name in "ab":
        start(lock=tmp_path / f"gateway.{name}.lock")
    assert "Stop all but one" in discovery.find_gateway(paths, port).problem


def test_another_configs_gateway_and_other_commands_leave_this_one_stopped(paths, start, port, tmp_path):
    start(lock=tmp_path / "gateway.a.lock", config="/other/openclaw.json", port=port)
    start(OPENCLAW_STATE_DIR="/other")
    start("openclaw")
    assert discovery.find_gateway(paths, port).status is Status.STOPPED


@pytest.mark.parametrize(
    ("unit", "status"),
    [
        ("ActiveState=activating", Status.UNKNOWN),
        ("ActiveState=inactive", Status.STOPPED),
        ('ActiveState=active\nEnvironment="OPENCLAW_STATE_DIR=/an other" A=b', Status.STOPPED),
        ("ActiveState=active\nExecStart={ argv[]=openclaw --profile work gateway }", Status.STOPPED),
        (None, Status.UNKNOWN),
    ],
)
def test_an_active_service_without_a_process_is_unknown(paths, port, tmp_path, unit, status):
    (tmp_path / "systemd/private").mkdir(parents=True)
    answer = f"echo 'Id=openclaw-gateway.service\n{unit}'" if unit else "exit 1"
    (tmp_path / "systemctl").write_text(f'#!/bin/sh\n[ "$1" = --user ] || exit 0\n{answer}\n')
    (tmp_path / "systemctl").chmod(0o755)
    assert discovery.find_gateway(paths, port).status is status


def test_a_host_that_is_not_linux_is_refused_before_anything_is_read(tmp_path):
    (tmp_path / "arguments").write_text('{"ANSIBLE_MODULE_ARGS": {"profile": "personal"}}')
    module = "ansible_collections.openclaw_ops.sandbox.plugins.modules.sandbox_rollout"
    script = f"import sys, {module} as module; sys.platform = 'darwin'; module.main()"
    env = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "arguments"], env=env, capture_output=True)
    assert "needs Linux" in json.loads(done.stdout)["msg"]
