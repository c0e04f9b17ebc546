#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_rollout
short_description: Put a sandbox profile in force
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Checks the host, has OpenClaw prove the new config in a throwaway sandbox, waits for running work, writes the
    config, sees the gateway load it, waits for the turns that began before, replaces drifted containers and audits
    the result. Sandbox directories and workspaces stay.
  - If a gateway that was up is not afterwards, it puts back the keys that it wrote, and fails.
  - The next run completes one that was cut off.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
  - openclaw_ops.sandbox.gateway.inventory
  - openclaw_ops.sandbox.gateway.proposal
options:
  profile:
    description: The profile to put in force. It is required, but for an O(undo).
    type: str
    choices: [personal, team, production]
  run_id:
    description:
      - The id under which a change is recorded, for O(undo). Ids must sort by time.
      - By default, all hosts of one run of C(ansible-playbook) get the same.
    type: str
    version_added: 1.1.0
  carry:
    description:
      - Paths of each agent's workspace to copy into its main session's sandbox directory, before the change goes live.
      - Each path is carried once, and overwrites nothing. It is refused under team and under shared scope.
    type: list
    elements: str
    version_added: 1.1.0
  wait:
    description:
      - How many seconds to wait for work that the rollout would cut off. Then it fails, with nothing changed.
      - It waits as long again for the turns that began before the load. Then it fails, with the config in force.
    type: int
    default: 300
  gateway_timeout:
    description: How many seconds the gateway has to load the config and be healthy.
    type: int
    default: 120
  provision:
    description: Whether to create each agent's sandbox ahead of its first message.
    type: bool
    default: false
  defer:
    description:
      - Whether to change nothing and return RV(deferred) if the engine is out of reach or one of O(images) is due.
      - The profile role uses this to run the host role only where it has work to do.
    type: bool
    default: false
  defer_restart:
    description:
      - Whether to return RV(deferred) and RV(needs_root), and not fail, if only root can restart the gateway.
      - The profile role uses this to ask for root only then.
    type: bool
    default: false
    version_added: 1.1.0
seealso:
  - module: openclaw_ops.sandbox.sandbox_audit
  - module: openclaw_ops.sandbox.sandbox_config
  - module: openclaw_ops.sandbox.sandbox_preflight
"""

EXAMPLES = r"""
- name: Put production in force, except for one agent
  openclaw_ops.sandbox.sandbox_rollout:
    profile: production
    sandbox:
      docker: {memory: 1g}
    exempt_agents: [docs]

- name: Let sandboxed sessions search the web, and give the agent its memory
  openclaw_ops.sandbox.sandbox_rollout:
    profile: production
    tools:
      sandbox: {tools: {alsoAllow: [web_search]}}
    carry: [MEMORY.md, memory]
"""

RETURN = r"""
compliant:
  description: Whether the profile holds. It is null in a preview on a host that lacks its engine or an image.
  returned: success
  type: bool
  sample: true
findings:
  description: As in M(openclaw_ops.sandbox.sandbox_audit).
  returned: success
  type: list
  elements: dict
accepted:
  description: The hand edits that this run accepts, as findings.
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
reverted:
  description: The hand edits that this run reverts, as findings.
  returned: success
  type: list
  elements: dict
  version_added: 2.0.0
undone:
  description: The run that was taken back, or null. Where O(undo) finds nothing to do, the other results are absent.
  returned: success
  type: str
  sample: 2027-01-04T09:30:00.000Z-ae0a8b
  version_added: 1.1.0
replaced:
  description: The drifted containers.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The container's name.
      type: str
      sample: openclaw-sbx-agent-main-f331f052
    agent:
      description: Its agent.
      type: str
      sample: main
    settings:
      description: What differed from the config.
      type: list
      elements: str
      sample: [mounts]
    recently_used:
      description: Whether a turn began in it in the last five minutes.
      type: bool
      sample: false
set_aside:
  description: As in M(openclaw_ops.sandbox.sandbox_info).
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
moved_workspaces:
  description: The sessions that work in another folder from now on. Their files stay in the old one.
  returned: success
  type: list
  elements: dict
  contains:
    agent:
      description: Their agent.
      type: str
      sample: main
    old:
      description: The old folder. Under session scope, that is the root with each session's directory.
      type: str
      sample: /home/openclaw/.openclaw/workspace
    new:
      description: The new one.
      type: str
      sample: /home/openclaw/.openclaw/sandboxes/agent-main-f331f052
    command:
      description: A shell command that copies the files from one sandbox directory to another, or null.
      type: str
      version_added: 1.1.0
carried:
  description: As in M(openclaw_ops.sandbox.sandbox_directory).
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
gateway:
  description: What became of the gateway.
  returned: success
  type: dict
  contains:
    running:
      description: Whether it runs.
      type: bool
      sample: true
    restarted:
      description: Whether this run restarted it.
      type: bool
      sample: false
    confirmed_by:
      description: What showed that it has loaded the config. It is V(start), V(answer), V(log) or null.
      type: str
      sample: answer
also_stopped:
  description: The units that stop with the user's service manager, where the gateway needs a new group.
  returned: success
  type: list
  elements: str
  sample: [backup.service]
  version_added: 1.1.0
proof:
  description: How OpenClaw has tried these settings.
  returned: success
  type: dict
  version_added: 1.1.0
  contains:
    status:
      description: V(proved), V(stale) or V(none).
      type: str
      sample: proved
    time:
      description: When.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
    by:
      description: V(openclaw), or V(model) for a release that lacks the calls.
      type: str
      sample: openclaw
    probes:
      description: >-
        What was seen for each set of C(agents), in C(main_sandboxed), C(channel_sandboxed), C(in_container),
        C(workspace_hidden), C(can_write) and C(has_python).
      type: list
      elements: dict
    unverified:
      description: What could not be tried.
      type: list
      elements: str
      sample: []
lost_tools:
  description: The tools that sessions lose through this run's change, by agent.
  returned: success
  type: dict
  sample: {main: [browser, web_search]}
  version_added: 1.1.0
read_only_workspaces:
  description: The agents whose C(/workspace) is read-only under C(none), as it is from 2026.3.2 to 2026.8.2.
  returned: success
  type: list
  elements: str
  sample: [main]
  version_added: 1.1.0
dropped_env:
  description: The names in C(docker.env) that OpenClaw leaves out for looking like secrets, by agent.
  returned: success
  type: dict
  sample: {main: [API_KEY]}
  version_added: 1.1.0
unverified:
  description: >-
    What the proof could not try. In check mode, that includes C(setupCommand) and whatever needs an engine or an image
    that is not there yet.
  returned: success
  type: list
  elements: str
  sample: [A preview does not run setupCommand.]
chosen_backend:
  description: V(podman) if this run chooses it for a host that names no backend and has no right to Docker, or null.
  returned: success
  type: str
  sample: podman
  version_added: 1.1.0
sandboxes:
  description: As in M(openclaw_ops.sandbox.sandbox_container).
  returned: with O(provision)
  type: list
  elements: dict
deferred:
  description: Whether the host must be prepared first, or root is needed. If so, the rollout's own results are absent.
  returned: success
  type: bool
  sample: false
needs_root:
  description: Whether the rollout was deferred because only root can restart the gateway.
  returned: success
  type: bool
  sample: false
  version_added: 1.1.0
user:
  description: The gateway's user, for O(gateway_user).
  returned: with RV(needs_root)
  type: str
  sample: openclaw
  version_added: 1.1.0
rolled_back:
  description: That the previous config was restored.
  returned: after a rollback
  type: bool
  sample: true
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
from ..module_utils._operations.rollout import RolloutOptions, rollout
from ..module_utils._steps.propose import PROFILE_OPTIONS

OPTIONS: dict[str, dict[str, Any]] = {
    **PROFILE_OPTIONS,
    "run_id": {"type": "str"},
    "carry": {"type": "list", "elements": "str"},
    "wait": {"type": "int", "default": 300},
    "gateway_timeout": {"type": "int", "default": 120},
    "provision": {"type": "bool", "default": False},
    "defer": {"type": "bool", "default": False},
    "defer_restart": {"type": "bool", "default": False},
}


def main() -> None:
    run_module(rollout, RolloutOptions, OPTIONS)


if __name__ == "__main__":
    main()
