"""Compiled code that all of the lab's users share, since most of the suite's time goes into starting programs."""

import os
import subprocess
import sys
from functools import cache

from .places import COLLECTION, LAB
from .tools import CACHE, run

_NODE_CACHE = LAB / "node-cache"
PROBE_INDEX = LAB / "probe-index"
_SHARED = _NODE_CACHE / "shared"
NODE_ENVIRONMENT = {
    "NODE_COMPILE_CACHE": str(_NODE_CACHE),
    "OPENCLAW_PACKAGED_COMPILE_CACHE_RESPAWNED": "1",  # Or OpenClaw restarts itself, with a directory of its own.
}


def create_caches():
    for directory in (_SHARED, PROBE_INDEX):
        directory.mkdir(parents=True)
        directory.chmod(0o777)
    run(sys.executable, "-m", "compileall", "-q", COLLECTION / "plugins")


@cache
def _get_node_cache_tag():
    """Node keeps each user's entries in `<version>-<architecture>-<V8 tag>-<uid>`."""
    script = "console.log(require('node:module').getCompileCacheDir())"
    directory = run(CACHE / "node/bin/node", "-e", script, env=NODE_ENVIRONMENT)
    return os.path.basename(directory).rpartition("-")[0]


def share_node_cache(uid):
    """Let `uid` use what other users have compiled so far. Node makes each entry private."""
    (_NODE_CACHE / f"{_get_node_cache_tag()}-{uid}").symlink_to(_SHARED)
    # An entry that Node replaces meanwhile makes this fail, and is only compiled again.
    subprocess.run(["find", _SHARED, "-perm", "600", "-exec", "chmod", "644", "{}", "+"], capture_output=True)
