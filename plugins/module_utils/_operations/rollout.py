"""sandbox_rollout: read, plan, prove, apply, and audit on a fresh read."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._errors import SandboxError, listed, reporting_change
from .._facts.gateway import LoadState
from .._facts.record import ChangeState
from .._facts.snapshot import Sandbox, Snapshot
from .._host.identity import user_name
from .._host.runs import new_run_id
from .._host.stores.record import update_record
from .._openclaw.routing import main_layout
from .._openclaw.settings import changed_keys
from .._policy.audit import audit_findings
from .._policy.carry import carry_paths, rollout_targets
from .._policy.findings import Finding
from .._policy.groups import check_renewal
from .._policy.provision_plan import has_own_sandbox
from .._policy.rollout_plan import Activation, RolloutPlan, blockers, needs_turns_before, plan_rollout, refusal
from .._steps.activate import Activated, Activator, NeedsRootError, Patience, check_may_restart, record_load
from .._steps.carry import Carriage, carry, plan_carry
from .._steps.compare import NO_INVENTORY
from .._steps.debris import clear_debris
from .._steps.installation import Installation
from .._steps.needs import read_needs
from .._steps.propose import ProfileOptions, Proposal, propose
from .._steps.prove import Proved, prove
from .._steps.provide import provide
from .._steps.read import SandboxReader
from .._steps.recording import Recorder
from .._steps.remove import preview_removal
from .._steps.results import describe_verdict
from .._steps.rollout_result import RolloutOutcome, rollout_result, rollout_warnings
from .._steps.settle import settle
from .._steps.verdict import judge_host
from .._steps.wait import LATER_OR_FORCE, wait_for_quiet


@dataclass(frozen=True)
class RolloutOptions(ProfileOptions):
    run_id: str | None
    carry: list[str] | None
    wait: int
    gateway_timeout: int
    provision: bool
    defer: bool
    defer_restart: bool

    @property
    def patience(self) -> Patience:
        return Patience(self.wait, self.force, self.gateway_timeout, self.restart_command)


def rollout(installation: Installation, options: RolloutOptions) -> dict[str, Any]:
    try:
        return _roll_out(replace(installation, sure_of_release=True), options)
    except NeedsRootError as error:
        if not options.defer_restart:
            raise
        return {"changed": False, **error.results, "deferred": True, "needs_root": True, "user": user_name()}


def _roll_out(installation: Installation, options: RolloutOptions) -> dict[str, Any]:
    with installation.exclusively():
        if options.undo and not _is_to_undo(installation, options.undo):
            return {"changed": False, "deferred": False, "needs_root": False, "undone": None}
        proposal = propose(installation, options)
        recorder = Recorder(installation, proposal, None if options.undo else options.run_id or new_run_id())
        reader = SandboxReader(installation, proposal.change.after)
        snapshot = reader.snapshot(with_load=not proposal.intent.writes)
        if snapshot.load and snapshot.load.state is LoadState.REJECTED:
            proposal.change.validate(installation)  # This names the keys at fault, where it can.
        plan = plan_rollout(snapshot, proposal.intent)
        carriages = _plan_carry(reader, proposal, options)
        plan = replace(plan, carries=bool(carriages))
        if options.defer and _must_prepare(reader, snapshot, options):
            return {"changed": False, "deferred": True, "needs_root": False}
        if plan.lacking and not installation.check_mode:
            raise refusal(plan.lacking, proposal.intent.profile)
        if (plan.restarts or plan.renews_groups) and not installation.check_mode:
            check_may_restart(installation, options.patience, renew_groups=plan.renews_groups)
        proved = _try_out(reader, snapshot, proposal, plan)
        if installation.check_mode:
            outcome = _preview(reader, snapshot, proposal, plan)
        else:
            _wait(reader, proposal, plan, options.patience)
            with reporting_change(changed=plan.carries):
                carriages = [carry(installation, each) for each in carriages]
                outcome = _apply(reader, snapshot, proposal, plan, options.patience, recorder)
        outcome = replace(_with_proof(outcome, proved), carried=carriages)
        with reporting_change(changed=plan.changes and not installation.check_mode):
            if options.provision and not plan.lacking:
                outcome = _provision(outcome, force=options.force or installation.check_mode)
            if not installation.check_mode:
                outcome = _closing_audit(outcome, proposal, options)
    for warning in rollout_warnings(proposal.intent, plan, outcome):
        installation.warn(warning)
    return {**rollout_result(proposal.change, proposal.intent, plan, outcome), "undone": options.undo}


def _is_to_undo(installation: Installation, run: str) -> bool:
    change = installation.record.rollout.change if installation.record.rollout else None
    return change is not None and change.run == run and change.state is not ChangeState.UNDONE


def _plan_carry(reader: SandboxReader, proposal: Proposal, options: RolloutOptions) -> list[Carriage]:
    paths = [] if options.undo else carry_paths(options.carry)
    return (
        plan_carry(reader.installation, rollout_targets(reader.config, proposal.intent.profile), paths) if paths else []
    )


def _must_prepare(reader: SandboxReader, snapshot: Snapshot, options: RolloutOptions) -> bool:
    needs = read_needs(reader, snapshot, snapshot.config.container_agents, options)
    if needs.obstacles:
        raise SandboxError(f"Nothing was installed or changed:{listed(needs.obstacles)}")
    return not needs.ready


def _preview(reader: SandboxReader, snapshot: Snapshot, proposal: Proposal, plan: RolloutPlan) -> RolloutOutcome:
    installation = reader.installation
    work = plan.running_work
    if needs_turns_before(snapshot, restart=plan.restarts):
        work = plan_rollout(replace(reader.snapshot(with_turns=True), load=snapshot.load), proposal.intent).running_work
    if work:
        installation.warn(f"The rollout would wait for this:{listed(work)}")
    preview_removal(reader, plan.replace)
    doubts = [Finding("unreadable", finding.message, "The real run provides it.") for finding in plan.lacking]
    activated = Activated(restarted=plan.restarts)
    return RolloutOutcome(reader, snapshot, activated, plan.replace, findings=[*plan.findings, *doubts])


def _wait(reader: SandboxReader, proposal: Proposal, plan: RolloutPlan, patience: Patience) -> None:
    installation, change = reader.installation, proposal.change
    if not patience.force and (plan.restarts or any(sandbox.running for sandbox in plan.replace)):
        work = wait_for_quiet(installation, change.after, patience.wait, restart=plan.restarts)
        if work:
            raise SandboxError(
                f"Work is still running after the wait, so nothing was changed:{listed(work)}\n{LATER_OR_FORCE}"
            )
    if plan.renews_groups:  # The proof and the wait have taken time.
        check_renewal(SandboxReader(installation.afresh(), change.after).snapshot(), proposal.intent.restarts)


def _apply(
    reader: SandboxReader,
    snapshot: Snapshot,
    proposal: Proposal,
    plan: RolloutPlan,
    patience: Patience,
    recorder: Recorder,
) -> RolloutOutcome:
    installation, change = reader.installation, proposal.change
    activated = Activated()
    if plan.activates:
        activated = Activator(installation, change, plan, patience, recorder).run()
    else:
        with _if_writable(installation):
            recorder.note_rollout()
    replaced: Sequence[Sandbox] = ()
    with reporting_change(changed=plan.changes):
        if activated.restarted:
            plan = replace(plan, awaits_earlier_turns=False)
        if plan.changes or plan.awaits_earlier_turns:
            replaced = settle(installation, change.after, plan, patience)
        recorder.note_end()
        if snapshot.load and snapshot.load.by and not (snapshot.load.recorded or plan.activates):
            with _if_writable(installation):
                record_load(installation, snapshot.load.by)
    return RolloutOutcome(reader, snapshot, activated, replaced, outdated=plan.changes or plan.awaits_earlier_turns)


def _try_out(reader: SandboxReader, snapshot: Snapshot, proposal: Proposal, plan: RolloutPlan) -> Proved | None:
    if not reader.installation.check_mode:
        clear_debris(reader, snapshot)
    if plan.proves:
        return prove(reader, snapshot, proposal.change, proposal.intent.previous)
    if plan.activation is not Activation.NONE:  # A gateway does not start on an invalid file.
        proposal.change.validate(reader.installation)
    return None


def _with_proof(outcome: RolloutOutcome, proved: Proved | None) -> RolloutOutcome:
    installation = outcome.reader.installation
    if proved is None:
        return outcome
    if not installation.check_mode:
        with _if_writable(installation):
            update_record(installation.paths, proof=proved.proof)
    # A proof takes seconds, in which the host may have changed.
    return replace(outcome, proved=proved, outdated=not installation.check_mode)


@contextlib.contextmanager
def _if_writable(installation: Installation) -> Iterator[None]:
    """The profile holds without its record too, as on a host whose config is read-only."""
    try:
        yield
    except SandboxError as error:
        installation.warn(f"The rollout record is out of date, so later runs are slower and miss hand edits. {error}")


def _current(outcome: RolloutOutcome) -> RolloutOutcome:
    """The outcome with a fresh read of the host, if the run has changed it or waited since the last."""
    if not outcome.outdated:
        return outcome
    reader = SandboxReader(outcome.reader.installation.afresh())
    return replace(outcome, reader=reader, snapshot=reader.snapshot(with_load=True), outdated=False)


def _closing_audit(outcome: RolloutOutcome, proposal: Proposal, options: RolloutOptions) -> RolloutOutcome:
    """The very audit that the report runs. What an undo has brought back may well fail it."""
    outcome, intent = _current(outcome), proposal.intent
    if changed_keys(proposal.change.after.value, outcome.reader.installation.document.value):
        raise SandboxError("Something else changed the sandbox settings during the rollout. Run again.")
    findings = judge_host(outcome.reader, outcome.snapshot, NO_INVENTORY if options.undo else options).findings
    faults = blockers(
        audit_findings(outcome.snapshot, intent.profile, intent.exempt) if options.undo else findings, intent
    )
    if faults:
        message = f"The profile does not hold after the rollout:{listed(list(map(str, faults)))}"
        raise SandboxError(message, **describe_verdict(findings))
    return replace(outcome, findings=findings)


def _provision(outcome: RolloutOutcome, *, force: bool) -> RolloutOutcome:
    outcome = _current(outcome)
    config = outcome.snapshot.config
    layouts = [main_layout(config, agent) for agent in config.container_agents if has_own_sandbox(agent)]
    provided = provide(outcome.reader, outcome.snapshot, layouts, force=force)
    return replace(outcome, provided=provided, outdated=provided["changed"])
