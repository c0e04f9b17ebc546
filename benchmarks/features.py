"""The proof, undo, summaries, carrying, exports and the budget, through their playbooks, on small and large inputs."""

import json
import os
from functools import partial

from tests.integration.support import MAIN
from tests.lab.compose import ComposedGateway
from tests.lab.fleet import play, rows
from tests.lab.hosts import Host
from tests.lab.places import LAB
from tests.lab.tools import OLDEST

from .peers import ISOLATED, PRODUCTION, SESSIONS
from .scale import fill, measure
from .timing import OURS, Race, timed


def once(title, job, check):
    Race(1, True)(title, {OURS: job}, lambda _name, output: check(output))


def one_changed(output):
    return rows(output)["changed"].startswith("1")


def proof(race):
    for count in (1, 200):
        roster = {"ownership": "explicit", "entries": {f"agent{number}": {} for number in range(count)}}
        host = Host().configure(PRODUCTION, agents=roster, tools=ISOLATED)
        settings = {"openclaw_sandbox_settings": {"prune": {"idleHours": 3}}}
        once(
            f"production.yml with its proof, {count} agents",
            partial(play, "production", host, variables=settings),
            one_changed,
        )
        once(f"undo.yml, {count} agents", partial(play, "undo", host), one_changed)


def contained(race):
    host = Host()
    ComposedGateway(host).configure({"scope": "session"}).start()
    once("production.yml that changes a gateway in a container", partial(play, "production", host), one_changed)
    for name in ("production", "prune", "report"):
        race(
            f"{name}.yml with nothing to do, on a gateway in a container",
            {OURS: partial(play, name, host, cwd=LAB)},
            lambda _name, output: "failed=0" in output,
        )
    host.close()


def files(race):
    for count in (20_000, 200_000):
        host = Host(OLDEST).configure(SESSIONS)
        fill(host, count // 1000, 1000, "workspace")
        host.write("agents/main/sessions/sessions.json", json.dumps({MAIN: {}}))
        os.sync()  # Or a job would wait for the writes of the one before.
        carrying = partial(play, "production", host, variables={"openclaw_sandbox_carry": ["."]})
        once(f"production.yml that carries {count} files", carrying, one_changed)
        timed(f"cp -a of {count} files", partial(host.run, "cp", "-a", host.state / "workspace", "copy"))
        os.sync()
        variables = {"openclaw_session_match": MAIN, "openclaw_session_action": "export"}
        exporting = partial(play, "session", host, variables=variables, cwd=LAB)
        once(
            f"session.yml that exports {count} files",
            exporting,
            lambda output, count=count: f"exported {count} files" in output,
        )
        export = {"sessions": [MAIN], "state": "exported", "dest": host.home / "files.tar.gz"}
        measure(
            1, f"Exporting {count} files", host, "directory", lambda it, count=count: it["files"] == count, **export
        )
        timed(f"tar and gzip of {count} files", partial(host.run, "tar", "-I", "gzip -1", "-cf", "copy.tar.gz", "copy"))


def budget(race):
    for count in (1000, 10_000):
        host = Host(OLDEST).configure(SESSIONS)
        fill(host, count, 1)
        half = partial(play, "prune", host, variables={"openclaw_prune_max_size": f"{count * 4}K"})
        once(
            f"prune.yml that trashes half of {count} directories",
            half,
            lambda output, count=count: rows(output)["removed"].startswith(f"{count // 2} "),
        )


JOBS = {job.__name__: job for job in (proof, contained, files, budget)}
