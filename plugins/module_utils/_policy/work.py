"""The running work that a step would cut off."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from .._facts.gateway import Status, Turns
from .._facts.snapshot import Sandbox, Snapshot
from .._openclaw.routing import may_serve
from .._openclaw.times import MINUTE

_QUEUED = 5 * MINUTE  # A turn may be queued under one config, and start under the next.


def needs_turns(snapshot: Snapshot, sandboxes: Iterable[Sandbox]) -> bool:
    """Whether the gateway must be asked before these sandboxes go."""
    return snapshot.gateway.status is not Status.STOPPED and any(sandbox.running for sandbox in sandboxes)


def sessions_in(snapshot: Snapshot, sandbox: Sandbox) -> list[str]:
    """The sessions whose turn in progress can be using this sandbox."""
    if not (snapshot.turns and sandbox.running):
        return []
    key, agent = sandbox.parsed_key, sandbox.agent.id
    return [turn.session for turn in snapshot.turns.active if may_serve(key, agent, turn.session)]


def work_in(snapshot: Snapshot, sandboxes: Iterable[Sandbox]) -> list[str]:
    """A sentence for each thing that removing these sandboxes would cut off."""
    found = []
    for sandbox in sandboxes:
        if sandbox.paused:
            found.append(f"{sandbox.name} is paused, and may hold a frozen command.")
        if sandbox.commands:
            found.append(f"{sandbox.name} is running {', '.join(sandbox.commands)}.")
        for session in sessions_in(snapshot, sandbox):
            found.append(f"{sandbox.name} serves {session}, which is in the middle of a turn.")
        if sandbox.running:
            found += _unknown_turns(snapshot)
    return list(dict.fromkeys(found))


def work_in_the_way(snapshot: Snapshot, *, restart: bool) -> list[str]:
    """What a rollout waits for. A restart cuts off every turn and every command, sandboxed or not."""
    if not restart:
        return work_in(snapshot, snapshot.drifted)
    found = work_in(replace(snapshot, turns=None), [sandbox for sandbox in snapshot.sandboxes if sandbox.running])
    if snapshot.turns:
        found += [f"The session {turn.session} is in the middle of a turn." for turn in snapshot.turns.active]
    # Only a restart can make a gateway answer again once its files are gone, so its stored sessions must do.
    return found if snapshot.turns and snapshot.turns.stored else found + _unknown_turns(snapshot)


def _unknown_turns(snapshot: Snapshot) -> list[str]:
    problem = snapshot.turns and snapshot.turns.problem
    return [f"Whether a turn is in progress is unknown. {problem}"] if problem else []


def earlier_turns(turns: Turns, listed_before: Collection[str] | None, changed: int) -> tuple[str, ...]:
    """The sessions that may still have a turn under the config from before `changed`.

    A session stays among them until it is seen idle: a turn that waited behind another keeps the config that it was
    queued under, though its start is later.
    """
    if listed_before is not None:
        return tuple(turn.session for turn in turns.active if turn.session in listed_before)
    return tuple(turn.session for turn in turns.active if (turn.started or 0) < changed + _QUEUED)
