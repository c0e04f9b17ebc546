"""A gateway under Docker Compose, on a host with neither Node nor OpenClaw."""

import os
from pathlib import Path

import yaml

from tests.lab.compose import PROGRAM, SOCKET, STATE, ComposedGateway
from tests.lab.fleet import play
from tests.lab.modules import PYTHON
from tests.lab.tools import NO_RELOAD, run

from .support import MAIN, age_everything, chat, container_id, files_of, ids, ran_in, reasons

WRITE = "echo work > file && echo AT $(hostname)"


def add_lines(gateway, message):
    """Do as a refusal says."""
    lines = message[message.index("services:") :].split("\n- ")[0]
    for name, entries in yaml.safe_load(lines)["services"]["openclaw-gateway"].items():
        gateway.service[name] = list(dict.fromkeys([*gateway.service.get(name, ()), *entries]))


def test_the_quick_start_and_every_operation(host, tmp_path):
    gateway = ComposedGateway(host).configure({"scope": "session"}, agents={"defaults": {"skipBootstrap": True}})
    host.write(gateway.workspace / "AGENTS.md", "seed")
    gateway.start()

    play("production", host)

    name = ran_in(host, gateway.turn(MAIN, WRITE))
    assert "changed=0" in play("production", host)
    info = host.module("info", sessions=[MAIN])
    [sandbox] = info["sandboxes"]
    assert (info["gateway_container"], info["release"]) == (gateway.name, host.release)
    assert (sandbox["name"], sandbox["drift"], sandbox["leftover"]) == (name, [], None)
    assert Path(info["sessions"][0]["directory"], "file").read_text() == "work\n"

    as_root = {"root": True, "gateway_container": gateway.name}
    [made] = host.module("container", sessions=[chat(1)], **as_root)["sandboxes"]
    assert container_id(host, ran_in(host, gateway.turn(chat(1)))) == made["id"]

    turn = gateway.begin_turn(chat(1))
    age_everything(host, 100)
    pruned = host.module("prune", directory_idle_days=1, **as_root)
    assert (list(reasons(pruned["removed"], "container")), turn.finish().count("AT")) == ([name], 1)
    assert reasons(pruned["removed"], "directory") == {Path(sandbox["directory"]).name: "expired"}

    started = gateway.started()
    (gateway.workspace / "mine").write_text("from the workspace")
    result = host.module("rollout", profile="team", sandbox={"workspaceAccess": "rw"}, allow_downgrade=True, **as_root)
    assert (result["proof"]["by"], result["compliant"], gateway.started()) == ("openclaw", True, started)
    successor = host.module("container", sessions=[chat(1)])["sandboxes"][0]["id"]
    assert "from the workspace" in gateway.turn(chat(1), "cat mine")
    assert container_id(host, made["name"]) == successor
    check_carry_reset_and_undo_as_root(host, tmp_path)
    assert {path.lstat().st_uid for path in host.state.rglob("*")} == {host.uid}


def check_carry_reset_and_undo_as_root(host, tmp_path):
    """The user loses the docker group, and only root may enter its home."""
    gateway = host.gateway
    host.write(gateway.workspace / "memory/today.md", "remembered words")
    run("gpasswd", "--delete", host.name, "docker")
    os.chown(host.home, 0, 0)
    host.home.chmod(0o700)

    def as_root(name, **variables):
        where = {"openclaw_user": "root", "openclaw_gateway_container": gateway.name}
        return play(name, host, variables={**where, **variables}, cwd=tmp_path)

    as_root("production", openclaw_sandbox_carry=["memory"])
    assert "remembered words" in gateway.turn(MAIN, "cat memory/today.md; echo evidence > memory/notes")

    as_root("session", openclaw_session_match=MAIN, openclaw_session_action="reset")
    [copy] = tmp_path.glob("openclaw-export/*/*.tar.gz")
    assert run("tar", "-xOf", copy, "--wildcards", "*/memory/notes") == "evidence\n"
    assert "OUTPUT gone" in gateway.turn(MAIN, "cat memory/notes 2>/dev/null || echo gone")

    as_root("undo", openclaw_sandbox_allow_downgrade=True)
    assert f"OUTPUT {STATE}/workspace" in gateway.turn(MAIN, "pwd")


def test_a_refusal_gives_the_lines_that_mend_it(new_host):
    """The older release needs the host's paths, and a restart. Its state is where only root may pass."""
    host = new_host(NO_RELOAD, docker_group=False)
    gateway = ComposedGateway(host).configure()
    gateway.service["volumes"] = [entry for entry in gateway.service["volumes"] if entry not in (SOCKET, PROGRAM)]
    del gateway.service["group_add"]
    gateway.compose("create")
    os.chown(host.home, 0, 0)
    host.home.chmod(0o700)
    options, before = {"root": True, "state_dir": host.state}, files_of(host.state)

    refusal = host.module("rollout", profile="production", fails=True, **options)

    assert (ids(refusal), files_of(host.state)) == ({"gateway-container"}, before)
    assert ["no docker program" in refusal["msg"], "other paths" in refusal["msg"]] == [True, True]
    for finding in refusal["findings"]:
        add_lines(gateway, finding["fix"])
    started = gateway.start().started()
    result = host.module("rollout", profile="production", **options)
    assert (result["gateway"]["restarted"], gateway.started() != started) == (True, True)
    assert ran_in(host, gateway.turn(MAIN)).startswith(f"{host.name}-agent-main")
    assert not host.module("rollout", profile="production", **options)["changed"]


def test_a_stopped_gateway_is_proved_and_stays_stopped_and_a_volume_is_refused(host):
    gateway = ComposedGateway(host).configure()
    gateway.compose("create")
    no_docker_package = {"python": "-S", "prefix": [PYTHON]}
    assert host.module("preflight", profile="production", **no_docker_package)["missing"] == ["python"]

    result = host.module("rollout", profile="production")

    assert (result["proof"]["probes"][0]["can_write"], result["gateway"]["running"]) == (True, False)
    gateway.service["volumes"][0] = f"own:{STATE}"
    gateway.compose("create")
    message = host.module("rollout", profile="production", gateway_container=gateway.name, fails=True)["msg"]
    assert ["named volume" in message, f'- "/srv/openclaw:{STATE}"' in message] == [True, True]
