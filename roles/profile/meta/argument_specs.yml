---
argument_specs:
  main:
    short_description: Put a sandbox profile in force
    description: >-
      Runs the host role if needed, and then M(openclaw_ops.sandbox.sandbox_rollout), with its result in
      C(profile_result).
    options:
      openclaw_sandbox_profile:
        description: The profile. The playbooks of the same names set it.
        type: str
        choices: [personal, team, production]
        required: true
      openclaw_sandbox_settings:
        description: More keys for C(agents.defaults.sandbox), such as C(scope), C(prune) and C(docker).
        type: dict
      openclaw_sandbox_agents:
        description: Sandbox settings by agent id.
        type: dict
      openclaw_session_settings:
        description: Any of C(session.scope), C(dmScope) and C(reset).
        type: dict
      openclaw_tool_settings:
        description: Any of C(tools.sandbox.tools), C(elevated), C(exec.host), C(codeMode) and C(sessions.visibility).
        type: dict
      openclaw_agent_tool_settings:
        description: The same, by agent id.
        type: dict
      openclaw_sandbox_exclusive:
        description: >-
          Whether the sandbox blocks are to hold only the inventory's keys, the profile's, and a backend that a rollout
          chose.
        type: bool
      openclaw_sandbox_escapes:
        description: What to do about settings that defeat the profile.
        type: str
        choices: [refuse, keep, remove]
      openclaw_sandbox_exempt_agents:
        description: The agents that may differ from the profile.
        type: list
        elements: str
      openclaw_sandbox_share:
        description: Paths of each agent's workspace that all of its sandboxes see, read-only, under C(/shared).
        type: list
        elements: str
      openclaw_sandbox_public_memory:
        description: The agents whose memory all of their senders may be shown.
        type: list
        elements: str
      openclaw_sandbox_manual_changes:
        description: Whether a rollout keeps the manual changes that loosen nothing, or reverts all manual changes.
        type: str
        choices: [accept, revert]
      openclaw_sandbox_allow_downgrade:
        description: Whether a weaker profile, exclusive settings or an undo may loosen a host.
        type: bool
      openclaw_sandbox_carry:
        description: Paths of each agent's workspace to copy into its sandbox directory, once.
        type: list
        elements: str
      openclaw_sandbox_wait:
        description: How many seconds to wait for running work.
        type: int
      openclaw_sandbox_force:
        description: Whether to cut running work off instead of waiting.
        type: bool
      openclaw_sandbox_restart_command:
        description: A shell command that restarts the gateway, run as its user.
        type: str
      openclaw_sandbox_gateway_timeout:
        description: How many seconds the gateway has to load the config and be healthy.
        type: int
      openclaw_sandbox_provision:
        description: Whether to create each agent's sandbox ahead of its first message.
        type: bool
      openclaw_sandbox_images:
        description: >-
          How to get the configured images. Each entry has a C(name), and any of C(source), C(base), C(packages),
          C(path) and C(force), as in M(openclaw_ops.sandbox.sandbox_image).
        type: list
        elements: dict
      openclaw_sandbox_join_docker_group:
        description: >-
          Whether to add the gateway's user to the C(docker) group if it cannot reach Docker. That makes it as
          powerful as root. The profile role then restarts a running gateway.
        type: bool
      openclaw_user:
        description: The gateway's user, reached with C(become). The default is the play's C(become_user), else the
          connecting user.
        type: str
      openclaw_environment:
        description: The gateway service's own variables, such as E(OPENCLAW_STATE_DIR) and E(DOCKER_HOST).
        type: dict
      openclaw_sandbox_bin:
        description: The C(openclaw) program, if it is not where its installers put it.
        type: str
      openclaw_sandbox_release:
        description: OpenClaw's version, where it cannot be read from the installed program.
        type: str
      openclaw_gateway_container:
        description: The container in which the gateway runs, where its mounts do not single it out.
        type: str
