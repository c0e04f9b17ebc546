#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_container
short_description: Create or remove sandboxes as OpenClaw would
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Creates containers that OpenClaw adopts, starts stopped ones and replaces drifted ones. Directories always stay.
  - Where it cannot register a container, or the release's config hash is unverified, it leaves the container stopped.
    OpenClaw then starts or replaces it.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
options:
  agents:
    description:
      - Agent ids. Under session scope, V(present) makes the main session's sandbox, and V(absent) removes those of all
        the agent's sessions.
    type: list
    elements: str
  sessions:
    description: Session keys, as OpenClaw stores them.
    type: list
    elements: str
  state:
    description: Whether the sandboxes should exist.
    type: str
    choices: [present, absent]
    default: present
  force:
    description: Whether to replace or remove a sandbox that is paused, runs a command or may be serving a turn.
    type: bool
    default: false
seealso:
  - module: openclaw_ops.sandbox.sandbox_directory
  - module: openclaw_ops.sandbox.sandbox_info
  - module: openclaw_ops.sandbox.sandbox_prune
"""

EXAMPLES = r"""
- name: Have sandboxes ready before the first message
  openclaw_ops.sandbox.sandbox_container:
    agents: [main]
    sessions: ["agent:main:discord:channel:42"]

- name: Remove one session's container
  openclaw_ops.sandbox.sandbox_container:
    sessions: ["agent:main:discord:channel:42"]
    state: absent

- name: Remove all of an agent's containers, even those at work
  openclaw_ops.sandbox.sandbox_container:
    agents: [main]
    state: absent
    force: true
"""

RETURN = r"""
sandboxes:
  description: Each has these, and the fields that M(openclaw_ops.sandbox.sandbox_info) gives a sandbox that exists.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The container's name.
      type: str
      sample: openclaw-sbx-agent-main-f331f052
    action:
      description: V(created), V(replaced), V(started), V(registered), V(stopped), V(removed) or null.
      type: str
      sample: created
    note:
      description: Why it is left stopped, or null.
      returned: with O(state=present)
      type: str
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._operations.provision import ProvisionOptions, provision

OPTIONS: dict[str, dict[str, Any]] = {
    "agents": {"type": "list", "elements": "str"},
    "sessions": {"type": "list", "elements": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "force": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(provision, ProvisionOptions, OPTIONS)


if __name__ == "__main__":
    main()
