---
argument_specs:
  main:
    short_description: Find one session in a fleet, and export or reset its sandbox
    description: >-
      Searches every host of the play for a session key or a chat id, and prints where that session runs. It can bring
      the session's files to the controller, and let it start afresh. Use it in a play without C(serial).
    options:
      openclaw_session_match:
        description: A session key, or a chat id, which must match whole.
        type: str
        required: true
      openclaw_session_action:
        description: >-
          V(export) brings the session's files to the controller. V(reset) does that, removes its container and
          moves its directory to the trash.
        type: str
        choices: [show, export, reset]
        default: show
      openclaw_session_dir:
        description: The folder on the controller in which each export gets a private folder of its own.
        type: str
        default: ./openclaw-export
      openclaw_sandbox_wait:
        description: How many seconds a reset waits for running work.
        type: int
      openclaw_sandbox_force:
        description: Whether a reset cuts running work off instead of waiting.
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
