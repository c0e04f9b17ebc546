"""The account of one rollout."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._errors import listed
from .._facts.gateway import Status
from .._facts.snapshot import Sandbox, Snapshot
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.values import dotted
from .._policy.backend import CHOICE
from .._policy.escape_senders import describe_prompt_files
from .._policy.findings import Finding, Severity, ordered, with_severity
from .._policy.losses import dropped_env, lost_tools_warning, read_only_workspaces
from .._policy.rollout_plan import Intent, RolloutPlan
from .activate import Activated
from .carry import Carriage
from .prove import Proved
from .read import SandboxReader
from .results import describe_proof, describe_set_aside, describe_verdict, diff_of_lists
from .write import ConfigChange, backup_results


@dataclass(frozen=True)
class RolloutOutcome:
    """What a run did, or in a preview would do."""

    reader: SandboxReader
    snapshot: Snapshot
    activated: Activated
    replaced: Sequence[Sandbox]
    outdated: bool = False  # The run has changed the host, or waited, since the snapshot.
    proved: Proved | None = None
    provided: Mapping[str, Any] | None = None
    findings: Sequence[Finding] = ()
    carried: Sequence[Carriage] = ()


def rollout_result(change: ConfigChange, intent: Intent, plan: RolloutPlan, outcome: RolloutOutcome) -> dict[str, Any]:
    activated = outcome.activated
    result: dict[str, Any] = {
        "changed": plan.changes or bool(outcome.replaced),
        "deferred": False,
        "needs_root": False,
        "chosen_backend": plan.chosen_backend,
        "replaced": [_replacement(sandbox, outcome.snapshot.now) for sandbox in outcome.replaced],
        "set_aside": [describe_set_aside(each) for each in outcome.snapshot.set_aside],
        "carried": [each.result() for each in outcome.carried],
        "accepted": [finding.result() for finding in plan.accepts],
        "reverted": [finding.result() for finding in intent.reverted],
        "moved_workspaces": [move._asdict() for move in plan.moves],
        "gateway": {
            "running": outcome.snapshot.gateway.status is Status.RUNNING or activated.restarted,
            "restarted": activated.restarted,
            "confirmed_by": activated.confirmed_by,
        },
        "also_stopped": list(plan.also_stops),
        "proof": describe_proof(_with_fresh_proof(plan, outcome)),
        "lost_tools": outcome.proved.lost_tools if outcome.proved else {},
        "read_only_workspaces": read_only_workspaces(outcome.snapshot.config),
        "dropped_env": dropped_env(outcome.snapshot.config),
        "unverified": list(_unverified(plan, outcome)),
        "diff": [change.diff(), diff_of_lists((), _consequences(plan, outcome), "the host")],
        **backup_results(activated.backups),
        **describe_verdict(outcome.findings),
    }
    if outcome.provided:
        result["changed"] = result["changed"] or outcome.provided["changed"]
        result["sandboxes"] = outcome.provided["sandboxes"]
        result["diff"].append(outcome.provided["diff"])
    return result


def _with_fresh_proof(plan: RolloutPlan, outcome: RolloutOutcome) -> Snapshot:
    """A preview that lacks an engine or an image has proved too little to count."""
    if outcome.proved and not plan.lacking:
        return replace(outcome.snapshot, proof=outcome.proved.proof)
    return outcome.snapshot


def _unverified(plan: RolloutPlan, outcome: RolloutOutcome) -> Iterator[str]:
    yield from (finding.message for finding in plan.lacking)
    if outcome.proved:
        yield from outcome.proved.proof.unverified
    has_setup = any(agent.docker.get("setupCommand") for agent in outcome.snapshot.config.container_agents)
    if outcome.proved and has_setup and outcome.reader.installation.check_mode:
        yield "A preview does not run setupCommand."


def _replacement(sandbox: Sandbox, now: int) -> dict[str, Any]:
    settings = [drift.setting for drift in sandbox.drift]
    return {"name": sandbox.name, "agent": sandbox.agent.id, "settings": settings, "recently_used": sandbox.is_hot(now)}


def _consequences(plan: RolloutPlan, outcome: RolloutOutcome) -> Iterator[str]:
    for sandbox in outcome.replaced:
        yield f"replace {sandbox.name} ({', '.join(drift.setting for drift in sandbox.drift)})"
    for carriage in outcome.carried:
        yield f"carry {', '.join(carriage.paths)} into {carriage.layout.directory}"
    for finding in plan.accepts:
        yield f"accept {dotted(finding.path)}: {finding.message}"
    for move in plan.moves:
        yield f"agent {move.agent} works in {move.new}, not in {move.old}"
    if plan.renews_groups:
        yield "give the gateway the docker group, by a restart through its service manager"
    elif outcome.activated.restarted:
        yield "restart the gateway"
    for unit in plan.also_stops:
        yield f"stop {unit}"


def rollout_warnings(intent: Intent, plan: RolloutPlan, outcome: RolloutOutcome) -> Iterator[str]:
    if intent.scope_note:
        yield intent.scope_note
    prompt_files = list(describe_prompt_files(outcome.snapshot, intent.profile))
    if prompt_files and (plan.writes or outcome.reader.installation.check_mode):
        yield f"These workspace files are in the system prompt of untrusted senders:{listed(prompt_files)}"
    if intent.reverted:
        yield f"These hand edits are reverted:{_format_edits(intent.reverted)}"
    yield from _describe_effects(plan, outcome)


def _format_edits(findings: Sequence[Finding]) -> str:
    return listed([f"{dotted(finding.path)}: {finding.message}" for finding in findings], 10)


def _describe_effects(plan: RolloutPlan, outcome: RolloutOutcome) -> Iterator[str]:
    if plan.chosen_backend:
        yield CHOICE
    if plan.also_stops:
        yield f"These stop with the user's service manager, and come back if enabled:{listed(plan.also_stops)}"
    if outcome.proved:
        yield from _losses(outcome.snapshot.config, outcome.proved)
    if any(sandbox.is_hot(outcome.snapshot.now) for sandbox in outcome.replaced):
        yield "Sandboxes are replaced within five minutes of their use, so a turn may notice."
    if plan.accepts:
        yield f"These hand edits are accepted as the host's settings:{_format_edits(plan.accepts)}"
    if plan.moves:
        yield f"Sessions move to another folder, and their files stay in the old one:{listed(_moves(plan), 10)}"
    carried = [f"Agent {each.layout.agent.id}: {', '.join(each.paths)}" for each in outcome.carried]
    if carried:
        yield f"These are copied from the workspace into the sandbox directory:{listed(carried, 10)}"
    doubts = list(map(str, ordered(with_severity(outcome.findings, Severity.ESCAPE, Severity.UNKNOWN))))
    if doubts:
        yield f"The profile is not known to hold:{listed(doubts, 5)}"


def _losses(config: GatewayConfig, proved: Proved) -> Iterator[str]:
    if proved.lost_tools:
        yield lost_tools_warning(config, proved.lost_tools)
    if agents := read_only_workspaces(config):
        yield (
            f"OpenClaw {config.release.version} mounts /workspace read-only under workspaceAccess none, so these "
            f"agents cannot keep files: {', '.join(agents)}. It is writable from 2026.9.1 on."
        )
    if dropped := [f"{agent}: {', '.join(variables)}" for agent, variables in dropped_env(config).items()]:
        yield (
            "OpenClaw creates the container without these docker.env variables, which look like secrets, so "
            f"setupCommand does not get them:{listed(dropped, len(dropped))}"
        )


def _moves(plan: RolloutPlan) -> list[str]:
    lines = []
    for move in plan.moves:
        along = f"\nTo copy them along, run this as the gateway's user:\n{move.command}" if move.command else ""
        lines.append(f"Agent {move.agent}: from {move.old} to {move.new}{along}")
    return lines
