---
# `make docs` writes this file from meta/argument_specs.yml.

# `export` brings the session's files to the controller. `reset` does that, removes its container and moves its
# directory to the trash.
openclaw_session_action: show  # noqa: var-naming[no-role-prefix]

# The folder on the controller in which each export gets a private folder of its own.
openclaw_session_dir: ./openclaw-export  # noqa: var-naming[no-role-prefix]

# The variables below are left unset, so that a play's `module_defaults` and `become_user` hold. Where one shows a
# value, that is the default of the module which it is passed to.

# A session key, or a chat id, which must match whole.
# openclaw_session_match:

# How many seconds a reset waits for running work.
# openclaw_sandbox_wait: 300

# Whether a reset cuts running work off instead of waiting.
# openclaw_sandbox_force: false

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
