"""The hosts of the molecule scenarios: `python -m tests.lab.scenarios create|destroy SCENARIO INVENTORY`."""

import json
import os
import signal
import sys
from pathlib import Path

from .caches import PROBE_INDEX
from .fleet import Server
from .hosts import PROBE, Host
from .tools import LATEST, NO_RELOAD, OLDEST, STABLE


def fleet():
    busy = Host(STABLE).configure({"mode": "all", "workspaceAccess": "rw"})
    broken = Host(NO_RELOAD).configure({"mode": "off"})
    for host in (busy, broken):
        host.gateway.start()
    busy.gateway.turn("agent:main:main", "echo work > notes.txt")
    dies_of_production = broken.gateway.restart_command(unless="grep -q '\"all\"' ~/.openclaw/openclaw.json")
    return {
        "busy": (busy, {"openclaw_sandbox_profile": "production"}),
        "latest": (Host(LATEST).configure(), {"openclaw_sandbox_profile": "team"}),
        "oldest": (Host(OLDEST).configure(), {"openclaw_sandbox_profile": "personal"}),
        "tended": (
            Host(OLDEST).configure(),
            {"openclaw_sandbox_profile": "production", "openclaw_sandbox_settings": {"docker": {"pidsLimit": 256}}},
        ),
        "broken": (
            broken,
            {"openclaw_sandbox_profile": "production", "openclaw_sandbox_restart_command": dies_of_production},
        ),
        "last": (Host(OLDEST).configure(), {"openclaw_sandbox_profile": "production"}),
    }


def create_single_host():
    host = Host(LATEST).configure()
    host.write("workspace/private.txt", "private words\n")
    return host


def create(scenario, inventory):
    server = Server()
    hosts = fleet() if scenario == "fleet" else {"gateway": (create_single_host(), {})}
    variables = {
        name: server.variables(host)
        | more
        | {"lab_home": host.home, "lab_port": host.port, "lab_package": host.package}
        for name, (host, more) in hosts.items()
    }
    shared = {"lab_sshd": server.process.pid, "lab_probe": PROBE, "lab_probe_index": PROBE_INDEX}
    inventory.parent.mkdir(exist_ok=True)
    inventory.write_text(json.dumps({"openclaw_servers": {"hosts": variables, "vars": shared}}, default=str))


def destroy(inventory):
    """Users and containers end with the lab. Gateways are large, so they end now."""
    if inventory.exists():
        group = json.loads(inventory.read_text())["openclaw_servers"]
        pid_files = [Path(host["lab_home"], "gateway.pid") for host in group["hosts"].values()]
        for pid in (group["vars"]["lab_sshd"], *(int(file.read_text()) for file in pid_files if file.exists())):
            os.killpg(pid, signal.SIGKILL)
        inventory.unlink()


if __name__ == "__main__":
    action, scenario, path = sys.argv[1:]
    if action == "create":
        create(scenario, Path(path))
    else:
        destroy(Path(path))
