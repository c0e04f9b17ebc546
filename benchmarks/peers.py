"""The everyday jobs, against OpenClaw's CLI and community.docker."""

import json

from tests.integration.support import SMALL, age_records, chat, database, ran_in
from tests.lab.fleet import Server, inventory, local_variables, playbook
from tests.lab.hosts import Host
from tests.lab.images import BUSYBOX
from tests.lab.places import LAB
from tests.lab.processes import wait_for

from . import floors
from .floors import FLOOR
from .timing import OURS, tasks

LOOP = "docker_container"
KEYS = [chat(number) for number in range(100)]
SESSIONS = {"mode": "all", "scope": "session", "docker": SMALL}
PRODUCTION = {"mode": "all", "workspaceAccess": "none"}
ISOLATED = {"codeMode": {"enabled": "auto", "executor": "quickjs"}}
BATCH = json.dumps([{"path": f"agents.defaults.sandbox.{key}", "value": value} for key, value in PRODUCTION.items()])
CONFIG_SET = {"command": {"argv": ["openclaw", "config", "set", "--batch-json", BATCH]}}
PING = {"ping": {}}
RECREATE = {"command": "openclaw sandbox recreate --all --force"}


def gateway(sandbox):
    host = Host().configure(sandbox, tools=ISOLATED)
    host.create(KEYS[0])  # This makes the state database.
    clear(host)
    return host, inventory({host.name: local_variables(host)})


def clear(host):
    host.remove_containers()
    with database(host) as connection:
        connection.execute("DELETE FROM sandbox_registry_entries")


def running(host):
    return sum(container["State"] == "running" for container in host.containers().values())


def container_loop(host, hosts, names, state):
    hardening = {"read_only": True, "cap_drop": ["ALL"], "network_mode": "none", "init": True}
    started = {"image": BUSYBOX, "command": "sleep infinity", "volumes": [f"{host.home}:/workspace"], **hardening}
    arguments = {"name": "{{ item }}", "state": state, **(started if state == "started" else {"force_kill": True})}
    return tasks(hosts, {"community.docker.docker_container": arguments, "loop": names})


def inspect(race):
    host, hosts = gateway(SESSIONS)
    host.create(*KEYS)  # With the seed files and the skills, so that there is something to measure.
    info = {"openclaw_ops.sandbox.sandbox_info": {}, "register": "it", "failed_when": "it.sandboxes | length != 100"}
    race(
        "Inspect 100 sandboxes",
        {
            OURS: tasks(hosts, info),
            "sandbox list": lambda: host.openclaw_json("sandbox", "list"),
            "ping": tasks(hosts, PING),
        },
        check=lambda name, result: len(result["containers"]) == 100 if name == "sandbox list" else "ok=1" in result,
    )
    clear(host)


def provision(race):
    host, hosts = gateway(SESSIONS)
    ours = tasks(hosts, {"openclaw_ops.sandbox.sandbox_container": {"sessions": KEYS}})
    loop = container_loop(host, hosts, [f"{host.name}-loop{number}" for number in range(100)], "started")

    def from_nothing():
        clear(host)
        host.run("rm", "-rf", host.state / "sandboxes")
        with database(host) as connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("DELETE FROM workspace_setup_state")

    contestants = {"OpenClaw's creation path": lambda: host.create(*KEYS), OURS: ours, LOOP: loop}
    race.once("Provision 100", contestants, lambda *_: running(host) == 100, from_nothing)
    ours()
    race.once("Provision 100 that exist", {OURS: ours, LOOP: loop}, lambda _, result: "changed=0" in result)
    clear(host)


def prune(race):
    host, hosts = gateway(SESSIONS)
    names = [each["name"] for each in host.module("container", sessions=KEYS, check_mode=True)["sandboxes"]]

    def fill():
        clear(host)
        host.module("container", sessions=KEYS)
        age_records(host, 48)

    def floor():
        """Ansible's start, and the engine's work."""
        ping()
        floors.prune(names)

    ping = tasks(hosts, PING)
    contestants = {
        OURS: lambda: playbook("prune", "-i", hosts),
        FLOOR: floor,
        "sandbox recreate": lambda: host.run(*RECREATE["command"].split()),
        LOOP: container_loop(host, hosts, names, "absent"),
    }
    race.once("Prune 100 containers", contestants, lambda *_: not host.containers(), fill)


def complies(host):
    return PRODUCTION.items() <= host.config()["agents"]["defaults"]["sandbox"].items()


def unchanged(race):
    host, hosts = gateway(PRODUCTION)
    host.module("rollout", profile="production", provision=True)
    contestants = {OURS: lambda: playbook("production", "-i", hosts), "config set": tasks(hosts, CONFIG_SET)}
    contestants["ping"] = tasks(hosts, PING)
    race("production.yml on a host that complies", contestants, lambda *_: complies(host))
    clear(host)


def change(race):
    weak = {"mode": "all", "scope": "session", "workspaceAccess": "rw"}
    host, hosts = gateway(weak)
    ping = tasks(hosts, PING)

    def contestants(*, successors=False, calls=()):
        def floor():
            """Ansible's start, one sandbox by OpenClaw's own code, its calls to the gateway, and the engine's work."""
            ping()
            old = list(host.containers())
            [made] = host.create(KEYS[-1])
            for method in calls:
                host.gateway.call(method)
            if successors:
                floors.provision_like(host.docker.inspect_container(made), [f"{name}-next" for name in old])
            floors.prune([*old, made])

        alternative = tasks(hosts, CONFIG_SET, RECREATE)
        return {OURS: lambda: playbook("production", "-i", hosts), "config set and recreate": alternative, FLOOR: floor}

    def drift(idle_hours=1):
        clear(host)
        host.run("sh", "-c", "rm -f .openclaw/openclaw.json.*")  # Or OpenClaw would restore its backup.
        host.configure(weak, tools=ISOLATED).module("container", sessions=KEYS[:20])
        age_records(host, idle_hours)
        if host.gateway.pid_file.exists():
            wait_for(lambda: "config-not-loaded" not in str(host.module("audit")["findings"]), "the gateway to reload")

    def tight(name, _result):
        if name == FLOOR:
            return running(host) in (0, 20)
        sources = [mount["Source"] for each in host.containers().values() for mount in each["Mounts"]]
        if not complies(host) or str(host.state / "workspace") in sources:
            return False
        return not host.gateway.pid_file.exists() or ran_in(host, host.gateway.turn(KEYS[0])) != "host"

    race("production.yml that changes a host with 20 drifted sandboxes", contestants(), tight, drift)
    race("The same with all 20 in use, which we also recreate", contestants(successors=True), tight, lambda: drift(0))
    host.gateway.start()
    calls = ("sessions.list", "config.get", "sessions.list")
    race("The same with a live gateway", contestants(calls=calls), tight, drift)
    host.close()


def fleet(race):
    members = [Host().configure(PRODUCTION, tools=ISOLATED) for _ in range(20)]
    hosts = inventory({host.name: Server().variables(host) for host in members})
    playbook("production", "-i", hosts)  # This makes the proofs.
    for name in ("production", "report", "prune"):
        contestants = {OURS: lambda name=name: playbook(name, "-i", hosts, cwd=LAB), "ping": tasks(hosts, PING)}
        race(f"{name}.yml on 20 SSH hosts", contestants, lambda _, result: result.count("failed=0") == 20)


JOBS = {job.__name__: job for job in (inspect, provision, prune, unchanged, change, fleet)}
