"""sandbox_audit: whether a profile holds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from .._errors import SandboxError
from .._facts.gateway import Status
from .._facts.record import ChangeState, LastRollout
from .._facts.snapshot import Snapshot
from .._host.clock import iso
from .._policy.findings import Finding, unreadable
from .._policy.proof_plan import is_provided
from .._steps.compare import InventoryOptions
from .._steps.holdings import describe_holdings
from .._steps.installation import Installation
from .._steps.prove import ProofFailedError, prove
from .._steps.read import SandboxReader
from .._steps.results import describe_agents, describe_proof, describe_verdict
from .._steps.verdict import judge_host
from .._steps.write import ConfigChange


@dataclass(frozen=True)
class AuditOptions(InventoryOptions):
    inspect: bool
    prove: bool


def audit(installation: Installation, options: AuditOptions) -> dict[str, Any]:
    installation = replace(installation, sure_of_release=True)
    result: dict[str, Any] = {"changed": False, "profile": options.profile, "agents": [], "exempt_agents": []}
    result.update(release=None, gateway=None, proof=None)
    try:
        document = installation.document
        last = installation.record.rollout
        result["last_rollout"] = last and _describe_rollout(last)
        result["profile"] = options.profile or (last and last.terms.profile)
        result["release"] = installation.release.version
        reader = SandboxReader(installation, document)
        snapshot = reader.snapshot(with_load=True)
        findings: list[Finding] = []
        if options.prove:
            snapshot, findings = _prove_afresh(reader, snapshot)
        result.update(gateway=snapshot.gateway.status, proof=describe_proof(snapshot), agents=describe_agents(snapshot))
        if options.inspect and not snapshot.unread_engines:
            result.update(describe_holdings(snapshot, sizes=True))
        judgement = judge_host(reader, snapshot, options)
        findings += judgement.findings
        result.update(profile=judgement.profile, exempt_agents=sorted(judgement.exempt))
    except SandboxError as error:
        findings = [unreadable(str(error))]
    return {**result, **describe_verdict(findings)}


def _describe_rollout(last: LastRollout) -> dict[str, Any]:
    described: dict[str, Any] = {"time": iso(last.time), "profile": last.terms.profile, "change": None}
    if last.change:
        undone = last.change.state is ChangeState.UNDONE
        described["change"] = {"run": last.change.run, "time": iso(last.change.time), "undone": undone}
    return described


def _prove_afresh(reader: SandboxReader, snapshot: Snapshot) -> tuple[Snapshot, list[Finding]]:
    """An audit changes nothing, so the proof is shown and not recorded."""
    document = reader.installation.document
    if snapshot.gateway.status is Status.UNKNOWN or not all(
        is_provided(snapshot, agent) for agent in snapshot.config.container_agents
    ):
        return snapshot, []  # The audit has a finding for that.
    try:
        with reader.installation.exclusively():
            proved = prove(reader, snapshot, ConfigChange(document, document), None)
    except SandboxError as error:
        failures = error.failures if isinstance(error, ProofFailedError) else [str(error)]
        fix = "Correct the settings in the inventory, and run the profile's playbook."
        return replace(snapshot, proof=None), [Finding("proof-failed", failure, fix) for failure in failures]
    return replace(snapshot, proof=proved.proof), []
