"""Holds our model against a real OpenClaw, over generated configs and session keys, and has it make a proof.

`python -m tests.lab.conformance RELEASE` prints what differs, and fails if anything does.
"""

import json
import random
import sys

from .hosts import Host
from .images import BUSYBOX, IMAGE

SCOPES, ACCESS = ("agent", "session", "shared"), ("none", "ro", "rw")
KEYS = ("telegram:direct:1000001", "Discord:Channel:MiXeD", "slack:группа:沙箱:é", "matrix:" + "long-" * 30, "main")
PERMISSIVE_SECCOMP = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["acct"], "action": "SCMP_ACT_ERRNO"}]}


def docker_choices(host, workspace):
    """Two values for each `docker.*` key that can run here. That leaves out gpus, and any network but none."""
    return {
        "image": (BUSYBOX, IMAGE),
        "workdir": ("/workspace", "/work/dir"),
        "readOnlyRoot": (True, False),
        "tmpfs": (["/tmp"], ["/tmp:size=8m,noexec", "/scratch"]),
        "network": ("none", "none"),
        "user": ("1234:1234", f"{host.uid}"),
        "capDrop": (["NET_RAW", "chown"], []),
        "env": ({"b": "1", "B": "ü", "a_b": "", "A1": "x y", "_x": "=", "AB": '"'}, {"MY_TOKEN": "t", "LANG": "C"}),
        "setupCommand": ("true", "echo 'hé' >/dev/null"),
        "pidsLimit": (64, 512),
        "memory": ("128m", 268435456),
        "memorySwap": ("1g", -1),
        "cpus": (0.5, 1),
        "ulimits": ({"nofile": {"soft": 512, "hard": 1024}, "nproc": 4096}, {"core": "0:0", "fsize": {"hard": 10**9}}),
        "seccompProfile": (str(host.state / "seccomp.json"),) * 2,
        "apparmorProfile": ("docker-default",) * 2,
        "dns": (["127.0.0.53"], []),
        "extraHosts": (["db:127.0.0.2"], ["a:127.0.0.3", "b:127.0.0.4"]),
        "binds": ([f"{workspace}/data:/data:ro"], [f"{workspace}/data:/more"]),
        "dangerouslyAllowExternalBindSources": (True, False),
        "dangerouslyAllowReservedContainerTargets": (True, False),
        "dangerouslyAllowContainerNamespaceJoin": (True, False),
    }


def cases(host, seed, count):
    """Every nine cover each scope with each access, and every three cover each key."""
    chance = random.Random(seed)
    host.write("seccomp.json", json.dumps(PERMISSIVE_SECCOMP, indent=2))
    for number in range(count):
        agent, workspace = f"Agent_{number}", host.home / f"work späce {number}"
        host.run("mkdir", "-p", *(workspace / name for name in ("data", "skills", ".agents/skills")[: 1 + number % 3]))
        choices = docker_choices(host, workspace)
        keys = [key for index, key in enumerate(choices) if (index + number) % 3 == 0 or chance.random() < 0.2]
        shared = {key: chance.choice(choices[key]) for key in keys}
        if "memorySwap" in shared:
            shared.setdefault("memory", "64m")
        own = {key: chance.choice(choices[key]) for key in ("env", "ulimits", "pidsLimit") if chance.random() < 0.4}
        shared["containerPrefix"] = f"{host.name}-{number}-" + "long-prefix-" * chance.choice((0, 2))
        sandbox = {
            "mode": "all",
            "scope": SCOPES[number // 3 % 3],
            "workspaceAccess": ACCESS[number % 3],
            "docker": shared,
        }
        if number % 2:
            sandbox["workspaceRoot"] = f"~/roots/{number}"
        entry = {"workspace": str(workspace), "sandbox": {"docker": own}}
        listed = tuple(map(int, host.release.split(".")[:2])) < (2026, 8)
        roster = {"list": [{"id": agent, **entry}]} if listed else {"entries": {agent: entry}}
        host.configure(sandbox, agents=roster)
        yield host.config(), f"agent:{agent.lower()}:{chance.choice(KEYS)}"


def comparable(details):
    config = {**details["Config"], "Env": sorted(details["Config"]["Env"]), "Hostname": None}
    config["Labels"] = {**config["Labels"], "openclaw.createdAtMs": None}
    fields = {**config, **details["HostConfig"], "Mounts": sorted(details["Mounts"], key=str), "Name": details["Name"]}
    fields["Binds"] = sorted(fields["Binds"])  # The CLI shuffles them.
    # The CLI sends empty values where we send none, and the engine keeps the difference.
    return {name: value for name, value in fields.items() if value}


def differences(host, seed=0, count=12):
    host.configure({"mode": "all"}).create("agent:main:main")  # This makes the state database.
    made, requests = [], []
    for config, key in cases(host, seed, count):
        sandbox = host.module("container", sessions=[key])["sandboxes"][0]
        made.append((config, key, sandbox, host.docker.inspect_container(sandbox["name"])))
        requests.append({"create": key, "agent": key.split(":")[1], "config": config})
    for (_, key, sandbox, ours), answer in zip(made, host.probe(requests), strict=True):
        if answer.get("container") != sandbox["name"] or sandbox["name"] not in host.containers():
            yield f"{key}: we made {sandbox['name']}, and OpenClaw answered {answer}"
        elif host.containers()[sandbox["name"]]["Id"] != ours["Id"]:
            yield f"{key}: OpenClaw replaced our container"
        host.remove_containers(sandbox["name"])
    for (config, key, _, ours), answer in zip(made, host.probe(requests), strict=True):
        if "error" in answer:
            continue
        mine, theirs = comparable(ours), comparable(host.docker.inspect_container(answer["container"]))
        for field in sorted({*mine, *theirs}):
            if mine.get(field) != theirs.get(field):
                yield f"{key}: {field} is {mine.get(field)} in ours and {theirs.get(field)} in OpenClaw's"
        host.write(host.config_path, json.dumps(config))
        seen = [each for each in host.module("info", sizes=False)["sandboxes"] if each["name"] == answer["container"]]
        if [(each["drift"], each["leftover"], each["busy"]) for each in seen] != [([], None, False)]:
            yield f"{key}: we see OpenClaw's fresh container as {seen}"


def proof_faults(host):
    result = host.configure().module("rollout", profile="production")
    [probe] = result["proof"]["probes"]
    if not (probe["in_container"] and probe["workspace_hidden"] and result["lost_tools"]):
        yield f"The proof saw {probe}, and lost the tools {result['lost_tools']}"
    if probe["can_write"] == bool(result["read_only_workspaces"]):
        yield f"We are wrong on whether /workspace is read-only: the proof saw {probe}"


if __name__ == "__main__":
    found = [*differences(Host(sys.argv[1]), count=18), *proof_faults(Host(sys.argv[1]))]
    print("\n".join(found) or f"OpenClaw {sys.argv[1]} agrees with the model.")
    sys.exit(bool(found))
