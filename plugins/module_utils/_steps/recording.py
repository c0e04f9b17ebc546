"""Keeps the rollout record in step with the config."""

from __future__ import annotations

from dataclasses import replace

from .._facts.record import ChangeState, LastRollout, Terms
from .._host.clock import now
from .._host.stores.record import update_record
from .._openclaw.schema import governing_settings
from .._openclaw.settings import changed_keys
from .._policy.undo import change_by
from .installation import Installation
from .propose import Proposal


class Recorder:
    """Notes what one run does. `run` is its id, and None for a run that undoes the recorded change."""

    def __init__(self, installation: Installation, proposal: Proposal, run: str | None) -> None:
        self._paths, self._proposal, self._undoes = installation.paths, proposal, run is None
        self._earlier = installation.record.rollout
        change, edit = self._earlier.change if self._earlier else None, proposal.change
        if run is None:
            change = change and replace(change, state=ChangeState.UNDOING)
        elif edit.texts:
            change = change_by(run, now(), changed_keys(edit.before.value, edit.after.value), self._earlier)
        self._rollout = LastRollout(now(), proposal.terms, proposal.settings, change)

    def note_rollout(self) -> None:
        """A run that has nothing new to say leaves the file alone."""
        if not self._earlier or self._earlier != replace(self._rollout, time=self._earlier.time):
            update_record(self._paths, rollout=self._rollout)

    def note_rollback(self) -> None:
        """The run stays the newest, so that an undo does not go on to the run before it."""
        earlier = self._earlier or LastRollout(now(), Terms(), governing_settings(self._proposal.change.before.value))
        update_record(self._paths, rollout=earlier if self._undoes else self._as_undone(earlier))

    def note_end(self) -> None:
        if self._undoes:
            update_record(self._paths, rollout=self._as_undone(self._rollout))

    def _as_undone(self, rollout: LastRollout) -> LastRollout:
        change = self._rollout.change
        return replace(rollout, change=change and replace(change, state=ChangeState.UNDONE))
