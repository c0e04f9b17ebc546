---
# `make docs` writes this file from meta/argument_specs.yml.

# The variables below are left unset, so that a play's `module_defaults` and `become_user` hold. Where one shows a
# value, that is the default of the module which it is passed to.

# The reasons for which a container goes.
# openclaw_prune_containers: [idle, aged]

# Replaces every agent's `prune.idleHours`.
# openclaw_prune_idle_hours:

# Replaces every agent's `prune.maxAgeDays`.
# openclaw_prune_max_age_days:

# Whether to prune directories and empty the trash.
# openclaw_prune_directories: true

# After how many idle days a directory that holds work goes to the trash.
# openclaw_prune_directory_idle_days:

# How many days a directory stays in the trash.
# openclaw_prune_trash_days: 7

# A budget for directories and the trash together, such as `20G`.
# openclaw_prune_max_size:

# Directories to bring back from the trash, instead of pruning.
# openclaw_prune_restore:

# Whether an expired container goes even if it is busy or was just used.
# openclaw_prune_force: false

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
