---
argument_specs:
  main:
    short_description: Install the engine and the images that sandboxes need
    description: >-
      Installs what is missing from the system's packages, and asks for root only then. Checks that the gateway's user
      reaches the engine. Builds, pulls or loads each configured image that is absent. It takes the settings of the
      profile role into account, and refuses what that role would refuse.
    options:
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
      openclaw_sandbox_packages:
        description: The system's package names for any of C(docker), C(podman) and C(python), where ours do not fit.
        type: dict
        default: {}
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
