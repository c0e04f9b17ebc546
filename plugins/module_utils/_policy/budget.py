"""What more a prune takes so that directories, set-aside containers and the trash fit a budget."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._errors import listed
from .._facts.directories import Storage
from .._facts.snapshot import Snapshot
from .._openclaw.paths import inside
from .._openclaw.sizes import size_text
from .._openclaw.times import DAY
from .prune_plan import (
    DirectoryDecision,
    PrunePlan,
    PruneRules,
    SetAsideDecision,
    TrashDecision,
    decide_directory,
    retention_after,
)
from .reasons import Reason, Verdict

_GOES = Verdict(True, Reason.OVER_BUDGET)


class _Holding(NamedTuple):
    """Something that still takes space after the prune's other rules."""

    name: str
    size: int
    reason: Reason
    since: int  # When it was last used, or trashed.
    in_trash: bool
    may_go: bool


def within_budget(plan: PrunePlan, snapshot: Snapshot, storage: Storage, rules: PruneRules, budget: int) -> PrunePlan:
    holdings = [
        *_directories(plan, snapshot, storage, rules),
        *_shared_files(snapshot, storage),
        *_trash(plan, snapshot.now, storage),
        *_set_aside(plan, snapshot.now, storage),
    ]
    outside = [each for each in holdings if not each.in_trash]
    untouchable = [each for each in outside if not each.may_go]
    if _size(untouchable) > budget:
        return replace(plan, shortfall=_shortfall(untouchable, budget))
    # A move to the trash frees nothing today, so each of the two has its own measure.
    going = _oldest([each for each in holdings if each.in_trash], _size(holdings) - budget)
    going |= _oldest(outside, _size(outside) - budget)
    to_trash = rules.trash_days > 0
    return replace(
        plan,
        directories=tuple(
            DirectoryDecision(each.path, _GOES, each.tree, to_trash) if each.path in going else each
            for each in plan.directories
        ),
        trash=tuple(
            TrashDecision(each.entry, _GOES, storage.trees[each.entry.tree]) if each.entry.tree in going else each
            for each in plan.trash
        ),
        set_aside=tuple(
            SetAsideDecision(each.aside, _GOES, to_trash and not each.aside.trashed)
            if each.aside.name in going
            else each
            for each in plan.set_aside
        ),
    )


def _size(holdings: Iterable[_Holding]) -> int:
    return sum(each.size for each in holdings)


def _oldest(holdings: Sequence[_Holding], excess: int) -> set[str]:
    """The names of the oldest that may go, until they make up for the excess."""
    going = set()
    for each in sorted((each for each in holdings if each.may_go), key=lambda each: each.since):
        if excess <= 0:
            break
        going.add(each.name)
        excess -= each.size
    return going


def _directories(plan: PrunePlan, snapshot: Snapshot, storage: Storage, rules: PruneRules) -> Iterator[_Holding]:
    retention = retention_after(snapshot, storage, rules)
    for path, verdict, _tree, to_trash in plan.directories:
        if verdict.remove and not to_trash:
            continue
        tree, trash = storage.trees[path], storage.trash_of[posixpath.dirname(path)]
        forced = decide_directory(retention, path, tree, trash, rules, over_budget=True).verdict
        may_go = forced == _GOES and (rules.trash_days > 0 or not tree.undeletable)
        yield _Holding(path, tree.allocated, forced.reason, retention.last_use(path, tree), verdict.remove, may_go)


def _shared_files(snapshot: Snapshot, storage: Storage) -> Iterator[_Holding]:
    """What a shared sandbox keeps in its root, besides the directories and the trash there."""
    for root in storage.trees.keys() & snapshot.directories.keys():
        inner = sum(tree.allocated for path, tree in storage.trees.items() if path != root and inside(path, root))
        yield _Holding(root, max(storage.trees[root].allocated - inner, 0), Reason.MAYBE_SHARED_FILES, 0, False, False)


def _trash(plan: PrunePlan, now: int, storage: Storage) -> Iterator[_Holding]:
    for entry, verdict, _tree in plan.trash:
        if not verdict.remove:
            size = storage.trees[entry.tree].allocated
            yield _Holding(entry.tree, size, verdict.reason, entry.time, True, now - entry.time > DAY)


def _set_aside(plan: PrunePlan, now: int, storage: Storage) -> Iterator[_Holding]:
    for aside, verdict, to_trash in plan.set_aside:
        if to_trash or not verdict.remove:
            may_go = verdict.reason in (Reason.HOLDS_WORK, Reason.IN_TRASH) and now - aside.time > DAY
            size = storage.set_aside_sizes[aside.container.id]
            yield _Holding(aside.name, size, verdict.reason, aside.time, aside.trashed or to_trash, may_go)


def _shortfall(untouchable: Sequence[_Holding], budget: int) -> str:
    largest = sorted(untouchable, key=lambda each: -each.size)
    lines = [f"{each.name}: {size_text(each.size)} ({each.reason})" for each in largest]
    return (
        f"What the budget may not touch takes {size_text(_size(untouchable))}, which is over {size_text(budget)} by "
        f"itself, so nothing went for the budget's sake:{listed(lines, 5)}\n"
        "Raise openclaw_prune_max_size, or make room in those."
    )
