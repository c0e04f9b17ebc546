"""What can be seen of sandbox directories and the trash."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class TreeSummary:
    """What a walk found in a folder."""

    size: int
    modified: int
    holds_work: bool
    problem: str | None = None  # Why a part could not be seen, which leaves the rest of this in doubt.
    undeletable: str | None = None
    allocated: int = 0  # What it takes on disk. A sparse file takes less than its size, and a hard link nothing more.


class TrashEntry(NamedTuple):
    """An entry of the trash. `origin` is None if the entry is half-made or half-deleted."""

    path: str
    origin: str | None
    time: int

    @property
    def id(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def tree(self) -> str:
        """The path of the directory that it holds."""
        return f"{self.path}/tree" if self.origin else f"{self.path}/debris"


@dataclass(frozen=True)
class History:
    """What OpenClaw's stores and the roots say about the past."""

    attested: Mapping[str, int]  # When a folder was last vouched for, by the SHA-256 of its path.
    workspaces: Collection[str]  # Every folder that has served as a workspace.
    once_shared: Collection[str]  # The roots that hold what OpenClaw puts into a sandbox's own directory.


@dataclass(frozen=True)
class Storage:
    """What a prune needs to know of the directories, besides their names."""

    history: History
    trash_of: Mapping[str, str]  # The real path of each root's trash.
    trash: Sequence[TrashEntry]
    trees: Mapping[str, TreeSummary] = field(default_factory=dict)  # By path, for those that may go or that count.
    set_aside_sizes: Mapping[str, int] = field(default_factory=dict)  # By the container's id. Read for a budget.
