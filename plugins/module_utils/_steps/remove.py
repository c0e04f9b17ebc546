"""The one path by which a container is removed."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from .._errors import SandboxError, listed
from .._facts.containers import Container, SetAside
from .._facts.snapshot import Leftover, Sandbox, Snapshot
from .._host import trees
from .._host.clock import now
from .._host.engine import containers, writes
from .._host.engine.client import ConflictError, Engine
from .._host.threads import parallel_attempts
from .._openclaw.names import slug
from .._policy.reasons import Reason
from .read import SandboxReader
from .results import set_aside_note

T = TypeVar("T")

_BATCH = 32  # Keeps short the time between a container's removal and its record's.
_MAX_NAME_ATTEMPTS = 100


class BusyError(SandboxError):
    """A container came into use before it could be removed."""


class Removal(NamedTuple):
    """`sandbox` is as the last look found it. With neither `spared` nor `error`, the container is gone."""

    sandbox: Sandbox
    spared: Reason | None = None
    error: str | None = None
    set_aside: SetAside | None = None  # It is gone from its name, and kept under this one.

    @property
    def done(self) -> bool:
        return not (self.spared or self.error)


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _BATCH] for start in range(0, len(items), _BATCH))


def remove_sandboxes(
    reader: SandboxReader, sandboxes: Sequence[Sandbox], spare: Callable[[Sandbox], Reason | None]
) -> list[Removal]:
    """Remove containers by id, and their records. `spare` sees each afresh, and may give a reason not to."""

    def remove_one(sandbox: Sandbox) -> Removal:
        container = sandbox.container and reader.examine(sandbox.container)
        record = reader.registry.record(sandbox.kind, sandbox.name)
        if not container:  # Whoever has changed the record since has made a new container for it.
            return Removal(sandbox, Reason.RECENTLY_USED if record and record != sandbox.record else None)
        fresh = replace(sandbox, container=container, record=record)
        reason = spare(fresh)
        if reason:
            return Removal(fresh, reason)
        return Removal(fresh, set_aside=_take_away(reader, fresh, container))

    removals = []
    for batch in batches(sandboxes):
        outcomes = [
            Removal(sandbox, error=str(outcome)) if isinstance(outcome, SandboxError) else outcome
            for sandbox, outcome in zip(batch, parallel_attempts(remove_one, batch))
        ]
        try:
            _forget(reader, [outcome.sandbox for outcome in outcomes if outcome.done])
        except SandboxError as error:
            outcomes = [each._replace(error=f"Its record stays. {error}") if each.done else each for each in outcomes]
        removals += outcomes
    return removals


def _take_away(reader: SandboxReader, sandbox: Sandbox, container: Container) -> SetAside | None:
    engine = reader.engines[container.backend]
    if writes.may_hold_writes(container):
        containers.stop(engine, container.id, container.name)  # So that nothing is written after we have looked.
    aside = would_set_aside(reader, sandbox)
    if aside:
        aside = _rename_aside(engine, aside)
        containers.stop(engine, container.id, aside.name)  # A turn may have started it again while it had its name.
    else:
        containers.remove(engine, container.id, container.name)
    return aside


def _rename_aside(engine: Engine, aside: SetAside) -> SetAside:
    """Successors keep their predecessor's last use, so the name may be taken. The next millisecond then serves."""
    for _attempt in range(_MAX_NAME_ATTEMPTS - 1):
        with contextlib.suppress(ConflictError):
            containers.rename(engine, aside.container.id, aside.name)
            return aside
        aside = replace(aside, time=aside.time + 1)
    containers.rename(engine, aside.container.id, aside.name)
    return aside


def would_set_aside(reader: SandboxReader, sandbox: Sandbox) -> SetAside | None:
    """What becomes of a container that holds files of its own."""
    container = sandbox.container
    if not container or sandbox.outdated is Leftover.UNFINISHED:
        return None
    if not writes.holds_writes(reader.engines[container.backend], container):
        return None
    return SetAside(container, container.name, False, sandbox.last_used, SetAside.mark_of(reader.config.paths.config))


def preview_removal(reader: SandboxReader, sandboxes: Sequence[Sandbox]) -> None:
    """Say which of these a real run would set aside."""
    for aside in filter(None, (would_set_aside(reader, sandbox) for sandbox in sandboxes)):
        reader.installation.warn(set_aside_note(aside))


def remove_unless_busy(reader: SandboxReader, sandboxes: Sequence[Sandbox], *, force: bool) -> dict[str, SandboxError]:
    """Returns why each container that is still there has stayed."""

    def spare(fresh: Sandbox) -> Reason | None:
        return Reason.BUSY if (fresh.commands or fresh.paused) and not force else None

    failures: dict[str, SandboxError] = {}
    for sandbox, spared, error, aside in remove_sandboxes(reader, sandboxes, spare):
        if aside:
            reader.installation.warn(set_aside_note(aside))
        if error:
            failures[sandbox.name] = SandboxError(error)
        elif spared is Reason.BUSY:
            failures[sandbox.name] = BusyError("The container has become busy.")
    return failures


def sweep_drafts(reader: SandboxReader, snapshot: Snapshot) -> None:
    """Remove what a run that was cut off left half-made."""
    drafts = [sandbox for sandbox in snapshot.sandboxes if sandbox.outdated is Leftover.UNFINISHED]
    remove_unless_busy(reader, drafts, force=True)


def failed(message: str, failures: Mapping[str, SandboxError], *, changed: bool) -> SandboxError:
    return SandboxError(message + listed([f"{name}: {error}" for name, error in failures.items()]), changed=changed)


def _forget(reader: SandboxReader, removed: Sequence[Sandbox]) -> None:
    for sandbox in removed:  # The record was the evidence of when its directory was last used.
        for root in reader.config.all_roots:
            trees.stamp_use(f"{root}/{slug(sandbox.scope_key)}", sandbox.last_used)
    records = [sandbox.record for sandbox in removed if sandbox.record]
    if not records or reader.registry.read_only():
        return
    # A record that changed meanwhile serves a new container, which must not inherit the old one's age.
    renewed = [
        each._replace(entry={**each.entry, "createdAtMs": now()}) for each in reader.registry.update(drop=records)
    ]
    if renewed:
        reader.registry.update(put=renewed)
