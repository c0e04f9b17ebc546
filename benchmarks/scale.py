"""Each module alone, at one size and at ten times that: its time, and its peak memory under a cap."""

import json
import os
import statistics
import time
from functools import partial
from pathlib import Path

from tests.integration.support import MAIN, age_everything, age_files, chat
from tests.lab.fleet import inventory, local_variables, playbook, rows
from tests.lab.hosts import Host
from tests.lab.places import LAB

from . import floors
from .peers import PRODUCTION, SESSIONS, clear, gateway
from .timing import OURS, timed

CAPS = ["prlimit", "--cpu=600", f"--data={512 << 20}"]


def measure(runs, title, host, module, check, **arguments):
    times, peak = [], 0
    for _ in range(runs):
        start, process = (
            time.perf_counter(),
            host.module_process(module, prefix=["time", "-f", "%U %M", *CAPS], **arguments),
        )
        output, errors = process.communicate()
        times.append(time.perf_counter() - start)
        own, peak = errors.split()[-2], max(peak, int(errors.split()[-1]))
        assert check(json.loads(output)), output[:2000]
    seconds = statistics.median(times)
    print(f"{title}, sandbox_{module}: {seconds:.2f} s, of which {own} s in Python; {peak // 1024} MB", flush=True)


def containers(race):
    for count in (1, 100, 1000):
        (host, _), title, keys = gateway(SESSIONS), f"{count} containers", [chat(number) for number in range(count)]

        def all_there(result, count=count):
            return len(result.get("sandboxes") or result["removed"]) == count

        measure(1, f"{title}, new", host, "container", all_there, sessions=keys)
        measure(race.runs, title, host, "container", all_there, sessions=keys)
        measure(race.runs, title, host, "info", all_there)
        measure(race.runs, title, host, "audit", lambda result: result["compliant"])
        age_everything(host, 48)
        measure(1, title, host, "prune", all_there, directories=False)
        if not race.ours_only:
            [model] = host.module("container", sessions=keys[:1])["sandboxes"]
            names, details = [f"{host.name}-bare{n}" for n in range(count)], host.docker.inspect_container(model["id"])
            clear(host)
            timed(f"{title}, new, by the engine's bare calls", partial(floors.provision_like, details, names))
            timed(f"{title}, pruned by the engine's bare calls", partial(floors.prune, names))


def fill(host, folders, files, root="sandboxes"):
    script = f"""
import os
for folder in range({folders}):
    os.makedirs(f"chat-{{folder:08x}}")
    for file in range({files}):
        open(f"chat-{{folder:08x}}/{{file}}", "w").write("x")"""
    host.run("mkdir", host.state / root)
    host.run("python3", "-c", script, cwd=host.state / root)
    age_files(host, 100)


def directories(race):
    for folders, files in ((1000, 5), (10_000, 5), (1, 20_000), (1, 200_000)):
        host, title, size = Host().configure(SESSIONS), f"{folders} directories of {files} files", folders * files
        fill(host, folders, files)
        os.sync()  # Or the first to delete would not have to touch the disk.
        measure(
            race.runs,
            title,
            host,
            "info",
            lambda it, size=size: sum(d["size_bytes"] for d in it["directories"]) == size,
        )
        measure(
            1,
            title,
            host,
            "prune",
            lambda it, size=size: it["freed_bytes"] == size,
            directory_idle_days=1,
            trash_days=0,
        )
        host.run("rmdir", host.state / "sandboxes")
        fill(host, folders, files)
        os.sync()
        timed(f"{title}, rm -rf", partial(host.run, "rm", "-rf", host.state / "sandboxes"))


def configs(race):
    preview = {"profile": "production", "check_mode": True, "sandbox": {"scope": "session"}}
    for bindings in (0, 1200, 12_000):
        routes = [
            {"agentId": "main", "match": {"channel": "telegram", "peer": {"kind": "group", "id": str(n)}}}
            for n in range(bindings)
        ]
        host = Host().configure(PRODUCTION, bindings=routes)
        host.module("rollout", profile="production")
        title = f"A config of {host.config_path.stat().st_size >> 10} KiB"
        measure(race.runs, f"{title}, unchanged", host, "rollout", lambda it: it["compliant"], profile="production")
        # Without a program, the proof is by our model, and there is no validation: that time and memory are OpenClaw's.
        (host.home / ".local/bin/openclaw").unlink()
        measure(
            race.runs,
            f"{title}, edited",
            host,
            "rollout",
            lambda it: it["changed"],
            openclaw_version=host.release,
            **preview,
        )
    for count in (20, 200):
        agents = {f"agent{number}": {"docker": {"pidsLimit": 100 + number % 2}} for number in range(count)}
        host = Host().configure(PRODUCTION, agents={"ownership": "explicit", "entries": {name: {} for name in agents}})
        (host.home / ".local/bin/openclaw").unlink()
        settings = {"profile": "production", "agents": agents, "openclaw_version": host.release}
        measure(
            1, f"{count} agents, each edited", host, "rollout", lambda it: it["changed"] and it["compliant"], **settings
        )
        measure(race.runs, f"{count} agents, unchanged", host, "rollout", lambda it: not it["changed"], **settings)


def report(race):
    """Every inventory host is the same gateway, with ten sandboxes."""
    host, _ = gateway(SESSIONS)
    host.module("rollout", profile="production")
    host.module("container", sessions=[MAIN, *map(chat, range(9))])
    page = Path(LAB, "openclaw-report/report.html")
    for count in (50, 500):
        hosts = inventory(
            {f"host{number}": {**local_variables(host), "ansible_pipelining": True} for number in range(count)}
        )
        race.once(
            f"report.yml on {count} hosts",
            {OURS: lambda hosts=hosts: playbook("report", "-i", hosts, cwd=LAB)},
            lambda *_, count=count: page.read_text().count('<details class="host"') == count,
        )
        race.once(
            f"production.yml and its summary on {count} hosts",
            {OURS: lambda hosts=hosts: playbook("production", "-i", hosts, "--check")},
            lambda _, output, count=count: rows(output)["unchanged"].split()[0] == str(count),
        )
        print(f"  report.html: {os.path.getsize(page) >> 10} KiB")
    clear(host)


# A thousand containers leave the machine slow, so they come last.
JOBS = {job.__name__: job for job in (configs, report, directories, containers)}
