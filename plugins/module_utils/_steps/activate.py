"""Writes a config, sees the running gateway load it, and goes back if the gateway suffers."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._errors import SandboxError, listed, reporting_change
from .._facts.gateway import Evidence, GatewayProcess, LoadState
from .._facts.record import ConfirmedLoad
from .._facts.stores import Marker
from .._host.clock import now, wait_until
from .._host.stores import config_files
from .._host.stores.marker import clear_marker, read_marker, write_marker
from .._host.stores.record import update_record
from .._openclaw.includes import ConfigDocument
from .._openclaw.times import SECOND
from .._policy.edits import rollback_edits
from .._policy.load import MEND_REJECTED, config_hash, settings_hash
from .._policy.rollout_plan import Activation, RolloutPlan
from .installation import Installation
from .read import read_load
from .recording import Recorder
from .wait import LATER_OR_FORCE, wait_for_quiet
from .write import ConfigChange, write_config

_PAUSE_SECONDS = 0.2
_NUDGE_AFTER = 10 * SECOND
_NUDGES = 2
_APPEAR_SECONDS = 5  # A restart command that complains may have started the gateway all the same.
_READY_SECONDS = 15


class NeedsRootError(SandboxError):
    """The gateway must be restarted, and only root can do that."""


@dataclass(frozen=True)
class Patience:
    """How long a rollout waits, and how it restarts the gateway."""

    wait: int
    force: bool
    gateway_timeout: int
    restart_command: str | None


@dataclass(frozen=True)
class Activated:
    backups: Sequence[str] = ()
    restarted: bool = False
    confirmed_by: Evidence | None = None


def record_load(installation: Installation, by: Evidence) -> None:
    """Note that the gateway in this view has loaded the config in this view."""
    process, release = installation.gateway_state.process, installation.gateway_state.release
    if not (process and release):
        return
    value = installation.document.value
    load = ConfirmedLoad(process.started, config_hash(value), settings_hash(value), release.version, by, now())
    update_record(installation.paths, load=load)


def check_may_restart(installation: Installation, patience: Patience, *, renew_groups: bool) -> None:
    by_command = patience.restart_command and not renew_groups
    if not by_command and installation.gateway.restart_needs_root(renew_groups=renew_groups):
        raise NeedsRootError(
            "The gateway must be restarted through systemd, which takes root. Use the profile role, or run this "
            "module as root with gateway_user."
        )


class Activator:
    """Applies the part of a plan that concerns the config and the gateway. It leaves the marker in place."""

    def __init__(
        self,
        installation: Installation,
        change: ConfigChange,
        plan: RolloutPlan,
        patience: Patience,
        recorder: Recorder,
    ) -> None:
        self._installation = installation
        self._recorder = recorder
        self._change = change
        self._plan = plan
        self._patience = patience
        self._paths = installation.paths
        self._secrets = installation.config(change.after).secrets
        self._before = installation.afresh().gateway_state

    def run(self) -> Activated:
        if self._before.status is not self._installation.gateway_state.status:
            raise SandboxError("The gateway started or stopped during this run, so nothing was changed. Run again.")
        backups = self._write()
        with reporting_change():
            if self._plan.renews_groups and not self._before.process:
                self._installation.gateway.restart(None, self._secrets, renew_groups=True)
            if self._plan.activation is Activation.NONE:
                return Activated(backups)
            confirmed_by = self._await_reload() if self._plan.activation is Activation.CONFIRM else None
            if confirmed_by:
                return Activated(backups, confirmed_by=confirmed_by)
            if not self._plan.restarts:
                self._prepare_last_resort()
            renews = self._plan.renews_groups and self._before.process is not None
            complaint = self._restart(self._change.after, renew_groups=renews)
            if complaint:
                raise self._failure(complaint)
        return Activated(backups, restarted=True, confirmed_by=Evidence.START)

    def _write(self) -> list[str]:
        earlier, running = read_marker(self._paths) or Marker(), self._before.process is not None
        if earlier.gateway_ran and not (running or self._plan.restarts):
            self._installation.warn("The gateway ran when an earlier rollout was cut off. It is stopped, and stays so.")
        marker = replace(earlier, gateway_ran=earlier.gateway_ran or running, restarting=self._plan.restarts)
        if not self._plan.same_load:
            marker = replace(marker, earlier_turns=None)

        def announce(backups: list[str]) -> None:
            write_marker(self._paths, replace(marker, backups=marker.backups or tuple(backups)))
            self._recorder.note_rollout()

        if self._change.texts:
            return write_config(self._paths, self._change.before, self._change.texts, announce)
        announce([])
        return []

    def _note_restarting(self, *, restarting: bool) -> None:
        write_marker(self._paths, replace(read_marker(self._paths) or Marker(), restarting=restarting))

    def _await_reload(self) -> Evidence | None:
        """What shows that the gateway has loaded the config, or None if nothing does in time."""
        deadline, nudge_at, nudges = now() + self._patience.gateway_timeout * SECOND, now() + _NUDGE_AFTER, 0
        while True:
            view = self._installation.afresh()
            process, load = view.gateway_state.process, read_load(view)
            if load and load.state is LoadState.REJECTED:
                raise SandboxError(
                    f"The config is written, but the gateway has not loaded it: {load.words}\n{MEND_REJECTED}"
                )
            if process and process.listening and load and load.by:
                record_load(view, load.by)
                return load.by
            if process and load and load.state is LoadState.UNKNOWN and now() >= nudge_at:
                if nudges == _NUDGES:
                    return None
                config_files.touch(view.document)  # A gateway that had only just started was not watching yet.
                nudge_at = now() + _NUDGE_AFTER
                nudges += 1 if process.listening else 0
            if now() >= deadline:
                return None
            time.sleep(_PAUSE_SECONDS)

    def _prepare_last_resort(self) -> None:
        """Make ready for a restart that the plan did not foresee."""
        state = self._installation.afresh().gateway_state
        if not (state.process and state.process.listening):
            raise self._failure("It does not listen.")
        check_may_restart(self._installation, self._patience, renew_groups=False)
        if not self._patience.force:
            work = wait_for_quiet(self._installation, self._change.after, self._patience.wait, restart=True)
            if work:
                raise SandboxError(
                    "The config is written, but the gateway has not loaded it as far as we can see, and a restart "
                    f"would cut off work:{listed(work)}\n{LATER_OR_FORCE}"
                )
        self._installation.warn("Nothing showed that the gateway had loaded the config, so it was restarted.")

    def _restart(self, document: ConfigDocument, *, renew_groups: bool = False) -> str | None:
        """Restart the gateway on the config that is on disk. Returns what went wrong, if it is not up afterwards."""
        self._note_restarting(restarting=True)
        since, timeout, complaint = now(), self._patience.gateway_timeout, None
        through_manager = renew_groups and self._before.service
        command = None if through_manager else self._patience.restart_command
        try:
            self._installation.gateway.restart(command, self._secrets, renew_groups=renew_groups)
        except SandboxError as error:
            complaint = str(error)

        def new_process() -> GatewayProcess | None:
            process = self._installation.gateway.look(self._installation.port).process
            return process if process and process.started >= since else None

        def listening() -> GatewayProcess | None:
            process = new_process()
            return process if process and process.listening else None

        appeared = wait_until(new_process, min(_APPEAR_SECONDS, timeout) if complaint else timeout, _PAUSE_SECONDS)
        process = appeared and wait_until(listening, timeout, _PAUSE_SECONDS)
        if process:  # A channel that is down keeps it from being ready too, so running out of time is no failure.
            wait_until(lambda: not self._installation.gateway.is_starting(process), _READY_SECONDS, _PAUSE_SECONDS)
        if not (process and listening()):
            return complaint or f"No new gateway listened within {timeout} seconds."
        self._note_restarting(restarting=False)
        view = self._installation.afresh()
        if settings_hash(view.document.value) == settings_hash(document.value):  # It may write other keys as it starts.
            record_load(view, Evidence.START)
        return None

    def _failure(self, complaint: str) -> SandboxError:
        """Roll back only where this run's write can be what ails the gateway."""
        state = self._installation.afresh().gateway_state
        if state.process and state.process.listening:
            self._note_restarting(restarting=False)
            return SandboxError(
                f"The config is written, but the gateway has not loaded it. {complaint} Restart the gateway, or set "
                "openclaw_sandbox_restart_command, and run again."
            )
        if state.problem and not state.failing:
            return SandboxError(f"The config is written, but whether the gateway runs is unknown. {state.problem}")
        was_up = self._before.process is not None and self._before.process.listening
        if self._change.texts and was_up:
            return self._roll_back(f"The gateway was healthy before the rollout, and is not now. {complaint}")
        return SandboxError(
            f"The gateway is not up. {complaint} No key that this run wrote can be the cause, so the config stays as "
            "it is. See the gateway's log, start it, and run again."
        )

    def _roll_back(self, problem: str) -> SandboxError:
        before, written, current = self._change.before, self._change.after, self._installation.afresh().document
        untouched = current.sources == written.sources
        restored = before if untouched else current.edit(rollback_edits(before.value, written.value, current.value))
        self._note_restarting(restarting=True)
        write_config(self._paths, current, ConfigChange(current, restored).texts)
        self._recorder.note_rollback()
        if self._restart(restored):
            message = f"{problem} The previous config is back, but the gateway is not. See its log, and start it."
            return SandboxError(message, rolled_back=True)
        clear_marker(self._paths)
        message = f"{problem} The previous config is back, and the gateway runs on it. Its log should tell why."
        return SandboxError(message, changed=False, rolled_back=True)
