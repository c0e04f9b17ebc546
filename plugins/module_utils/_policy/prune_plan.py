"""What a prune removes and keeps, decided from one snapshot."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from .._facts.containers import ContainerState, SetAside
from .._facts.directories import Storage, TrashEntry, TreeSummary
from .._facts.snapshot import Sandbox, Snapshot
from .._openclaw.times import DAY
from .expiry import EXPIRY_REASONS, ContainerRules, judge_container
from .reasons import Reason, Verdict
from .retention import Retention
from .work import needs_turns


@dataclass(frozen=True)
class PruneRules:
    containers: ContainerRules = field(default_factory=ContainerRules)
    directory_idle_days: int | None = None
    trash_days: int = 7
    max_size: int | None = None


class ContainerDecision(NamedTuple):
    sandbox: Sandbox
    verdict: Verdict


class DirectoryDecision(NamedTuple):
    """`tree` is None for a directory that stays whatever it holds."""

    path: str
    verdict: Verdict
    tree: TreeSummary | None = None
    to_trash: bool = False


class TrashDecision(NamedTuple):
    entry: TrashEntry
    verdict: Verdict
    tree: TreeSummary | None = None


class SetAsideDecision(NamedTuple):
    aside: SetAside
    verdict: Verdict
    to_trash: bool = False


@dataclass(frozen=True)
class PrunePlan:
    containers: tuple[ContainerDecision, ...]
    trash: tuple[TrashDecision, ...] = ()
    directories: tuple[DirectoryDecision, ...] = ()
    set_aside: tuple[SetAsideDecision, ...] = ()
    shortfall: str | None = None  # Why the budget cannot be met.


def plan_prune(snapshot: Snapshot, rules: PruneRules) -> PrunePlan:
    """Directories and the trash are left out unless the snapshot has its `storage`."""
    containers, storage = _container_decisions(snapshot, rules), snapshot.storage
    if storage is None:
        return PrunePlan(containers)
    retention = retention_after(snapshot, storage, rules)
    trash = []
    for entry in storage.trash:
        if _has_expired(entry, snapshot.now, rules):
            trash.append(TrashDecision(entry, Verdict(True, Reason.TRASH_EXPIRED), storage.trees[entry.tree]))
        else:
            trash.append(TrashDecision(entry, Verdict(False, Reason.IN_TRASH)))
    directories = [
        decide_directory(retention, path, storage.trees.get(path), storage.trash_of[root], rules)
        for root, paths in snapshot.directories.items()
        for path in paths
    ]
    set_aside = (_decide_set_aside(each, snapshot.now, rules) for each in snapshot.set_aside)
    return PrunePlan(containers, tuple(trash), tuple(directories), tuple(set_aside))


def _decide_set_aside(aside: SetAside, now: int, rules: PruneRules) -> SetAsideDecision:
    """It is kept like a directory that holds work."""
    days = (now - aside.time) / DAY
    if not rules.containers.reasons:
        return SetAsideDecision(aside, Verdict(False, Reason.NOT_EXPIRED))
    if aside.container.state is not ContainerState.STOPPED:
        return SetAsideDecision(aside, Verdict(False, Reason.BUSY))
    if aside.trashed:
        expired = days >= rules.trash_days
        return SetAsideDecision(aside, Verdict(expired, Reason.TRASH_EXPIRED if expired else Reason.IN_TRASH))
    if days <= 1:
        return SetAsideDecision(aside, Verdict(False, Reason.RECENTLY_USED))
    if rules.directory_idle_days and days > rules.directory_idle_days:
        return SetAsideDecision(aside, Verdict(True, Reason.EXPIRED), to_trash=rules.trash_days > 0)
    return SetAsideDecision(aside, Verdict(False, Reason.HOLDS_WORK))


def prune_needs_turns(snapshot: Snapshot, rules: PruneRules) -> bool:
    going = [
        sandbox
        for sandbox, verdict in _container_decisions(snapshot, rules)
        if verdict.remove and verdict.reason in EXPIRY_REASONS
    ]
    return not rules.containers.force and needs_turns(snapshot, going)


def expired_trash(snapshot: Snapshot, storage: Storage, rules: PruneRules) -> list[TrashEntry]:
    return [entry for entry in storage.trash if _has_expired(entry, snapshot.now, rules)]


def retention_after(snapshot: Snapshot, storage: Storage, rules: PruneRules) -> Retention:
    """The rules for directories, once the containers that this prune takes are gone."""
    decisions = _container_decisions(snapshot, rules)
    staying = [sandbox.container for sandbox, verdict in decisions if sandbox.container and not verdict.remove]
    return Retention(snapshot, storage.history, [*snapshot.others, *staying], rules.directory_idle_days)


def decide_directory(
    retention: Retention,
    path: str,
    tree: TreeSummary | None,
    trash: str,
    rules: PruneRules,
    *,
    over_budget: bool = False,
) -> DirectoryDecision:
    protection = retention.protection(path)
    if protection or tree is None:
        return DirectoryDecision(path, Verdict(False, protection or Reason.UNREADABLE))
    verdict = retention.judge(path, tree, trash, over_budget=over_budget)
    return DirectoryDecision(path, verdict, tree, to_trash=tree.holds_work and rules.trash_days > 0)


def _container_decisions(snapshot: Snapshot, rules: PruneRules) -> tuple[ContainerDecision, ...]:
    return tuple(
        ContainerDecision(sandbox, judge_container(snapshot, sandbox, rules.containers))
        for sandbox in snapshot.sandboxes
    )


def _has_expired(entry: TrashEntry, now: int, rules: PruneRules) -> bool:
    return entry.origin is None or now - entry.time >= rules.trash_days * DAY
