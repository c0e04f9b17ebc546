"""What a run has changed, and how that is taken back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._errors import SandboxError, listed
from .._facts.record import Change, ChangeState, LastRollout, Terms
from .._json5.editor import KeyPath
from .._openclaw.schema import governing_paths, governing_settings
from .._openclaw.settings import Difference, put_back
from .._openclaw.values import dotted, get, same


def change_by(run: str, time: int, keys: Sequence[Difference], last: LastRollout | None) -> Change:
    """The run's change. Where it has changed this host before, the two count as one."""
    if not (last and last.change and last.change.run == run and last.change.state is ChangeState.MADE):
        return Change(run, time, tuple(keys), last.terms if last else Terms())
    merged = {each.key: each for each in last.change.keys}
    for each in keys:
        merged[each.key] = replace(merged.get(each.key, each), new=each.new)
    return replace(last.change, time=time, keys=tuple(each for each in merged.values() if not same(each.old, each.new)))


def undo_edits(change: Change, config: dict[str, Any], *, interrupted: bool) -> dict[KeyPath, Any]:
    """Raises if someone has changed one of its keys since. After an interruption, a key may be back already."""
    blocks, settings = governing_paths(config), governing_settings(config)
    due, conflicts = [], []
    for each in change.keys:
        present = get(settings, *each.key)
        if same(present, each.new):
            due.append(each)
        elif each.key[0] in blocks and not (interrupted and same(present, each.old)):
            conflicts.append(
                f"{dotted(each.path_in(blocks))} is {each.shown(present)}, and that run left it {each.shown(each.new)}."
            )
    if conflicts:
        raise SandboxError(
            f"Keys of the run {change.run} have been changed since, so nothing was undone:{listed(conflicts)}\n"
            "Give them that run's values again, or roll out the settings that you want."
        )
    return put_back(config, due)
