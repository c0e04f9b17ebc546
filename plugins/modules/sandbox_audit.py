#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_audit
short_description: Say whether a sandbox profile really holds
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Holds the config, the gateway, the stored chats and the live containers against a profile. It changes nothing, and
    calls the gateway only where the rollout record and the gateway's start do not show what it runs.
  - It does not fail on a host that does not comply. Test RV(compliant) for that.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
  - openclaw_ops.sandbox.gateway.inventory
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  profile:
    description:
      - The profile to hold the host to. The default is that of its last rollout, with that rollout's exempt agents.
      - A host without a rollout is held to the profile with its own C(mode), and is unknown if that is C(off).
    type: str
    choices: [personal, team, production]
  inspect:
    description: Whether to return RV(sandboxes) and RV(directories) too, which saves a report a second call.
    type: bool
    default: false
  prove:
    description:
      - Whether to have OpenClaw try the settings afresh, in a throwaway sandbox. A failure is then an error.
      - Without it, RV(proof) is the one that the last rollout recorded.
    type: bool
    default: false
    version_added: 1.1.0
seealso:
  - module: openclaw_ops.sandbox.sandbox_rollout
  - module: openclaw_ops.sandbox.sandbox_info
"""

EXAMPLES = r"""
- name: Fail unless production holds
  openclaw_ops.sandbox.sandbox_audit:
    profile: production
    exempt_agents: [docs]
  register: audit
  failed_when: audit.compliant is not true

- name: See whether anyone has changed the limits
  openclaw_ops.sandbox.sandbox_audit:
    sandbox:
      docker: {memory: 1g, pidsLimit: 256}
  register: audit

- name: Hold the host to its last rollout, and list its sandboxes too
  openclaw_ops.sandbox.sandbox_audit:
    inspect: true
  register: audit
"""

RETURN = r"""
compliant:
  description: Whether the profile holds. It is null where something is unknown.
  returned: success
  type: bool
  sample: true
findings:
  description: What was found, worst first.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The kind of finding. The ids are stable.
      type: str
      sample: exec-host
    severity:
      description: V(escape), V(error), V(drift), V(unknown) or V(advice).
      type: str
      sample: escape
    agent:
      description: The agent that it is about. It is null for a key that all agents share.
      type: str
      sample: docs
    key:
      description: The key at fault, or null.
      type: str
      sample: tools.exec.host
    message:
      description: What is wrong.
      type: str
      sample: Commands run on the gateway, outside the sandbox.
    fix:
      description: What to do about it.
      type: str
      sample: Remove the key.
    wanted:
      description: The value that the key should have, with secrets hidden.
      returned: for a key that differs
      type: raw
      sample: 256
      version_added: 1.1.0
    actual:
      description: The value that it has.
      returned: for a key that differs
      type: raw
      sample: 512
      version_added: 1.1.0
profile:
  description: The profile that the host was held to, or null.
  returned: success
  type: str
  sample: production
exempt_agents:
  description: The agents that were allowed to differ from it.
  returned: success
  type: list
  elements: str
  sample: [docs]
  version_added: 1.1.0
release:
  description: The version of OpenClaw that runs or, if none does, that is installed.
  returned: success
  type: str
  sample: "2026.9.6"
gateway:
  description: V(running), V(stopped) or V(unknown). It is null if the host cannot be read.
  returned: success
  type: str
  sample: running
  version_added: 1.1.0
last_rollout:
  description: What the rollout record says, or null.
  returned: if the config and the record can be read
  type: dict
  version_added: 1.1.0
  contains:
    time:
      description: When a rollout last had something new to record.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
    profile:
      description: Its profile. It is null once the host's first rollout is undone.
      type: str
      sample: production
    change:
      description: The last change to the config, with its C(run), its C(time) and whether it is C(undone). Or null.
      type: dict
proof:
  description: As in M(openclaw_ops.sandbox.sandbox_rollout). It is null if the host cannot be read.
  returned: success
  type: dict
  version_added: 1.1.0
agents:
  description: As in M(openclaw_ops.sandbox.sandbox_info).
  returned: success
  type: list
  elements: dict
sandboxes:
  description: As in M(openclaw_ops.sandbox.sandbox_info).
  returned: with O(inspect), if the host can be read
  type: list
  elements: dict
directories:
  description: As in M(openclaw_ops.sandbox.sandbox_info).
  returned: with O(inspect), if the host can be read
  type: list
  elements: dict
set_aside:
  description: As in M(openclaw_ops.sandbox.sandbox_info).
  returned: with O(inspect), if the host can be read
  type: list
  elements: dict
  version_added: 1.1.0
disk:
  description: As in M(openclaw_ops.sandbox.sandbox_info).
  returned: with O(inspect), if the host can be read
  type: dict
  version_added: 1.1.0
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._operations.audit import AuditOptions, audit
from ..module_utils._policy.profiles import PROFILES
from ..module_utils._steps.compare import INVENTORY_OPTIONS

OPTIONS: dict[str, dict[str, Any]] = {
    "profile": {"type": "str", "choices": list(PROFILES)},
    **INVENTORY_OPTIONS,
    "inspect": {"type": "bool", "default": False},
    "prove": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(audit, AuditOptions, OPTIONS, read_only=True)


if __name__ == "__main__":
    main()
