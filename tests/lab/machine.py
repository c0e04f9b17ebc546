"""A booted Debian 13, with systemd and SSH and without an engine. It shares the lab's loopback and a host's home."""

import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from .fleet import inventory, playbook
from .modules import SYSTEM_PYTHON
from .places import LAB, MODULE_PATH
from .processes import free_port, listening, spawn, wait_for
from .registry import mirror
from .tools import CACHE, run

# systemd needs a cgroup of its own, in whichever hierarchies the machine has.
IN_CGROUP = """
    for top in /sys/fs/cgroup /sys/fs/cgroup/unified /sys/fs/cgroup/systemd; do
        [ ! -e $top/cgroup.procs ] || { mkdir -p "$top/$0" && echo $$ > "$top/$0/cgroup.procs"; }
    done
    exec "$@"
"""


class Machine:
    def __init__(self, host):
        """The host's user is on it as an installer leaves it: with no group, and no subordinate ids."""
        self.host, self.port = host, free_port()
        self.folder = LAB / "machines" / host.name
        self.root = self.folder / "root"
        for name in ("root", "upper", "work", "docker"):
            (self.folder / name).mkdir(parents=True)
        layers = f"lowerdir={CACHE}/stock-machine,upperdir={self.folder}/upper,workdir={self.folder}/work"
        run("mount", "-t", "overlay", "-o", layers, "machine", self.root)
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.folder / "key")
        self._fit_into_the_lab()
        run("chroot", self.root, "useradd", "--uid=900", "--create-home", "--password=*", "admin")
        run("chroot", self.root, "groupadd", f"--gid={host.gid}", host.name)
        ids = (f"--uid={host.uid}", f"--gid={host.gid}")
        run("chroot", self.root, "useradd", "--system", *ids, f"--home-dir={host.home}", "--password=*", host.name)
        self.write(f"var/lib/systemd/linger/{host.name}", "")
        self.boot()

    def _fit_into_the_lab(self):
        """It has no network but loopback, and its cgroups have no controllers."""
        key = (self.folder / "key.pub").read_text()
        self.write("etc/ssh/lab.pub", key)
        self.write(
            "etc/ssh/sshd_config.d/lab.conf",
            f"ListenAddress 127.0.0.1:{self.port}\nAuthorizedKeysFile /etc/ssh/lab.pub\n",
        )
        host_key = (self.root / "etc/ssh/ssh_host_ed25519_key.pub").read_text()
        (self.folder / "known").write_text(f"[127.0.0.1]:{self.port} {host_key}")
        self.write("etc/sudoers.d/admin", "admin ALL=(ALL) NOPASSWD: ALL\nDefaults !fqdn\n")
        offline = {"bridge": "none", "iptables": False, "ip6tables": False, "ip-forward": False}
        self.write("etc/docker/daemon.json", json.dumps({**offline, "registry-mirrors": [f"http://{mirror()}"]}))
        self.write("etc/containers/containers.conf", "[containers]\npids_limit = 0\ndefault_sysctls = []\n")
        self.write(
            "etc/containers/registries.conf.d/lab.conf",
            f'[[registry]]\nprefix = "docker.io"\nlocation = "{mirror()}"\ninsecure = true\n',
        )

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def boot(self):
        options = ["--boot", "--register=no", "--keep-unit", "--capability=all", "--console=passive"]
        options += ["--link-journal=no", "--resolv-conf=off", f"--machine={self.host.name}", f"--directory={self.root}"]
        options += [f"--bind={self.host.home}", f"--bind-ro={CACHE}", f"--bind-ro={MODULE_PATH}"]
        options += [f"--bind={self.folder}/docker:/var/lib/docker"]  # Its layers cannot lie on an overlay.
        cgroup = f"{os.environ['LAB_NAME']}/{self.host.name}"
        env = {**os.environ, "SYSTEMD_NSPAWN_UNIFIED_HIERARCHY": "1", "SYSTEMD_SECCOMP": "0"}
        command = ["sh", "-c", IN_CGROUP, cgroup, "systemd-nspawn", *options]
        self.process = spawn(command, self.folder / "log", env=env)
        wait_for(lambda: listening(self.port) or self.process.poll() is not None, "the machine")
        assert self.process.poll() is None, (self.folder / "log").read_text()
        self.sh("systemctl is-system-running --wait; touch /var/lib/apt/lists")  # Or apt would refresh them.

    def halt(self):
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(120)

    def close(self):
        for init in Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split():
            os.kill(int(init), signal.SIGKILL)
        self.process.wait(60)
        run("umount", "--lazy", self.root)
        shutil.rmtree(self.folder)

    def ssh(self, user="admin"):
        options = ["-i", self.folder / "key", "-o", f"UserKnownHostsFile={self.folder}/known", "-p", str(self.port)]
        return ["ssh", *options, f"{user}@127.0.0.1"]

    def _finished(self, command, check):
        done = subprocess.run(command, text=True, capture_output=True, stdin=subprocess.DEVNULL, timeout=600)
        assert not (check and done.returncode), f"{command[-1]} failed:\n{done.stdout}{done.stderr}"
        return done.stdout

    def sh(self, script, check=True):
        """As root."""
        return self._finished([*self.ssh(), f"sudo sh -c {shlex.quote(script)}"], check)

    def as_user(self, script, check=True):
        return self._finished([*self.ssh(self.host.name), f"PATH=~/.local/bin:$PATH; {script}"], check)

    def module(self, name, **arguments):
        login = [*self.ssh(self.host.name), "env", f"PYTHONPATH={MODULE_PATH}"]
        return self.host.module(name, root=True, prefix=login, python=SYSTEM_PYTHON, **arguments)

    def play(self, name, *arguments, variables=(), **options):
        """With no variable of the collection but `openclaw_user`."""
        connection = {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": "admin",
            "ansible_pipelining": True,
            "ansible_ssh_private_key_file": str(self.folder / "key"),
            "ansible_ssh_common_args": f"-o UserKnownHostsFile={self.folder}/known",
        }
        hosts = inventory({"gateway": {**connection, "openclaw_user": self.host.name, **dict(variables)}})
        return playbook(name, "-i", hosts, *arguments, **options)

    def installed(self, *packages):
        return [name for name in packages if "installed" in self.sh(f"dpkg -s {name}", check=False)]
