"""Runs contestants in turn, checks each result, and prints the medians."""

import json
import secrets
import statistics
import time
from dataclasses import dataclass, replace

from tests.lab.fleet import playbook
from tests.lab.places import CHECKOUT, LAB
from tests.lab.tools import CACHE

OURS = "ours"


@dataclass(frozen=True)
class Race:
    runs: int
    ours_only: bool

    def __call__(self, title, contestants, check, prepare=lambda: None):
        """`prepare` and `check` are not timed. A wrong result ends the benchmark."""
        times = {name: [] for name in contestants if name == OURS or not self.ours_only}
        for _ in range(self.runs):
            for name, samples in times.items():
                prepare()
                start = time.perf_counter()
                result = contestants[name]()
                samples.append(time.perf_counter() - start)
                assert check(name, result), f"{name} got {title!r} wrong: {result}"
        medians = {name: statistics.median(samples) for name, samples in times.items()}
        ours = medians.pop(OURS)
        others = (f"; {name} {seconds:.2f} s ({seconds / ours:.2f}x)" for name, seconds in medians.items())
        print(f"{title}: ours {ours:.2f} s{''.join(others)}", flush=True)

    @property
    def once(self):
        """For a job that takes minutes."""
        return replace(self, runs=1)


def timed(title, job):
    """For a yardstick that raises if it fails."""
    start = time.perf_counter()
    job()
    print(f"{title}: {time.perf_counter() - start:.2f} s", flush=True)


def tasks(inventory, *steps, options=()):
    """A contestant that runs these tasks in a playbook, as the gateway's user."""
    path = LAB / f"tasks-{secrets.token_hex(4)}.json"
    play = {"hosts": "all", "gather_facts": False, "become": True, "become_user": "{{ openclaw_user }}"}
    environment = {"PATH": "/lab/home/{{ openclaw_user }}/.local/bin:/usr/bin:/bin"}
    path.write_text(json.dumps([{**play, "environment": environment, "tasks": steps}]))
    collections = {"ANSIBLE_COLLECTIONS_PATH": f"{CHECKOUT}/playbooks/collections:{CACHE}/peer"}
    return lambda: playbook(str(path), "-i", inventory, *options, env=collections)
