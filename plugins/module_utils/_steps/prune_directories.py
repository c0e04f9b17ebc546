"""The directories' half of a prune: what it reads, and how it applies the plan."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .._errors import SandboxError
from .._facts.directories import History, Storage, TreeSummary
from .._facts.snapshot import Snapshot
from .._host import files, trees
from .._host.clock import now
from .._host.engine import containers, writes
from .._host.originals import Originals
from .._host.stores import trash
from .._host.stores.attestations import read_attestations
from .._host.threads import parallel_map
from .._openclaw.contents import SIGNS_OF_USE
from .._openclaw.times import SECOND
from .._policy.prune_plan import (
    DirectoryDecision,
    PrunePlan,
    PruneRules,
    TrashDecision,
    decide_directory,
    expired_trash,
    retention_after,
)
from .._policy.reasons import Reason
from .._policy.retention import Mounts, Retention
from .prune_result import Item, ItemKind, Outcome, PruneResult
from .read import SandboxReader

_FRESH = SECOND  # How old our view of mounts and attestations may be when a directory goes.
_DELETERS = 3  # More would only contend for the interpreter.


class DirectoryPrune:
    def __init__(self, reader: SandboxReader, snapshot: Snapshot, rules: PruneRules) -> None:
        """Reads the stores, so that whatever cannot be read stops the prune before anything is removed."""
        snapshot.chats.check_read()
        config, attestations = reader.config, read_attestations(reader.config.paths)
        self._reader, self._snapshot, self._rules = reader, snapshot, rules
        self._trashes = {root: trash.trash_for(root, config.paths.state) for root in snapshot.directories}
        once_shared = [root for root in config.roots if any(each.name in SIGNS_OF_USE for each in files.children(root))]
        self._storage = Storage(
            history=History(attestations.times, attestations.paths, once_shared),
            trash_of={root: os.path.realpath(folder) for root, folder in self._trashes.items()},
            trash=trash.all_entries(config.all_roots, config.paths.state),
        )
        self._retention = retention_after(snapshot, self._storage, rules)
        self._originals = Originals(config, reader.installation.gateway.package_folder())
        self._looked = self._look_cost = 0

    def measure(self) -> Storage:
        """Walk each directory that may go and, for a budget, all the rest too."""
        snapshot, counts_all = self._snapshot, self._rules.max_size is not None
        entries = self._storage.trash if counts_all else expired_trash(snapshot, self._storage, self._rules)
        found = {entry.tree: trees.measure(entry.tree) for entry in entries}
        for path in (path for paths in snapshot.directories.values() for path in paths):
            if not self._retention.protection(path):
                found[path] = trees.measure(path, self._originals)
            elif counts_all:
                found[path] = trees.measure(path)
        sizes: dict[str, int] = {}
        if counts_all:
            found.update(
                (root, trees.measure(f"{root}/.")) for root in self._retention.shared_roots if os.path.isdir(root)
            )
            for backend in {each.container.backend for each in snapshot.set_aside}:
                aside = [each.container for each in snapshot.set_aside if each.container.backend == backend]
                sizes.update(writes.sizes(self._reader.engines[backend], aside))
        return replace(self._storage, trees=found, set_aside_sizes=sizes)

    def make_room(self, plan: PrunePlan, result: PruneResult) -> list[DirectoryDecision]:
        """Delete what waits for no container, since a full disk allows nothing else. Returns the other directories."""
        result.note(parallel_map(self._empty, plan.trash, _DELETERS))
        halves = [path for root in self._snapshot.directories for path in trash.half_deleted(root)]
        self._delete_condemned(map(self._left_over, halves), result)
        present = [sandbox.container for sandbox in self._snapshot.sandboxes if sandbox.container]
        mounts, at_once, later = Mounts(present, self._snapshot.disk.real), [], []
        for decision in plan.directories:
            deletes = decision.verdict.remove and not decision.to_trash
            if deletes and not mounts.reach(self._retention.real(decision.path)):
                at_once.append(decision)
            else:
                later.append(decision)
        self._delete_condemned(map(self._prune, at_once), result)
        return later

    def apply(self, decisions: Sequence[DirectoryDecision], result: PruneResult) -> None:
        self._looked = 0  # Containers have gone since.
        for to_trash in (False, True):  # A move to the trash needs room.
            self._delete_condemned((self._prune(each) for each in decisions if each.to_trash is to_trash), result)

    def _delete_condemned(self, outcomes: Iterable[Outcome], result: PruneResult) -> None:
        """Deleting waits for the disk, so it is done side by side, once each directory has been judged and renamed."""
        judged = list(outcomes)
        result.note(each for each in judged if not each.condemned)
        result.note(parallel_map(_deleted, [each for each in judged if each.condemned], _DELETERS))

    def _left_over(self, path: str) -> Outcome:
        item = Item(ItemKind.DIRECTORY, os.path.basename(path), Reason.UNFINISHED, path, trashed=False)
        return Outcome(item, removed=True, condemned=None if self._reader.installation.check_mode else path)

    def _prune(self, decision: DirectoryDecision) -> Outcome:
        path, root, real_run = decision.path, os.path.dirname(decision.path), not self._reader.installation.check_mode
        item = Item(ItemKind.DIRECTORY, os.path.basename(path), Reason.FAILED, path=path)
        condemned = None
        try:
            if decision.verdict.remove and real_run:  # A turn may have begun, or a job written, since the plan.
                fresh, forced = trees.measure(path, self._originals), decision.verdict.reason is Reason.OVER_BUDGET
                decision = decide_directory(
                    self._look_again(), path, fresh, self._storage.trash_of[root], self._rules, over_budget=forced
                )
            tree = decision.tree
            item = replace(item, reason=decision.verdict.reason, size_bytes=tree.size if tree else None)
            if not (decision.verdict.remove and tree):
                return Outcome(replace(item, problem=tree.problem if tree else None), removed=False)
            if not decision.to_trash:
                _check_deletable(tree)
            if real_run and decision.to_trash:
                trash.put(path, self._trashes[root], now())
            elif real_run:
                condemned = trash.condemn(path)
        except SandboxError as error:
            return Outcome(replace(item, reason=Reason.FAILED, error=str(error)), removed=False)
        return Outcome(replace(item, trashed=decision.to_trash), removed=True, condemned=condemned)

    def _look_again(self) -> Retention:
        """The rules, with the present mounts and attestations. Looking takes a fifth of the time at most."""
        start = now()
        if start - self._looked > max(_FRESH, 4 * self._look_cost):
            engines = self._reader.engines.connected
            staying = [each for engine in engines for each in containers.list_all(engine) if not each.is_at_rest]
            history = replace(self._storage.history, attested=read_attestations(self._reader.config.paths).times)
            self._retention = replace(self._retention, staying=staying, history=history)
            self._looked, self._look_cost = now(), now() - start
        return self._retention

    def _empty(self, decision: TrashDecision) -> Outcome:
        entry, tree = decision.entry, decision.tree
        item = Item(
            ItemKind.DIRECTORY, os.path.basename(entry.origin or entry.path), decision.verdict.reason, entry.tree
        )
        if not (decision.verdict.remove and tree):
            return Outcome(replace(item, origin=entry.origin), removed=False)
        try:
            _check_deletable(tree)
            if not self._reader.installation.check_mode:
                trash.purge(entry)
        except SandboxError as error:
            return Outcome(replace(item, reason=Reason.FAILED, size_bytes=tree.size, error=str(error)), removed=False)
        return Outcome(replace(item, size_bytes=tree.size, trashed=False), removed=True)


def _deleted(outcome: Outcome) -> Outcome:
    try:
        trees.delete(str(outcome.condemned))
    except SandboxError as error:
        return Outcome(replace(outcome.item, reason=Reason.FAILED, trashed=None, error=str(error)), removed=False)
    return outcome


def _check_deletable(tree: TreeSummary) -> None:
    if tree.undeletable:
        raise SandboxError(
            f"{tree.undeletable}. Delete it as root or, under rootless Podman, with `podman unshare rm`."
        )
