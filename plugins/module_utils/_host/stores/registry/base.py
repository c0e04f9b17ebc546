"""What every format of OpenClaw's sandbox registry offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ...._facts.containers import Kind
from ...._facts.stores import RegistryEntry


class Registry(ABC):
    @abstractmethod
    def records(self) -> list[RegistryEntry]: ...

    def exists(self) -> bool:
        """Whether the store is there. A file-based registry that is absent is known to be empty."""
        return True

    def list_unknown_kinds(self) -> set[str]:
        """Return the container names of the rows that `records` omits because their kind is unknown."""
        return set()

    @abstractmethod
    def record(self, kind: Kind, name: str) -> RegistryEntry | None:
        """One record as it stands now."""

    @abstractmethod
    def read_only(self) -> str | None:
        """Why we cannot write to this registry, if we cannot."""

    @abstractmethod
    def update(self, *, put: Sequence[RegistryEntry] = (), drop: Sequence[RegistryEntry] = ()) -> list[RegistryEntry]:
        """Under OpenClaw's locking, store `put`, and delete those of `drop` that have not changed.

        Returns the present state of those that have.
        """
