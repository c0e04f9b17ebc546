"""What a rollout does on a host, decided from one snapshot."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum

from .._errors import SandboxError, listed
from .._facts.gateway import Evidence, LoadState
from .._facts.snapshot import Sandbox, Snapshot
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.routing import SandboxLayout
from .._openclaw.spec import spec_of
from .._openclaw.times import MINUTE
from .._openclaw.words import Mode
from .audit import audit_findings
from .findings import Finding, Severity, with_severity
from .groups import RestartTerms, check_renewal, renews_groups
from .inventory import as_lines
from .load import MEND_REJECTED, can_show_reload
from .moves import Move, moves_between, renamed_directories
from .profiles import Profile
from .proof_plan import ProofStatus, proof_status
from .provision_plan import why_stopped
from .work import needs_turns, work_in_the_way

_PREREQUISITES = ("engine-unavailable", "image-missing")  # The host role provides these.
_IN_FLIGHT = MINUTE  # For this long after a change, the gateway may still be about to load it.


class Activation(Enum):
    NONE = enum.auto()  # The gateway is stopped, or has the config.
    CONFIRM = enum.auto()  # See that it loads the config, and restart it only as a last resort.
    RESTART = enum.auto()


@dataclass(frozen=True)
class Intent:
    """What the operator asks for. The snapshot that goes with it shows the host under the new config."""

    profile: Profile
    exempt: frozenset[str] = frozenset()
    keep_escapes: bool = False
    writes: bool = False
    previous: GatewayConfig | None = None  # The config that the write replaces, unless that one is invalid.
    restarts: RestartTerms = field(default_factory=RestartTerms)
    chosen_backend: str | None = None  # Where nobody had named one.
    hand_edits: tuple[Finding, ...] = ()  # It accepts those that are drift.
    reverted: tuple[Finding, ...] = ()  # The hand edits that the write takes back.
    scope_note: str | None = None  # Why the write keeps senders apart.


@dataclass(frozen=True)
class RolloutPlan:
    writes: bool
    proves: bool
    activation: Activation
    renews_groups: bool
    also_stops: tuple[str, ...]  # The units that stop with the gateway.
    chosen_backend: str | None
    completes_marker: bool
    same_load: bool  # The gateway stays on the config of the last confirmed load, so the marker's list of turns holds.
    awaits_earlier_turns: bool  # Those that began before the load may still run commands on the host.
    replace: tuple[Sandbox, ...]
    running_work: tuple[str, ...]
    moves: tuple[Move, ...]
    accepts: tuple[Finding, ...]  # The hand edits that it records as the host's settings.
    findings: tuple[Finding, ...]  # Those that the rollout leaves as they are.
    lacking: tuple[Finding, ...]  # What must be provided before it can run.
    carries: bool = False

    @property
    def restarts(self) -> bool:
        return self.activation is Activation.RESTART

    @property
    def activates(self) -> bool:
        return self.writes or self.completes_marker or self.renews_groups or self.activation is not Activation.NONE

    @property
    def changes(self) -> bool:
        return self.activates or self.carries or bool(self.replace or self.accepts)


def plan_rollout(snapshot: Snapshot, intent: Intent) -> RolloutPlan:
    """Raises if the profile would not hold, whatever the host role provides."""
    findings = lasting_findings(snapshot, intent)
    if not intent.writes and snapshot.load and snapshot.load.state is LoadState.REJECTED:
        raise SandboxError(
            f"The gateway has turned its config down, and might not start on it either: {snapshot.load.words}\n"
            f"Nothing was changed. {MEND_REJECTED}"
        )
    activation, renews = _activation(snapshot, intent), renews_groups(snapshot, intent.restarts)
    return RolloutPlan(
        writes=intent.writes,
        proves=intent.writes or proof_status(snapshot) is not ProofStatus.PROVED,
        activation=activation,
        renews_groups=renews,
        also_stops=snapshot.bystanders.units if renews else (),
        chosen_backend=intent.chosen_backend,
        completes_marker=snapshot.marker is not None,
        same_load=not intent.writes and snapshot.load is not None and snapshot.load.recorded,
        awaits_earlier_turns=_awaits_earlier_turns(snapshot, intent, activation),
        replace=tuple(snapshot.drifted),
        running_work=tuple(work_in_the_way(snapshot, restart=activation is Activation.RESTART)),
        moves=(*moves_between(intent.previous or snapshot.config, snapshot.config), *renamed_directories(snapshot)),
        accepts=tuple(with_severity(intent.hand_edits, Severity.DRIFT)),
        findings=tuple(finding for finding in findings if finding.id not in _PREREQUISITES),
        lacking=tuple(dict.fromkeys(finding for finding in findings if finding.id in _PREREQUISITES)),
    )


def lasting_findings(snapshot: Snapshot, intent: Intent) -> list[Finding]:
    """The audit's findings, less those that a rollout mends. Raises for any that the host role cannot mend either."""
    check_renewal(snapshot, intent.restarts)
    mended = ["load-unknown", "not-proved"]
    if renews_groups(snapshot, intent.restarts):
        mended.append("stale-groups")
    findings = [
        finding
        for finding in (*audit_findings(snapshot, intent.profile, intent.exempt), *intent.hand_edits)
        if finding.severity is not Severity.DRIFT and finding.id not in mended
    ]
    blocking = [finding for finding in blockers(findings, intent) if finding.id not in _PREREQUISITES]
    if blocking:
        raise refusal(blocking, intent.profile)
    return findings


def blockers(findings: Iterable[Finding], intent: Intent) -> list[Finding]:
    """The findings with which a run cannot be green. Only an escape can be waived."""
    waived = (Severity.ADVICE, Severity.ESCAPE) if intent.keep_escapes else (Severity.ADVICE,)
    return [finding for finding in dict.fromkeys(findings) if finding.severity not in waived]


def refusal(blocking: Sequence[Finding], profile: Profile) -> SandboxError:
    message = f"The {profile.name} profile would not hold, so nothing was changed:{listed(list(map(str, blocking)))}"
    if all(finding.severity is Severity.ESCAPE for finding in blocking):
        message += "\nTo go ahead all the same, set openclaw_sandbox_escapes: keep."
    remedies = [setting for finding in blocking for setting in finding.remedy]
    if remedies:
        message += f"\nTo fix it from the inventory, add these lines, or merge them with yours:\n{as_lines(remedies)}"
    return SandboxError(message, findings=[finding.result() for finding in blocking])


def _activation(snapshot: Snapshot, intent: Intent) -> Activation:
    process, marker, load = snapshot.gateway.process, snapshot.marker, snapshot.load
    if process is None:
        stopped_by_us = marker is not None and marker.restarting
        return Activation.RESTART if stopped_by_us else Activation.NONE
    if snapshot.gateway.release is None or renews_groups(snapshot, intent.restarts):
        return Activation.RESTART
    if not intent.writes and load and load.state is LoadState.LOADED:
        return Activation.CONFIRM if marker else Activation.NONE
    just_changed = load is not None and snapshot.now - load.changed < _IN_FLIGHT
    if can_show_reload(snapshot.config, process) and (intent.writes or marker or just_changed):
        return Activation.CONFIRM
    return Activation.RESTART


def _awaits_earlier_turns(snapshot: Snapshot, intent: Intent, activation: Activation) -> bool:
    if intent.profile.mode is Mode.OFF or activation is Activation.RESTART:
        return False
    if activation is Activation.CONFIRM:
        return True
    # Someone else changed the settings, the gateway took them without a restart, and no rollout has waited since.
    load = snapshot.load
    return load is not None and load.by is not Evidence.START and not load.same_settings


def needs_turns_before(snapshot: Snapshot, *, restart: bool) -> bool:
    """Whether the gateway must be asked before a rollout begins."""
    return snapshot.gateway.process is not None if restart else needs_turns(snapshot, snapshot.drifted)


def gets_successor(snapshot: Snapshot, sandbox: Sandbox) -> SandboxLayout | None:
    """A drifted sandbox in use is made anew at once, where we can. OpenClaw makes the others on their next use."""
    if not (sandbox.layout and sandbox.running and sandbox.is_hot(snapshot.now)) or why_stopped(snapshot):
        return None
    return sandbox.layout if spec_of(snapshot.config, sandbox.layout, snapshot.disk).resolved else None
