"""Reaches lab hosts as operators do: with ansible-playbook, over SSH, becoming the gateway's user."""

import json
import os
import re
import secrets
import subprocess
from pathlib import Path

from .hosts import add_user
from .modules import PYTHON
from .places import CHECKOUT, LAB
from .processes import free_port, listening, spawn, wait_for
from .tools import run

COLLECTIONS = {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "playbooks/collections")}


class Server:
    """An sshd with its own port and keys, and an administrator who may use sudo."""

    def __init__(self, prefix=(), *, sudo="ALL"):
        self.admin, self.port = f"admin{secrets.token_hex(3)}", free_port()
        self.folder = LAB / "ssh" / self.admin
        self.folder.mkdir(parents=True)
        add_user(self.admin, LAB / "home" / self.admin)
        Path(f"/etc/sudoers.d/{self.admin}").write_text(f"{self.admin} ALL=({sudo}) NOPASSWD: ALL\n")
        Path("/run/sshd").mkdir(exist_ok=True)
        for key in ("host", "client"):
            run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / key)
        (self.folder / "known").write_text(f"[127.0.0.1]:{self.port} {(self.folder / 'host.pub').read_text()}")
        (self.folder / "config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {self.folder}/host\nPidFile none\nStrictModes no\n"
            f"AuthorizedKeysFile {self.folder}/client.pub\nMaxStartups 200\nSubsystem sftp internal-sftp\n"
        )
        self.process = spawn([*prefix, "/usr/sbin/sshd", "-D", "-e", "-f", self.folder / "config"], self.folder / "log")
        wait_for(lambda: listening(self.port), "sshd")

    def variables(self, host):
        return {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": self.admin,
            "ansible_ssh_private_key_file": str(self.folder / "client"),
            "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.folder}/known",
            **local_variables(host),
            "ansible_connection": "ssh",
        }


def local_variables(host):
    return {
        "ansible_connection": "local",
        "ansible_python_interpreter": PYTHON,
        "openclaw_user": host.name,
        "openclaw_environment": host.environment,
    }


def inventory(hosts):
    """`hosts` gives each inventory name its variables."""
    path = LAB / f"inventory-{secrets.token_hex(4)}.json"
    path.write_text(json.dumps({"openclaw_servers": {"hosts": hosts}}, default=str))
    return path


def playbook(name, *arguments, fails=False, program="ansible-playbook", prefix=(), cwd=CHECKOUT, env=()):
    """Run a playbook as from a fresh clone, and return its output."""
    target = CHECKOUT / "playbooks" / f"{name}.yml" if name.isalpha() else name
    environment = {
        **os.environ,
        "ANSIBLE_NOCOLOR": "1",
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        **dict(env),
    }
    done = subprocess.run(
        [*prefix, program, target, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
        cwd=cwd,
        timeout=900,
    )
    assert bool(done.returncode) == fails, done.stdout
    assert "[DEPRECATION WARNING]" not in done.stdout, done.stdout
    return done.stdout


def play(name, host, *arguments, variables=(), **options):
    """Run a playbook on one host, without SSH."""
    hosts = inventory({host.name: {**local_variables(host), **dict(variables)}})
    return playbook(name, "-i", hosts, *arguments, **options)


def unreachable():
    return {"ansible_host": "127.0.0.1", "ansible_port": free_port()}


def rows(output):
    """The rest of each row of a playbook's summary, by its label."""
    return dict(re.findall(r"^  ([a-z]+(?: [a-z]+)?) +(\d+.*)", output, re.MULTILINE))
