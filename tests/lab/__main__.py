"""Run a command inside the lab: `python -m tests.lab [OPTIONS] COMMAND...`.

The lab has its own processes, mounts, network, users and engine. All of it ends with the command.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from . import tools


def become_root():
    if not shutil.which("sudo"):
        sys.exit("The lab creates namespaces and users, which needs root. Install sudo, or run this as root.")
    kept = [f"PATH={os.environ['PATH']}", f"OPENCLAW_LAB_CACHE={tools.CACHE}", "PYTHONDONTWRITEBYTECODE=1"]
    os.execvp("sudo", ["sudo", "env", *kept, sys.executable, "-m", "tests.lab", *sys.argv[1:]])


def remove_cgroups(name):
    root = Path("/sys/fs/cgroup")
    for top in [*root.glob(name), *root.glob(f"*/{name}")]:
        for folder, _, _ in os.walk(top, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="fetch only what the demo needs")
    parser.add_argument("--release", action="append", default=[], help="fetch this OpenClaw release too")
    parser.add_argument("--peers", action="store_true", help="fetch what the benchmark compares with")
    parser.add_argument("--disk", action="store_true", help="keep the lab's files on disk instead of in memory")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if os.geteuid():
        become_root()
    os.umask(0o022)
    tools.install(everything=not arguments.small, releases=arguments.release, peers=arguments.peers)
    scratch = Path(tempfile.mkdtemp(prefix="openclaw-lab-", dir="/var/tmp"))
    namespaces = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    if not arguments.disk:  # Engines, databases and dpkg otherwise spend much of the run in fsync.
        namespaces += ["sh", "-c", 'mount -t tmpfs -o mode=755 lab "$0" && exec "$@"', scratch]
    try:
        return subprocess.call([*namespaces, sys.executable, "-m", "tests.lab.isolation", scratch, *arguments.command])
    finally:
        subprocess.call(["rm", "-rf", "--one-file-system", scratch])  # Tests leave trees too deep for rmtree.
        remove_cgroups(scratch.name)


sys.exit(main())
