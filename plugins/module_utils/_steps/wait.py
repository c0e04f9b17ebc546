"""Waits for running work."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from functools import partial

from .._facts.snapshot import Snapshot
from .._host.clock import now
from .._openclaw.includes import ConfigDocument
from .._openclaw.times import SECOND
from .._policy.rollout_plan import needs_turns_before
from .._policy.work import work_in_the_way
from .installation import Installation
from .read import SandboxReader

_PAUSE_SECONDS = 1
_FAILED_CALLS = 3  # After so many in a row, waiting for the gateway to answer is of no use.

LATER_OR_FORCE = "Run again later, raise openclaw_sandbox_wait, or set openclaw_sandbox_force to cut it off."


def watch(
    installation: Installation, document: ConfigDocument, seconds: int, asks: Callable[[Snapshot], bool]
) -> Iterator[tuple[SandboxReader, Snapshot]]:
    """Look at the host afresh, at least once and until time is up. `asks` says whether a look needs the turns."""
    deadline, failed_calls = now() + seconds * SECOND, 0
    while True:
        reader = SandboxReader(installation.afresh(), document)
        snapshot = reader.snapshot()
        if asks(snapshot):
            snapshot = reader.snapshot(with_turns=True)
            _warn_of_unseen_turns(installation, snapshot)
        yield reader, snapshot
        blind = snapshot.turns and snapshot.turns.problem and not snapshot.turns.active
        failed_calls = failed_calls + 1 if blind else 0
        if now() >= deadline or failed_calls >= _FAILED_CALLS:
            return
        time.sleep(_PAUSE_SECONDS)


def _warn_of_unseen_turns(installation: Installation, snapshot: Snapshot) -> None:
    if snapshot.turns and not snapshot.turns.listable:
        installation.warn(
            f"OpenClaw {snapshot.config.release.version} cannot list its turns, so a turn that is between two "
            "commands was not waited for. One that began under the earlier config still runs under it."
        )
    if snapshot.turns and snapshot.turns.stored:
        installation.warn(
            "The gateway does not answer since OpenClaw was upgraded under it, so its turns were read from its stored "
            "sessions. A turn that those do not show was not waited for."
        )


def wait_for_quiet(installation: Installation, document: ConfigDocument, seconds: int, *, restart: bool) -> list[str]:
    """Wait until a rollout would cut nothing off. Returns the work that is still running when time is up."""
    work: list[str] = []
    for _reader, snapshot in watch(installation, document, seconds, partial(needs_turns_before, restart=restart)):
        work = work_in_the_way(snapshot, restart=restart)
        if not work:
            break
    return work
