"""The README's quick start on a booted Debian 13, with OpenClaw's own service."""

import shlex

import pytest

from tests.lab.images import IMAGE
from tests.lab.machine import Machine
from tests.lab.processes import wait_for
from tests.lab.tools import NO_RELOAD

from .podman_checks import HARDENED, PROXY, check_parity_and_drift, check_setting_aside
from .support import MAIN, chat, ids

JOIN = {"openclaw_sandbox_join_docker_group": True}
ENGINES = ("docker.io", "podman", "python3-docker")


@pytest.fixture
def boot(new_host):
    machines = []

    def make(*release):
        machines.append(Machine(new_host(*release, docker_group=False).configure()))
        return machines[-1]

    yield make
    for machine in machines:
        machine.close()


def install_service(machine):
    machine.as_user("openclaw gateway install")
    wait_for(machine.host.gateway.ready, "the gateway")


def writes_in_a_sandbox(host, name):
    answer = host.gateway.turn(MAIN, f"echo $HOSTNAME > {name}; pwd")
    return "OUTPUT /workspace" in answer and len(list(host.state.glob(f"sandboxes/*/{name}"))) == 1


def test_with_no_variable_but_the_user_it_gets_rootless_podman(boot):
    machine = boot()
    host = machine.host.configure({"docker": HARDENED})
    install_service(machine)
    assert "rootless Podman" in machine.play("production", "--check", "--diff")
    assert machine.installed(*ENGINES) == []

    machine.play("production")

    assert writes_in_a_sandbox(host, "file")
    assert "changed=0" in machine.play("production")
    assert machine.installed(*ENGINES) == ["podman", "python3-docker"]
    assert machine.as_user("id -Gn") == f"{host.name}\n"
    machine.as_user(f"systemctl --user set-environment https_proxy={PROXY}; systemctl --user stop podman.service")
    for check in (check_parity_and_drift, check_setting_aside):
        check(machine.module, lambda *arguments: machine.as_user(shlex.join(["podman", *arguments])))


def test_joining_the_docker_group_finishes_its_job(boot):
    machine = boot(NO_RELOAD)
    host = machine.host
    install_service(machine)
    named = {"openclaw_sandbox_settings": {"backend": "docker"}}
    assert "no right to Docker" in machine.play("production", variables=named, fails=True)
    machine.as_user("systemd-run --user --unit=notes sleep 600")
    machine.as_user("systemd-run --user --unit=boxed unshare --user --pid --fork --kill-child sleep 600")
    assert "boxed.service runs a container" in machine.play("production", variables=JOIN, fails=True)
    machine.as_user("systemctl --user kill --signal=KILL boxed")
    assert "+stop notes.service" in machine.play("production", "--check", "--diff", variables=JOIN)
    assert machine.installed(*ENGINES) == []

    machine.play("production", variables=JOIN)

    assert host.gateway.turn(MAIN, "pwd") == "OUTPUT /workspace"
    assert "changed=0" in machine.play("production", variables=JOIN)
    assert "sandbox /home/sandbox" in machine.sh(f"docker run --rm {IMAGE} sh -c 'echo $(whoami) $HOME'")
    machine.halt()
    machine.boot()
    wait_for(host.gateway.ready, "the gateway")
    assert host.gateway.turn(MAIN, "pwd") == "OUTPUT /workspace"

    machine.sh(f"gpasswd --delete {host.name} docker")  # As OpenClaw's installer does.
    assert ids(machine.module("audit", profile="production"), "error") == {"engine-unavailable"}

    machine.sh(f"systemctl restart user@{host.uid}")
    machine.as_user("systemctl --user stop openclaw-gateway")
    machine.play("production", variables=JOIN)
    assert machine.as_user("systemctl --user is-active openclaw-gateway", check=False) != "active\n"
    assert "docker" in machine.as_user("systemd-run --user --quiet --pipe id -Gn").split()
    machine.as_user("openclaw gateway uninstall; rm ~/.openclaw/openclaw.json.*")
    check_restart_of_system_unit_and_user_unit(machine)


def check_restart_of_system_unit_and_user_unit(machine):
    """Neither needs a restart command."""
    host = machine.host.configure({"mode": "all", "backend": "ssh", "ssh": {"target": "nobody@localhost"}})
    start = f"Environment=PATH={host.env['PATH']}\nExecStart={host.home}/.local/bin/openclaw gateway run"
    machine.write("etc/systemd/system/assistant.service", f"[Service]\nUser={host.name}\n{start}\nRestart=always\n")
    machine.sh("systemctl start assistant")
    wait_for(host.gateway.ready, "the gateway")
    weaken = {"openclaw_sandbox_allow_downgrade": True}

    machine.play("personal", variables=weaken)

    assert f"OUTPUT {host.state}/workspace" in host.gateway.turn(MAIN, "pwd")
    assert "changed=0" in machine.play("personal")
    assert {path.lstat().st_uid for path in host.state.rglob("*")} == {host.uid}

    machine.sh("systemctl stop assistant; rm /etc/systemd/system/assistant.service")
    host.configure({"mode": "non-main", "backend": "ssh", "ssh": {"target": "nobody@localhost"}})
    install_service(machine)
    assert machine.module("rollout", profile="personal", allow_downgrade=True)["gateway"]["restarted"]
    assert f"OUTPUT {host.state}/workspace" in host.gateway.turn(chat(1), "pwd")
