# SPDX-License-Identifier: MIT
"""Documentation that the modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  state_dir:
    description: OpenClaw's state directory. The default is E(OPENCLAW_STATE_DIR), else C(~/.openclaw).
    type: str
  config_path:
    description: The config file. The default is E(OPENCLAW_CONFIG_PATH), else C(openclaw.json) in the state directory.
    type: str
  docker_host:
    description:
      - The engine's address, such as C(unix:///run/user/1000/docker.sock).
      - The default is E(DOCKER_HOST), else the user's Docker context. For Podman it is E(CONTAINER_HOST), else the
        user's API socket.
    type: str
  openclaw_bin:
    description: The C(openclaw) program. By default it is looked for on E(PATH) and where its installers put it.
    type: str
  openclaw_version:
    description: The gateway's release, such as C(2026.9.6). By default it is read from the installed program.
    type: str
  gateway_container:
    description: The container in which the gateway runs. By default it is the one that mounts the state directory.
    type: str
    version_added: 1.1.0
  gateway_user:
    description: For a module that runs as root, the user in whose home the state directory lies.
    type: str
    version_added: 1.1.0
  env:
    description:
      - The gateway service's own variables, such as E(OPENCLAW_STATE_DIR), and any that the sandbox settings refer to.
      - Unlike the C(environment) keyword, this keeps the values off command lines and out of logs.
    type: dict
  quiet:
    description:
      - Whether to return warnings in C(notes), and a failure in C(outcome) and C(msg), in place of raising them.
      - C(outcome) is V(refused) if nothing was changed, or else V(failed) or V(unreachable). The playbooks use this
        to say each thing once, in their summary.
    type: bool
    default: false
    version_added: 1.1.0
attributes:
  check_mode:
    description: Can predict its changes without making them.
    support: full
  diff_mode:
    description: Shows what it changes.
    support: full
  action_group:
    description: Takes its defaults from C(group/openclaw_ops.sandbox.sandbox) in C(module_defaults).
    support: full
    membership:
      - openclaw_ops.sandbox.sandbox
notes:
  - Run it as the gateway's user. Run as root against another user's state directory, it acts as that user.
requirements:
  - Linux, with Python 3.9 or later
"""

    ENGINE = r"""
options: {}
requirements:
  - the docker Python package, 5.0.3 or later, wherever the host has sandboxes
"""

    INVENTORY = r"""
options:
  sandbox:
    description: More keys for C(agents.defaults.sandbox). They are merged into the file, and V(null) removes one.
    type: dict
  agents:
    description: Sandbox settings by agent id. An id that the config lacks is an error.
    type: dict
  session:
    description: Any of C(scope), C(dmScope) and C(reset) for the config's C(session) block.
    type: dict
  tools:
    description:
      - Any of C(sandbox.tools), C(elevated), C(exec.host), C(codeMode) and C(sessions.visibility) for the config's
        C(tools) block. They are merged into the file, and V(null) removes one.
    type: dict
    version_added: 1.1.0
  agent_tools:
    description: The same as O(tools), by agent id.
    type: dict
    version_added: 1.1.0
  exclusive:
    description:
      - Whether the sandbox blocks are to hold only the keys given here, the profile's, and a backend that a rollout
        chose.
    type: bool
    default: false
    version_added: 1.1.0
  exempt_agents:
    description: The agents that may differ from the profile.
    type: list
    elements: str
  share:
    description:
      - Paths of each agent's workspace that all of its sandboxes see, read-only, as C(/shared/<path>).
      - An empty list ends all sharing. Without the option, the paths of the last rollout stay.
    type: list
    elements: str
    version_added: 2.0.0
  public_memory:
    description: The agents whose memory all of their senders may be shown.
    type: list
    elements: str
    version_added: 2.0.0
  manual_changes:
    description:
      - What a rollout does with the sandbox, C(tools) and C(session) keys that were changed by hand since the last one.
      - V(accept) keeps those that loosen nothing. V(revert) puts them all back.
    type: str
    choices: [accept, revert]
    default: accept
    version_added: 2.0.0
"""

    PROPOSAL = r"""
options:
  undo:
    description:
      - The id of a run to take back, in place of a profile and its settings. A host whose last change is another
        run's, or is undone already, stays as it is.
    type: str
    version_added: 1.1.0
  escapes:
    description:
      - What to do about settings that defeat the profile.
      - V(refuse) stops before any change. V(keep) goes ahead, and the host is then not compliant.
      - V(remove) puts back what was loosened by hand, and deletes the escapes among the agents' own sandbox keys. It
        still refuses the others.
    type: str
    choices: [refuse, keep, remove]
    default: refuse
  allow_downgrade:
    description: Whether the profile may weaken the host's present C(mode), and O(exclusive) or O(undo) may loosen it.
    type: bool
    default: false
  join_docker_group:
    description:
      - Whether the gateway's user is to be in the C(docker) group. The host role adds it, and the rollout restarts a
        gateway that does not have the group yet.
    type: bool
    default: false
    version_added: 1.1.0
  force:
    description:
      - Whether to cut running work off, and leave earlier turns running, instead of waiting.
      - It also allows a restart of the user's service manager that stops other gateways or containers.
    type: bool
    default: false
  restart_command:
    description:
      - A shell command that restarts the gateway, run as its user. By default it is restarted through its systemd
        unit or its container's engine, or else with C(openclaw gateway restart).
      - It runs only where the gateway would not reload the config or gives no evidence of it, and in a rollback.
    type: str
  images:
    description: How to get the configured images, as in M(openclaw_ops.sandbox.sandbox_image).
    type: list
    elements: dict
    suboptions:
      name:
        description: The image, as the config names it.
        type: str
        required: true
      source:
        description:
          - Where the image comes from. The default is V(load) with a path; V(build) for OpenClaw's default image, or
            with a base or packages; else V(pull).
        type: str
        choices: [build, pull, load]
      base:
        description:
          - The image to build on, with apt, apk or dnf. The default is C(debian:bookworm-slim), or
            C(debian:trixie-slim) for the default image of a release after 2026.9.6.
        type: str
      packages:
        description: What to install besides bash, ca-certificates, curl, git, jq, python3 and ripgrep.
        type: list
        elements: str
      path:
        description: The archive on the host to load, as C(docker save) writes it.
        type: str
      force:
        description: Whether to build, pull or load the image even if it is there. A build then pulls its base too.
        type: bool
        default: false
"""
