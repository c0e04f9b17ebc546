"""The account of one prune."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._errors import SandboxError, listed
from .._openclaw.sizes import size_text
from .._openclaw.words import Word, plural
from .._policy.reasons import Reason
from .results import diff_of_lists


class ItemKind(Word):
    CONTAINER = "container"
    DIRECTORY = "directory"
    RECORD = "record"
    IMAGE = "image"


@dataclass(frozen=True)
class Item:
    """Something that was removed or kept. The result leaves out the fields that are None."""

    kind: ItemKind
    name: str
    reason: Reason
    path: str | None = None
    origin: str | None = None
    size_bytes: int | None = None
    trashed: bool | None = None
    commands: Sequence[str] | None = None
    sessions: Sequence[str] | None = None
    set_aside: str | None = None  # The name under which a container stays, for its files.
    recover: Sequence[str] | None = None
    problem: str | None = None
    error: str | None = None

    def result(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


class Outcome(NamedTuple):
    item: Item
    removed: bool
    condemned: str | None = None  # Where a directory lies that has left its place, and is still to be deleted.


@dataclass
class PruneResult:
    removed: list[Item] = field(default_factory=list)
    kept: list[Item] = field(default_factory=list)
    shortfall: str | None = None

    def note(self, outcomes: Iterable[Outcome]) -> None:
        for outcome in outcomes:
            (self.removed if outcome.removed else self.kept).append(outcome.item)

    def to_dict(self) -> dict[str, Any]:
        freed = sum(item.size_bytes or 0 for item in self.removed if not item.trashed)
        trashed = sum(item.size_bytes or 0 for item in self.removed if item.trashed)
        summary = (
            f"Removed: {_tally(self.removed)}. Kept: {_tally(self.kept)}. "
            f"Freed {size_text(freed)}, and moved {size_text(trashed)} to the trash."
        )
        gone = (f"{item.kind} {item.path or item.name} ({item.reason})" for item in self.removed)
        return {
            "changed": bool(self.removed),
            "removed": [item.result() for item in self.removed],
            "kept": [item.result() for item in self.kept],
            "freed_bytes": freed,
            "trashed_bytes": trashed,
            "summary": summary,
            "diff": diff_of_lists(gone, (), "sandboxes"),
        }

    def result(self) -> dict[str, Any]:
        """Raises if any removal failed, or if the budget cannot be met."""
        result = self.to_dict()
        errors = [f"{item.name}: {item.error}" for item in self.kept if item.error]
        failures = [f"Some things could not be removed:{listed(errors)}"] if errors else []
        if failures or self.shortfall:
            raise SandboxError("\n".join(filter(None, (*failures, self.shortfall))), **result)
        return result


def _tally(items: Sequence[Item]) -> str:
    counts = Counter((item.kind, item.reason) for item in items)
    parts = (f"{count} {plural(kind, count)} ({reason})" for (kind, reason), count in counts.items())
    return ", ".join(parts) or "nothing"
