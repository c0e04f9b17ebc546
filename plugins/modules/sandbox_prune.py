#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_prune
short_description: Remove expired sandboxes without losing work
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Removes expired containers with their records, and directories in which no agent wrote anything.
  - It keeps containers that are busy, paused, may be serving a turn or were used in the last five minutes, and
    directories that are mounted or were used in the last 24 hours.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
options:
  containers:
    description: The reasons for which a container goes. With an empty list, none does.
    type: list
    elements: str
    choices: [idle, aged, drifted]
    default: [idle, aged]
  idle_hours:
    description: Replaces every agent's C(prune.idleHours). V(0) switches the rule off.
    type: int
  max_age_days:
    description: Replaces every agent's C(prune.maxAgeDays). V(0) switches the rule off.
    type: int
  directories:
    description: Whether to prune directories and empty the trash.
    type: bool
    default: true
  directory_idle_days:
    description:
      - After how many idle days a directory that holds work goes to the trash. Unset or V(0), none does.
      - An agent's own directory never does.
    type: int
  trash_days:
    description: How many days a directory stays in the trash. With V(0) it is deleted at once.
    type: int
    default: 7
  max_size:
    description:
      - A budget, such as V(20G), for the allocated space of directories, set-aside containers and the trash together.
      - Over it, the oldest entries leave the trash, and the longest-idle directories that hold work enter it.
    type: str
    version_added: 1.1.0
  restore:
    description:
      - Directories to bring back from the trash, by name, former path or entry id. Nothing is pruned in that run.
      - If the trash has several entries for a directory, the task fails and lists their ids.
    type: list
    elements: str
  force:
    description: Whether an expired container goes even if it is busy or was just used. Directories keep their guards.
    type: bool
    default: false
seealso:
  - module: openclaw_ops.sandbox.sandbox_container
  - module: openclaw_ops.sandbox.sandbox_directory
  - module: openclaw_ops.sandbox.sandbox_info
"""

EXAMPLES = r"""
- name: Prune with the safe defaults
  openclaw_ops.sandbox.sandbox_prune:

- name: Let go of sessions' files after a month too
  openclaw_ops.sandbox.sandbox_prune:
    containers: [idle, aged, drifted]
    directory_idle_days: 30

- name: Keep the directories and the trash within a budget
  openclaw_ops.sandbox.sandbox_prune:
    max_size: 20G
"""

RETURN = r"""
removed:
  description: What went. A field that does not apply is left out.
  returned: success
  type: list
  elements: dict
  contains:
    kind:
      description: V(container), V(record), V(directory) or V(image).
      type: str
      sample: container
    name:
      description: Its name.
      type: str
      sample: openclaw-sbx-agent-main-f331f052
    reason:
      description: Why it went. The reasons are stable.
      type: str
      sample: idle
    path:
      description: A directory's path.
      type: str
      sample: /home/openclaw/.openclaw/sandboxes/agent-main-f331f052
    size_bytes:
      description: A directory's size.
      type: int
      sample: 175923
    trashed:
      description: Whether it went to the trash, and is not yet deleted.
      type: bool
      sample: true
    set_aside:
      description: The name under which a container stays, since it holds files.
      type: str
      sample: openclaw-sbx-agent-main-f331f052.kept-1799055000000-3dde5399
      version_added: 1.1.0
    recover:
      description: Shell commands that write those files into archives.
      type: list
      elements: str
      version_added: 1.1.0
kept:
  description: What stays. Each has the fields of RV(removed) and these, where they apply.
  returned: success
  type: list
  elements: dict
  contains:
    commands:
      description: The programs at work in a container.
      type: list
      elements: str
      sample: [make]
    sessions:
      description: The sessions that are in a turn.
      type: list
      elements: str
      sample: ["agent:main:main"]
    origin:
      description: Where a directory in the trash came from.
      type: str
      sample: /home/openclaw/.openclaw/sandboxes/agent-main-f331f052
    problem:
      description: What could not be read.
      type: str
      sample: "cache: Permission denied"
    error:
      description: Why its removal failed.
      type: str
freed_bytes:
  description: The size of the files deleted. Containers and images are not counted.
  returned: success
  type: int
  sample: 175923
trashed_bytes:
  description: The size of the files moved to the trash.
  returned: success
  type: int
  sample: 0
summary:
  description: All of it in one line.
  returned: success
  type: str
  sample: "Removed: 1 container (idle). Kept: nothing. Freed 0 B, and moved 0 B to the trash."
restored:
  description: The paths that were restored.
  returned: with O(restore)
  type: list
  elements: str
  sample: [/home/openclaw/.openclaw/sandboxes/agent-main-f331f052]
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._operations.prune import PruneOptions, prune
from ..module_utils._policy.expiry import EXPIRY_REASONS

OPTIONS: dict[str, dict[str, Any]] = {
    "containers": {
        "type": "list",
        "elements": "str",
        "choices": [reason.value for reason in EXPIRY_REASONS],
        "default": ["idle", "aged"],
    },
    "idle_hours": {"type": "int"},
    "max_age_days": {"type": "int"},
    "directories": {"type": "bool", "default": True},
    "directory_idle_days": {"type": "int"},
    "trash_days": {"type": "int", "default": 7},
    "max_size": {"type": "str"},
    "restore": {"type": "list", "elements": "str"},
    "force": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(prune, PruneOptions, OPTIONS)


if __name__ == "__main__":
    main()
