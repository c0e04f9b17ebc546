"""Which containers and records a prune takes."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from .._facts.snapshot import Leftover, Sandbox, Snapshot
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.times import DAY, HOUR
from .._openclaw.words import Scope
from .reasons import Reason, Verdict
from .work import sessions_in

EXPIRY_REASONS = (Reason.IDLE, Reason.AGED, Reason.DRIFTED)


@dataclass(frozen=True)
class ContainerRules:
    """A limit of None leaves each agent's own setting in force."""

    reasons: Collection[str] = (Reason.IDLE, Reason.AGED)
    idle_hours: int | None = None
    max_age_days: int | None = None
    force: bool = False


def deadlines(config: GatewayConfig, sandbox: Sandbox, rules: ContainerRules) -> dict[Reason, int]:
    """The last moment at which each rule lets the sandbox stay. A limit of 0 switches its rule off."""
    prune = (config.defaults if sandbox.parsed_key.scope is Scope.SHARED else sandbox.agent.settings)["prune"]
    hours = prune["idleHours"] if rules.idle_hours is None else rules.idle_hours
    days = prune["maxAgeDays"] if rules.max_age_days is None else rules.max_age_days
    limits = {Reason.IDLE: (sandbox.last_used, hours * HOUR), Reason.AGED: (sandbox.created, days * DAY)}
    return {reason: start + span for reason, (start, span) in limits.items() if span and reason in rules.reasons}


def judge_container(snapshot: Snapshot, sandbox: Sandbox, rules: ContainerRules) -> Verdict:
    if not sandbox.managed:
        return Verdict(False, Reason.UNMANAGED_BACKEND)
    if not rules.reasons:
        return Verdict(False, Reason.NOT_EXPIRED)
    if not sandbox.container:
        return _judge_record(snapshot, sandbox)
    if sandbox.outdated is Leftover.UNFINISHED:
        return Verdict(True, Reason.UNFINISHED)
    due, protection = _due(snapshot, sandbox, rules), _protection(snapshot, sandbox)
    if due and rules.force:
        return Verdict(True, due)
    if protection:
        return Verdict(False, protection)
    if not due:
        return Verdict(False, Reason.NOT_EXPIRED)
    if sandbox.running and snapshot.turns and snapshot.turns.problem:
        return Verdict(False, Reason.TURNS_UNKNOWN)
    return Verdict(True, due)


def _judge_record(snapshot: Snapshot, sandbox: Sandbox) -> Verdict:
    if sandbox.name in snapshot.foreign_names:
        return Verdict(False, Reason.NAME_TAKEN)
    if snapshot.registry_problem:
        return Verdict(False, Reason.REGISTRY_READ_ONLY)
    return Verdict(True, Reason.NO_CONTAINER)


def _due(snapshot: Snapshot, sandbox: Sandbox, rules: ContainerRules) -> Reason | None:
    for reason, last in deadlines(snapshot.config, sandbox, rules).items():
        if snapshot.now > last:
            return reason
    return Reason.DRIFTED if sandbox.drift and Reason.DRIFTED in rules.reasons else None


def _protection(snapshot: Snapshot, sandbox: Sandbox) -> Reason | None:
    if sandbox.paused:
        return Reason.PAUSED
    if sandbox.commands or sessions_in(snapshot, sandbox):
        return Reason.BUSY
    return Reason.RECENTLY_USED if sandbox.is_hot(snapshot.now) else None
