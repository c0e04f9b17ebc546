#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_directory
short_description: Make, export or trash sandbox directories
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Works on the directories in which sandboxed sessions keep their files. It keeps OpenClaw's records of them in
    step, so that the session's next turn works.
  - It follows no link that an agent made, and reads nothing outside the directory.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
options:
  agents:
    description:
      - Agent ids. Under session scope, V(present) makes the main session's directory, and the other states take those
        of all the agent's known sessions.
    type: list
    elements: str
  sessions:
    description: Session keys, as the C(sandbox_key) of M(openclaw_ops.sandbox.sandbox_info) gives them.
    type: list
    elements: str
  state:
    description:
      - V(present) makes each directory ahead of its first turn. V(exported) packs them into O(dest).
      - V(absent) removes their containers, and moves them to the trash. It refuses a session whose sandbox also
        serves others.
      - The last two take the directories under earlier names too.
    type: str
    choices: [present, exported, absent]
    default: present
  carry:
    description:
      - With V(present), paths of the agent's workspace to copy into its main session's directory.
      - Each path is carried once, and overwrites nothing.
    type: list
    elements: str
  dest:
    description:
      - The archive to write on the host, readable by its owner alone. It has gzip unless its name ends in C(.tar).
      - V(absent) writes it before it removes anything.
    type: path
  wait:
    description: How many seconds V(absent) waits for running work. Then it fails, with nothing changed.
    type: int
    default: 300
  force:
    description: Whether V(absent) cuts running work off instead of waiting.
    type: bool
    default: false
seealso:
  - module: openclaw_ops.sandbox.sandbox_container
  - module: openclaw_ops.sandbox.sandbox_info
  - module: openclaw_ops.sandbox.sandbox_prune
"""

EXAMPLES = r"""
- name: Give an agent its memory before its first sandboxed turn
  openclaw_ops.sandbox.sandbox_directory:
    agents: [main]
    carry: [MEMORY.md, memory]

- name: Pack its files
  openclaw_ops.sandbox.sandbox_directory:
    agents: [main]
    state: exported
    dest: ~/main-files.tar.gz

- name: Let it start afresh, and keep a copy
  openclaw_ops.sandbox.sandbox_directory:
    agents: [main]
    state: absent
    dest: ~/main-before-reset.tar.gz
"""

RETURN = r"""
directories:
  description: The directories that were made or found, exported or trashed.
  returned: success
  type: list
  elements: str
  sample: [/home/openclaw/.openclaw/sandboxes/agent-main-f331f052]
carried:
  description: What this run carried.
  returned: with O(state=present)
  type: list
  elements: dict
  contains:
    agent:
      description: The agent whose workspace they come from.
      type: str
      sample: main
    directory:
      description: The sandbox directory.
      type: str
      sample: /home/openclaw/.openclaw/sandboxes/agent-main-f331f052
    paths:
      description: The paths that were due.
      type: list
      elements: str
      sample: [MEMORY.md, memory]
    files:
      description: How many files were copied. It is null in check mode.
      type: int
      sample: 12
containers:
  description: The containers that were removed.
  returned: with O(state=absent)
  type: list
  elements: str
  sample: [openclaw-sbx-agent-main-f331f052]
dest:
  description: The archive.
  returned: when there was something to export
  type: str
  sample: /home/openclaw/main-files.tar.gz
files:
  description: How many files and links it holds.
  returned: when there was something to export
  type: int
  sample: 41
left_out:
  description: The first 20 files that could not be packed, each with the reason.
  returned: when there was something to export
  type: list
  elements: str
  sample: ["agent-main-f331f052/pipe: it is a socket, a pipe or a device"]
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._operations.directory import DirectoryOptions, directory

OPTIONS: dict[str, dict[str, Any]] = {
    "agents": {"type": "list", "elements": "str"},
    "sessions": {"type": "list", "elements": "str"},
    "state": {"type": "str", "choices": ["present", "exported", "absent"], "default": "present"},
    "carry": {"type": "list", "elements": "str"},
    "dest": {"type": "path"},
    "wait": {"type": "int", "default": 300},
    "force": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(directory, DirectoryOptions, OPTIONS)


if __name__ == "__main__":
    main()
