"""sandbox_prune: removes what has expired, and nothing else."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from .._errors import SandboxError
from .._openclaw.sizes import parse_size
from .._policy.budget import within_budget
from .._policy.expiry import ContainerRules
from .._policy.prune_plan import PruneRules, plan_prune, prune_needs_turns
from .._policy.reasons import Reason
from .._steps.debris import clear_debris
from .._steps.installation import Installation
from .._steps.prune_containers import prune_containers, prune_images, prune_set_aside
from .._steps.prune_directories import DirectoryPrune
from .._steps.prune_result import PruneResult
from .._steps.read import SandboxReader
from .._steps.restore import restore_directories


@dataclass(frozen=True)
class PruneOptions:
    containers: list[str]
    idle_hours: int | None
    max_age_days: int | None
    directories: bool
    directory_idle_days: int | None
    trash_days: int
    max_size: str | None
    restore: list[str] | None
    force: bool

    def rules(self) -> PruneRules:
        for name in ("idle_hours", "max_age_days", "directory_idle_days", "trash_days"):
            if (getattr(self, name) or 0) < 0:
                raise SandboxError(f"{name} (openclaw_prune_{name}) is negative. Give 0 or more.")
        for_containers = ContainerRules(self.containers, self.idle_hours, self.max_age_days, self.force)
        budget = parse_size(self.max_size) if self.max_size else None
        if budget and not self.directories:
            raise SandboxError(
                "max_size (openclaw_prune_max_size) is a budget for directories, which are switched off. Drop one of "
                "the two."
            )
        return PruneRules(for_containers, self.directory_idle_days, self.trash_days, budget)


def prune(installation: Installation, options: PruneOptions) -> dict[str, Any]:
    rules, result = options.rules(), PruneResult()
    with installation.exclusively():
        if options.restore:
            return restore_directories(installation, installation.config(), options.restore)
        reader = SandboxReader(installation)
        snapshot = reader.complete_snapshot()
        if prune_needs_turns(snapshot, rules):
            snapshot = reader.complete_snapshot(with_turns=True)
        directories = DirectoryPrune(reader, snapshot, rules) if options.directories else None
        if directories:
            snapshot = replace(snapshot, storage=directories.measure())
        plan = plan_prune(snapshot, rules)
        if snapshot.storage and rules.max_size:
            plan = within_budget(plan, snapshot, snapshot.storage, rules, rules.max_size)
        result.shortfall = plan.shortfall
        try:
            waiting = directories.make_room(plan, result) if directories else []
            prune_containers(reader, snapshot, plan, rules.containers, result)
            prune_set_aside(reader, plan, result)
            if directories:
                directories.apply(waiting, result)
            prune_images(reader, result)
            if options.containers and not installation.check_mode:
                clear_debris(reader, snapshot)
        except SandboxError as error:
            raise SandboxError(str(error), **result.to_dict()) from error
    unknown = [item for item in result.kept if item.reason is Reason.TURNS_UNKNOWN]
    if unknown:
        installation.warn(f"Running containers were kept, since a turn may be using them. {unknown[0].problem}")
    return result.result()
