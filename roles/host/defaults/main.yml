---
# `make docs` writes this file from meta/argument_specs.yml.

# The system's package names for any of `docker`, `podman` and `python`, where ours do not fit.
openclaw_sandbox_packages: {}  # noqa: var-naming[no-role-prefix]

# The variables below are left unset, so that a play's `module_defaults` and `become_user` hold. Where one shows a
# value, that is the default of the module which it is passed to.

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
