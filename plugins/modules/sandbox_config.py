#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_config
short_description: Edit OpenClaw's sandbox, session and tool settings in place
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Changes the keys given, and keeps every other byte of the config, comments included. With C($include), it edits
    the file that decides the value.
  - It checks the result, and has OpenClaw validate it, before it swaps the file in under OpenClaw's lock.
  - It leaves the gateway and its containers alone. M(openclaw_ops.sandbox.sandbox_rollout) sees to those.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
options:
  sandbox:
    description: Keys of OpenClaw's sandbox block. They are merged into the file, and V(null) removes one.
    type: dict
  session:
    description: Any of C(scope), C(dmScope) and C(reset) for the config's C(session) block.
    type: dict
  tools:
    description:
      - Any of C(sandbox.tools), C(elevated), C(exec.host), C(codeMode) and C(sessions.visibility) for the config's
        C(tools) block. Its other keys stay, even with O(exclusive).
    type: dict
    version_added: 1.1.0
  agent:
    description: The agent whose own blocks O(sandbox) and O(tools) go to. By default they apply to all agents.
    type: str
  exclusive:
    description: Whether a block that is given loses the keys that it does not name.
    type: bool
    default: false
  create:
    description: Whether to create a missing config. A missing one usually means the wrong user.
    type: bool
    default: false
seealso:
  - module: openclaw_ops.sandbox.sandbox_rollout
  - module: openclaw_ops.sandbox.sandbox_audit
"""

EXAMPLES = r"""
- name: Give each session its own sandbox, with limits
  openclaw_ops.sandbox.sandbox_config:
    sandbox:
      mode: all
      scope: session
      docker: {memory: 1g, pidsLimit: 256}
    session:
      reset: {mode: idle, idleMinutes: 10080}

- name: Let one agent follow the default access again
  openclaw_ops.sandbox.sandbox_config:
    agent: docs
    sandbox: {workspaceAccess: null}

- name: Close the way to the host that elevated senders have
  openclaw_ops.sandbox.sandbox_config:
    tools:
      elevated: {enabled: false}
"""

RETURN = r"""
effective:
  description: The whole sandbox block in force, with OpenClaw's defaults filled in and secrets hidden.
  returned: success
  type: dict
  sample: {mode: all, scope: agent, workspaceAccess: none}
session:
  description: The session settings in force.
  returned: success
  type: dict
  sample: {dmScope: per-channel-peer}
backup_file:
  description: A private copy of the changed file as it was, or null.
  returned: success
  type: str
  sample: /home/openclaw/.openclaw/openclaw.json.ansible-20270104T093000.000Z
backup_files:
  description: The backups of all changed files, where includes spread the change over several.
  returned: success
  type: list
  elements: str
  sample: []
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._operations.configure import ConfigOptions, configure

OPTIONS: dict[str, dict[str, Any]] = {
    "sandbox": {"type": "dict"},
    "session": {"type": "dict"},
    "tools": {"type": "dict"},
    "agent": {"type": "str"},
    "exclusive": {"type": "bool", "default": False},
    "create": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(configure, ConfigOptions, OPTIONS)


if __name__ == "__main__":
    main()
