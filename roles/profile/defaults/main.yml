---
# `make docs` writes this file from meta/argument_specs.yml.

# The variables below are left unset, so that a play's `module_defaults` and `become_user` hold. Where one shows a
# value, that is the default of the module which it is passed to.

# The profile. The playbooks of the same names set it.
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

# What to do about settings that defeat the profile.
# openclaw_sandbox_escapes: refuse

# The agents that may differ from the profile.
# openclaw_sandbox_exempt_agents:

# Paths of each agent's workspace that all of its sandboxes see, read-only, under `/shared`.
# openclaw_sandbox_share:

# The agents whose memory all of their senders may be shown.
# openclaw_sandbox_public_memory:

# Whether a rollout keeps the manual changes that loosen nothing, or reverts all manual changes.
# openclaw_sandbox_manual_changes: accept

# Whether a weaker profile, exclusive settings or an undo may loosen a host.
# openclaw_sandbox_allow_downgrade: false

# Paths of each agent's workspace to copy into its sandbox directory, once.
# openclaw_sandbox_carry:

# How many seconds to wait for running work.
# openclaw_sandbox_wait: 300

# Whether to cut running work off instead of waiting.
# openclaw_sandbox_force: false

# A shell command that restarts the gateway, run as its user.
# openclaw_sandbox_restart_command:

# How many seconds the gateway has to load the config and be healthy.
# openclaw_sandbox_gateway_timeout: 120

# Whether to create each agent's sandbox ahead of its first message.
# openclaw_sandbox_provision: false

# How to get the configured images. Each entry has a `name`, and any of `source`, `base`, `packages`, `path` and
# `force`, as in `sandbox_image`.
# openclaw_sandbox_images:

# Whether to add the gateway's user to the `docker` group if it cannot reach Docker. That makes it as powerful as
# root. The profile role then restarts a running gateway.
# openclaw_sandbox_join_docker_group: false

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
