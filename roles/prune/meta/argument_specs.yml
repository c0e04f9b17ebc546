---
argument_specs:
  main:
    short_description: Remove expired sandboxes without losing work
    description: >-
      Runs M(openclaw_ops.sandbox.sandbox_prune), registers its result as C(prune_result) and prints a summary. The
      defaults are those of that module.
    options:
      openclaw_prune_containers:
        description: The reasons for which a container goes.
        type: list
        elements: str
        choices: [idle, aged, drifted]
      openclaw_prune_idle_hours:
        description: Replaces every agent's C(prune.idleHours).
        type: int
      openclaw_prune_max_age_days:
        description: Replaces every agent's C(prune.maxAgeDays).
        type: int
      openclaw_prune_directories:
        description: Whether to prune directories and empty the trash.
        type: bool
      openclaw_prune_directory_idle_days:
        description: After how many idle days a directory that holds work goes to the trash.
        type: int
      openclaw_prune_trash_days:
        description: How many days a directory stays in the trash.
        type: int
      openclaw_prune_max_size:
        description: A budget for directories and the trash together, such as V(20G).
        type: str
      openclaw_prune_restore:
        description: Directories to bring back from the trash, instead of pruning.
        type: list
        elements: str
      openclaw_prune_force:
        description: Whether an expired container goes even if it is busy or was just used.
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
