#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_info
short_description: Inspect a gateway's sandboxes, directories and sessions
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Joins the engine, OpenClaw's registry and the sandbox directories. It changes nothing.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  sessions:
    description:
      - Session keys to explain, such as C(agent:main:telegram:direct:1000001).
      - Anything else is a chat id. It gives each session that has the whole id in its key, among the stored chats,
        the registry's rows and the containers' labels.
    type: list
    elements: str
  sizes:
    description: Whether to measure the directories.
    type: bool
    default: true
seealso:
  - module: openclaw_ops.sandbox.sandbox_audit
  - module: openclaw_ops.sandbox.sandbox_container
  - module: openclaw_ops.sandbox.sandbox_directory
"""

EXAMPLES = r"""
- name: List the sandboxes, and ask where a chat would run
  openclaw_ops.sandbox.sandbox_info:
    sessions: ["agent:main:telegram:direct:1000001"]
  register: gateway

- name: Find every session of one sender
  openclaw_ops.sandbox.sandbox_info:
    sessions: ["1000001"]
  register: sender

- name: List the containers quickly, without measuring any directory
  openclaw_ops.sandbox.sandbox_info:
    sizes: false
  register: gateway
"""

RETURN = r"""
release:
  description: OpenClaw's version.
  returned: success
  type: str
  sample: "2026.9.6"
config_path:
  description: The config that was read.
  returned: success
  type: str
  sample: /home/openclaw/.openclaw/openclaw.json
state_dir:
  description: The state directory that was read.
  returned: success
  type: str
  sample: /home/openclaw/.openclaw
registry:
  description: OpenClaw's list of its containers.
  returned: success
  type: dict
  contains:
    format:
      description: V(json), V(shards) or V(sqlite).
      type: str
      sample: sqlite
    stale_files:
      description: The files of earlier formats that lie beside it.
      type: list
      elements: str
      sample: []
gateway_container:
  description: The container in which the gateway itself runs, or null.
  returned: success
  type: str
  sample: openclaw-gateway
agents:
  description: The configured agents.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: The agent's id.
      type: str
      sample: main
    mode:
      description: Its effective C(mode).
      type: str
      sample: all
    scope:
      description: Its effective C(scope).
      type: str
      sample: agent
    workspace_access:
      description: Its effective C(workspaceAccess).
      type: str
      sample: none
    backend:
      description: Its effective C(backend).
      type: str
      sample: docker
    workspace:
      description: Its workspace on the host.
      type: str
      sample: /home/openclaw/.openclaw/workspace
    audience:
      description: Who can send it messages, which is V(owner), V(several) or V(public).
      type: str
      sample: owner
      version_added: 2.0.0
    limits:
      description: Its C(memory), C(cpus) and C(pidsLimit). A limit that is unset, zero or not enforced is null.
      type: dict
      sample: {memory: 2g, cpus: null, pidsLimit: 512}
      version_added: 2.0.0
    settings:
      description: Its whole sandbox block, with secrets hidden.
      type: dict
    containers:
      description: How many containers it has. It is null if the engine cannot be read.
      type: int
      sample: 1
    drifted:
      description: How many of them differ from the config.
      type: int
      sample: 0
sandboxes:
  description: This gateway's containers, joined with its registry.
  returned: success
  type: list
  elements: dict
  contains:
    name:
      description: The container's name.
      type: str
      sample: openclaw-sbx-agent-main-f331f052
    id:
      description: Its id, or null.
      type: str
    kind:
      description: V(container) or V(browser).
      type: str
      sample: container
    backend:
      description: Its backend.
      type: str
      sample: docker
    scope:
      description: V(agent), V(session), V(shared) or V(isolated).
      type: str
      sample: agent
    scope_key:
      description: The key from which OpenClaw makes its name.
      type: str
      sample: "agent:main"
    agent:
      description: Its agent. It is null under shared scope.
      type: str
      sample: main
    session:
      description: Its session, under session scope.
      type: str
      sample: "agent:main:telegram:direct:1000001"
    serves:
      description: The same in words.
      type: str
      sample: every sandboxed session of agent main
    state:
      description: V(running), V(paused), V(stopped), V(missing) or V(unmanaged).
      type: str
      sample: running
    running:
      description: Whether it runs.
      type: bool
      sample: true
    busy:
      description: Whether a command runs in it.
      type: bool
      sample: false
    commands:
      description: The names of those commands' programs.
      type: list
      elements: str
      sample: [make]
    registered:
      description: Whether OpenClaw's registry has it.
      type: bool
      sample: true
    created:
      description: When it was made.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
    last_used:
      description: When its last turn began.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
    expires:
      description: When a prune may take it, or null.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
    age_seconds:
      description: The time since it was made.
      type: int
      sample: 7200
    idle_seconds:
      description: The time since its last use.
      type: int
      sample: 600
    directory:
      description: Its sandbox directory. It is null where it works in the workspace.
      type: str
      sample: /home/openclaw/.openclaw/sandboxes/agent-main-f331f052
    size_bytes:
      description: That directory's size, or null.
      type: int
      sample: 175923
    drift:
      description: Each C(setting) that differs from the config, with its C(wanted) and its C(actual) value.
      type: list
      elements: dict
      sample: [{setting: network, wanted: none, actual: bridge}]
    leftover:
      description: >-
        Null, V(no-record), V(no-container), V(earlier-scope), V(earlier-naming), V(agent-removed), V(not-sandboxed),
        V(browser-disabled) or V(unfinished).
      type: str
      sample: earlier-scope
directories:
  description: The sandbox directories.
  returned: success
  type: list
  elements: dict
  contains:
    path:
      description: Where it lies.
      type: str
      sample: /home/openclaw/.openclaw/sandboxes/agent-main-f331f052
    sandbox:
      description: The container that it belongs to, or null.
      type: str
      sample: openclaw-sbx-agent-main-f331f052
    key:
      description: Its session's key, or C(agent:) and its agent's id. It is null if that is not on record.
      type: str
      sample: "agent:main"
      version_added: 1.1.0
    size_bytes:
      description: Its files' size. It is null if a part cannot be read.
      type: int
      sample: 175923
    at_least_bytes:
      description: The size of what can be read.
      type: int
      sample: 175923
      version_added: 1.1.0
    last_used:
      description: Its last use or change.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
    problem:
      description: Why a part cannot be read, or null.
      type: str
      sample: "cache: Permission denied"
disk:
  description: The directories and the trash together. Workspaces are left out. It is null without O(sizes).
  returned: success
  type: dict
  version_added: 1.1.0
  contains:
    at_least_bytes:
      description: The size of what can be read.
      type: int
      sample: 175923
    trash_bytes:
      description: The trash's part of that.
      type: int
      sample: 0
    problems:
      description: The first ten places that cannot be read.
      type: list
      elements: str
      sample: []
set_aside:
  description: The stopped containers that are kept for the files in them.
  returned: success
  type: list
  elements: dict
  version_added: 1.1.0
  contains:
    name:
      description: The container's name now.
      type: str
      sample: openclaw-sbx-agent-main-f331f052.kept-1799055000000-3dde5399
    former_name:
      description: Its name as a sandbox.
      type: str
      sample: openclaw-sbx-agent-main-f331f052
    backend:
      description: Its engine.
      type: str
      sample: docker
    key:
      description: Its session's key, or C(agent:) and its agent's id.
      type: str
      sample: "agent:main"
    trashed:
      description: Whether its days in the trash have begun.
      type: bool
      sample: false
    since:
      description: When it was last used, or trashed.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
    recover:
      description: Shell commands that write its files into archives.
      type: list
      elements: str
sessions:
  description: An entry for each key in O(sessions), and for each session that a chat id matches.
  returned: success
  type: list
  elements: dict
  contains:
    match:
      description: What was asked for.
      type: str
      sample: "1000001"
      version_added: 1.1.0
    key:
      description: The session's key.
      type: str
      sample: "agent:main:telegram:direct:1000001"
    known:
      description: Whether the host has a stored chat, a record, a container or a directory for it.
      type: bool
      sample: true
      version_added: 1.1.0
    agent:
      description: Its agent.
      type: str
      sample: main
    sandboxed:
      description: Whether its commands run in a sandbox. It is null for a chat id that matches nothing.
      type: bool
      sample: true
    reason:
      description: Why.
      type: str
      sample: agents.defaults.sandbox.mode is all
    certain:
      description: Whether all that bears on the answer is known.
      type: bool
      sample: true
    sandbox_key:
      description: The key by which it gets its sandbox. That of a direct message may differ from its own.
      type: str
      sample: "agent:main:telegram:direct:1000001"
      version_added: 1.1.0
    scope_key:
      description: The key from which OpenClaw makes the sandbox's name.
      type: str
      sample: "agent:main"
    container:
      description: The sandbox's name, whether or not it exists now.
      type: str
      sample: openclaw-sbx-agent-main-f331f052
    state:
      description: That container's state.
      type: str
      sample: running
      version_added: 1.1.0
    directory:
      description: The sandbox's directory.
      type: str
      sample: /home/openclaw/.openclaw/sandboxes/agent-main-f331f052
    has_files:
      description: Whether it has a directory, under this name or an earlier one.
      type: bool
      sample: true
      version_added: 1.1.0
    size_bytes:
      description: The directory's size.
      type: int
      sample: 175923
      version_added: 1.1.0
    last_used:
      description: The sandbox's last use.
      type: str
      sample: "2027-01-04T09:30:00.000Z"
      version_added: 1.1.0
    also_serves:
      description: The first 100 other sessions that share the sandbox.
      type: list
      elements: str
      sample: ["agent:main:main"]
      version_added: 1.1.0
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._operations.info import InfoOptions, info

OPTIONS: dict[str, dict[str, Any]] = {
    "sessions": {"type": "list", "elements": "str"},
    "sizes": {"type": "bool", "default": True},
}


def main() -> None:
    run_module(info, InfoOptions, OPTIONS, read_only=True)


if __name__ == "__main__":
    main()
