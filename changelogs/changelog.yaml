---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: 'The first release: the ``personal``, ``team``, ``production``, ``rollout``, ``prune``
        and ``report`` playbooks, with their roles and modules. The trash, the pending marker and ``report.json``
        are in format 1.'
    release_date: '2027-01-02'
  1.1.0:
    changes:
      release_summary: OpenClaw itself proves each config, hosts are held to the inventory, a rollout
        can be undone, and no default prune loses an agent's file. Each breaking change gives what 1.0
        let pass, what happens now, and the upgrade step.
      breaking_changes:
        - 'A gateway that could not be found, or anything unreadable with ``escapes: keep`` - the rollout
          refuses, and the audit says unknown. Set what the message names.'
        - 'A running gateway with no evidence of its config; ``confirmed_by: delay`` - the rollout restarts
          it. Set ``openclaw_sandbox_restart_command`` where no systemd unit runs it, or log at level
          ``info``.'
        - Turns that began before the load - the rollout waits for them, and fails if the gateway cannot
          be asked. Raise ``openclaw_sandbox_wait``, or set ``openclaw_sandbox_force``.
        - Removing a running container without asking the gateway - it stays during a turn, or if the
          gateway is unknown. Set ``force`` to remove it all the same.
        - A paused sandbox - its ``state`` is ``paused``, and the host is not compliant. Unpause or remove
          it.
        - Arguments in ``commands`` - it holds the programs' names alone. Match on the name.
        - Any number of config backups - the oldest and the newest five stay. Copy away those that you
          want to keep.
        - A host that is not Linux - every module refuses it. Leave it out of the inventory.
        - Settings with which turns fail, such as a misspelt backend, a user who cannot write or a failing
          ``setupCommand`` - the proof fails, on an unchanged host too. Correct the settings that it names.
        - Code Mode with no executor, on 2026.9.6 - ``team`` and ``production`` set ``quickjs``. An explicit
          ``node`` is an escape. Run the playbook. To keep ``node``, exempt the agent.
        - A CLI backend behind an alias, a channel, a hook, a chat, a job or an auth profile - it is the
          escape ``host-runtime``. Name another model, or exempt the agent.
        - Session tools that reach the host, stored jobs that run there, and shared scope across unlike
          agents - each is an escape. Add the inventory lines that the refusal gives.
        - A bind of credentials, or a writable one over what the host runs - it is the escape ``exposing-mount``.
          Bind another folder, or add ``:ro``.
        - 'A browser with ``network: none``; ``personal`` with ``tools.exec.host: sandbox`` - the rollout
          refuses. Set the key to ``null``.'
        - A browser container that differs from the config, or is switched off - it is drift. Run the
          playbook.
        - '``gateway.mode: remote`` - the host is unknown, and the rollout refuses. Put the gateway''s
          own host in the inventory.'
        - A ``become_user`` or ``module_defaults`` in the play, which the roles overrode - they hold where
          the roles' variables are unset. Set ``openclaw_user`` to keep the connecting user.
        - 'Rootless Docker, where the sandbox could not write its directory - the proof fails. Set ``docker.user:
          "0:0"``.'
        - A system whose package names were guessed - the host role stops, with nothing installed. Set
          ``openclaw_sandbox_packages``.
        - A gateway that lacks its user's new group, as ``engine-unavailable`` - the finding is ``stale-groups``.
          Filter on both.
        - A gateway in a container, whose directories a prune kept as ``gateway-in-container`` - they
          are pruned like any other's. Preview the first prune.
        - An archive whose image had changed - it is loaded again. Drop ``path`` to keep the present image.
        - A module run as root, which lent the engine's group to a user without it - it has that user's
          rights alone, unless the gateway is in a container. Give the user a right to the engine.
        - An unquoted number for ``docker.user`` or in ``docker.env`` - it is refused, since YAML makes
          2013 of ``33:33`` and 18 of ``0022``. Put the value in quotes.
        - A variable that is a near miss of one of ours, or an exempt agent that is a near miss of one
          on the host - the host is refused. Correct the name, or rename a variable of your own.
        - A part of ``openclaw_hosts`` that matches no host - the playbook fails. Correct the pattern.
        - A profile's playbook on a host whose inventory names a stronger profile - the host is refused.
          Run ``rollout.yml``, or set ``openclaw_sandbox_allow_downgrade``.
        - '``-e openclaw_sandbox_profile`` with another profile''s playbook - the host is refused. Run
          ``rollout.yml``.'
        - 'A host with ``mode: off``, no profile and no rollout record - it is unknown, where it was compliant
          with ``personal``. Set ``openclaw_sandbox_profile``, or run ``personal.yml`` once.'
        - 'Settings that differ from the inventory, or that were changed by hand since the last rollout
          - the report shows drift, and a change that loosens the host stops the rollout. Name the key
          in the inventory, or set ``openclaw_sandbox_escapes: remove``.'
        - A sandbox directory in use that holds an older release's ``openclaw-workspace-state.json`` -
          the rollout refuses. Run the command that it gives.
        - Warnings and refusals in the playbooks' output - they stand once, in the closing summary. Read
          that, or use the role, whose task fails with the whole message.
        - '``report.yml`` with ``--limit`` - where the folder has the fleet''s report, it writes ``report-partial.html``
          and ``report-partial.json``. Read those, or set another ``openclaw_report_dir``.'
        - '``disk_bytes`` in ``report.json`` - it includes the trash, and is null where a part cannot
          be read. Read ``disk.at_least_bytes`` for a number.'
        - The ``message`` of the findings ``unreadable`` and ``engine-unavailable`` - it holds the cause
          alone. Read the rest in ``fix``.
        - A text in the ``sessions`` of ``sandbox_info`` that is not a whole key - it is a chat id, and
          gives each session that it matches. Write keys in full, as ``agent:<id>:<session>``.
        - A container that holds files of its own - it is stopped and set aside, where it was removed.
          Set ``openclaw_prune_directory_idle_days`` or ``openclaw_prune_max_size`` to let such containers
          go.
        - The filters ``fleet_report`` and ``report_page`` - they are gone. Use the ``report`` role.
      minor_changes:
        - The proof, with the results ``proof``, ``lost_tools``, ``read_only_workspaces`` and ``dropped_env``,
          and ``openclaw_report_prove``.
        - '``openclaw_tool_settings`` and ``openclaw_agent_tool_settings``.'
        - The audit covers the sandbox checks of ``openclaw security audit``.
        - A gateway in a container is a full member, with ``openclaw_gateway_container``.
        - A user without a right to Docker gets rootless Podman. ``openclaw_sandbox_join_docker_group``
          restarts the gateway.
        - A gateway is restarted through its systemd unit, user or system.
        - The config hash is verified for every stable release from 2026.7.1 on.
        - The default image's uid 1000 has a name and a home, so the next rollout rebuilds that image
          and replaces its sandboxes.
        - The audit and the report take the rollout's settings, and find hand edits. ``openclaw_sandbox_exclusive``
          removes the keys that the inventory does not name.
        - '``undo.yml`` takes back the last run that changed a config.'
        - Every playbook ends with one summary for the fleet.
        - The report groups findings across the fleet, filters, sorts and prints, and comes with ``report.prom``.
        - '``openclaw_sandbox_carry`` copies paths of the workspace into the sandbox directory. Every
          move between folders is named, and the audit finds work that is left behind.'
        - '``session.yml`` finds a session in a fleet, and exports or resets its sandbox.'
        - '``openclaw_prune_max_size`` is a budget for directories and the trash. A prune also removes
          the images that the collection has built and replaced.'
        - '``examples/molecule`` is a scenario with which to test an inventory in CI.'
        - The rollout record is in format 2, and so is the pending marker. Format 1 of each still opens.
      bugfixes:
        - A prune judges a file by its content. It took whatever lay under ``skills/`` or in ``.git/config``
          for OpenClaw's.
        - A rollback puts back only the keys that its own run wrote. TLS, or a channel that is down, causes
          none.
        - The release that runs decides, where another has been installed over it.
        - A provider is a CLI backend only if the release says so, and a model that no agent can reach
          is no escape.
        - 'Tool policies are read as OpenClaw reads them: with groups, globs, any letter case and the
          empty list.'
        - On Docker before 23, containers stop one at a time, which keeps a prune from deadlocking it.
          A deadlocked Docker is ``engine-unavailable``.
        - An image's ``ENTRYPOINT`` no longer makes a sandbox busy.
        - The next run removes the trial containers and tags of a killed one, and a dead owner's lock
          that is dated in the future.
        - A failing credential helper and a cut stream are named as the cause. Loading an image may be
          silent for 30 minutes.
        - A JSON session store is read entry by entry, in little memory.
        - OpenClaw's local-only images are never pulled, and ``force`` refreshes a build's base.
        - On Podman, provisioned containers equal OpenClaw's own and get no proxy variables. Weakened
          capabilities, ``tmpfs`` and ``ulimits`` are drift.
        - A stray file in a sandbox root, a root that is a mount point, or a full disk no longer stops
          a prune.
        - 'A prune with ``containers: []`` touches no container or record, and a removed container''s
          anonymous volumes go with it.'
        - '``sandbox_info`` knows that without ``dmScope`` a direct message gets a sandbox by its sender.'
        - A missing ``openclaw_user``, an undefined variable and a Python that crashes are named as the
          cause.
    modules:
      - description: Make, export or trash sandbox directories.
        name: sandbox_directory
        namespace: ''
    release_date: '2027-01-04'
  2.0.0:
    changes:
      release_summary: The collection runs on Python 3.15 and ansible-core 2.22, and ``production`` keeps untrusted
        senders apart by default.
      breaking_changes:
        - Where senders are untrusted, ``team`` and ``production`` set ``scope`` and ``session.dmScope`` to keep them
          apart, and each sender starts a new conversation. If their shared directory holds work, the rollout stops.
          Add one of the two inventory lines that it gives.
        - State that untrusted senders share is the escape ``senders-share-state``. Remove the key, or name it in the
          inventory to accept it.
        - Memory that untrusted senders can read is the escape ``memory-exposed``. Bind them to an agent with its own
          workspace, or name the agent in ``openclaw_sandbox_public_memory``.
        - The finding ``host-tools`` covers every tool that is not known to be safe, and is an escape where senders are
          untrusted. Take those tools out of the sandbox's policy, or exempt the agent.
        - The ``team`` and ``production`` profiles limit a sandbox's memory and processes, so the next rollout replaces
          containers that have no limits. Set ``docker.memory`` and ``docker.pidsLimit`` to other values, or to ``null``.
        - The findings ``profile-not-set`` and ``setting-drift`` are escapes where the key was loosened by hand. Filter on
          the id if an alert expects drift.
        - The ``command`` in ``moved_workspaces`` is null where the files would go into a workspace. Review the
          directory, and copy what you need.
        - The session role refuses an export or a reset on several hosts under the ``free`` strategy. Use the ``linear``
          strategy in that play.
        - A restore of a directory with several entries in the trash fails and lists them. Give the id of one.
        - A boolean for a number, such as ``openclaw_prune_trash_days``, is refused. Give the number.
        - The Python package requires Python 3.15. On an older controller, install the collection with
          ``ansible-galaxy``.
      minor_changes:
        - Added ``openclaw_sandbox_share``, ``openclaw_sandbox_public_memory`` and ``openclaw_sandbox_manual_changes``.
        - Each agent in ``sandbox_info`` and the report has its ``audience`` and the ``limits`` in force. A limit that the
          engine discards is the advice ``limit-not-enforced``.
        - The ``team`` and ``production`` profiles write ``docker.image`` where it is unset. The default image of a
          release after 2026.9.6 is built on Debian 13.
        - One process makes all of a run's calls to a live gateway, from OpenClaw 2026.6.35 on.
      bugfixes:
        - Modules work on hosts with Python 3.15.
        - A prune deletes only the trash entries that it made, and no set-aside container that was started meanwhile.
          A file dated in the future does not keep a directory. A prune that fails after a removal reports the change.
        - A container that holds files can be replaced again with no turn in between.
        - An export or a carry skips a file that is deleted meanwhile.
        - A rollout record or a trash entry with invalid fields gives an error that names the file.
        - On ansible-core 2.22, only secrets are hidden, and an unexpected exception shows its type and message.
        - The playbooks give the same result under any configured strategy.
        - On a release newer than the collection, a missing database and containers of an unknown kind are unknown, and
          nothing is removed on that evidence. A prerelease does not count as verified.
        - Disk usage and errors are read from Docker's API 1.53.
        - A ``memory`` of zero counts as no limit, and any spelling of uid 0 as root.
    release_date: '2027-01-08'
