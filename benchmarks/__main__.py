"""Times whole processes, ours beside the alternatives: `make bench ARGS="[--runs N] [--ours] [JOB...]"`."""

import argparse
import os
import platform

from . import features, peers, scale
from .timing import Race

JOBS = {**peers.JOBS, **features.JOBS, **scale.JOBS}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=3)
parser.add_argument("--ours", action="store_true", help="leave the alternatives out")
parser.add_argument("jobs", nargs="*", help=", ".join(JOBS))
arguments = parser.parse_args()

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}; medians of {arguments.runs}")
for name in arguments.jobs or JOBS:
    JOBS[name](Race(arguments.runs, arguments.ours))
