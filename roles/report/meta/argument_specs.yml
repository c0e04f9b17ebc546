---
argument_specs:
  main:
    short_description: Write a report on the fleet's sandboxes
    description: >-
      Audits and inspects every host of the play, and holds it to the settings that the profile role takes. Writes
      C(report.html), C(report.json) and C(report.prom) on the controller, in check mode too. It changes no host.
    options:
      openclaw_sandbox_profile:
        description: The profile that the host should have. The default is that of its last rollout.
        type: str
        choices: [personal, team, production]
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
      openclaw_report_prove:
        description: Whether OpenClaw proves each host's settings afresh, which takes seconds.
        type: bool
      openclaw_report_dir:
        description: Where the report goes on the controller.
        type: str
        default: ./openclaw-report
      openclaw_report_fail_on_noncompliance:
        description: >-
          Whether hosts that are not compliant, or unknown, fail once the report is written.
        type: bool
        default: false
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
