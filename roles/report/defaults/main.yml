---
# `make docs` writes this file from meta/argument_specs.yml.

# Where the report goes on the controller.
openclaw_report_dir: ./openclaw-report  # noqa: var-naming[no-role-prefix]

# Whether hosts that are not compliant, or unknown, fail once the report is written.
openclaw_report_fail_on_noncompliance: false  # noqa: var-naming[no-role-prefix]

# The variables below are left unset, so that a play's `module_defaults` and `become_user` hold. Where one shows a
# value, that is the default of the module which it is passed to.

# The profile that the host should have. The default is that of its last rollout.
# openclaw_sandbox_profile:

# More keys for `agents.defaults.sandbox`, such as `scope`, `prune` and `docker`.
# openclaw_sandbox_settings:

# Sandbox settings by agent id.
# openclaw_sandbox_agents:

# Any of `session.scope`, `dmScope` and `reset`.
# openclaw_session_settings:

# Any of `tools.sandbox.tools`, `elevated`, `exec.host`, `codeMode` and `sessions.visibility`.
# openclaw_tool_settings:

# The same, by agent id.
# openclaw_agent_tool_settings:

# Whether the sandbox blocks are to hold only the inventory's keys, the profile's, and a backend that a rollout chose.
# openclaw_sandbox_exclusive: false

# The agents that may differ from the profile.
# openclaw_sandbox_exempt_agents:

# Paths of each agent's workspace that all of its sandboxes see, read-only, under `/shared`.
# openclaw_sandbox_share:

# The agents whose memory all of their senders may be shown.
# openclaw_sandbox_public_memory:

# Whether a rollout keeps the manual changes that loosen nothing, or reverts all manual changes.
# openclaw_sandbox_manual_changes: accept

# Whether OpenClaw proves each host's settings afresh, which takes seconds.
# openclaw_report_prove: false

# The gateway's user, reached with `become`. The default is the play's `become_user`, else the connecting user.
# openclaw_user:

# The gateway service's own variables, such as `OPENCLAW_STATE_DIR` and `DOCKER_HOST`.
# openclaw_environment:

# The `openclaw` program, if it is not where its installers put it.
# openclaw_sandbox_bin:

# OpenClaw's version, where it cannot be read from the installed program.
# openclaw_sandbox_release:

# The container in which the gateway runs, where its mounts do not single it out.
# openclaw_gateway_container:
