"""The one verdict on a host, which ends a rollout and makes a report."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from .._facts.record import Allowances
from .._facts.snapshot import Snapshot
from .._host import trees
from .._host.originals import Originals
from .._openclaw.words import Mode
from .._policy.audit import audit_findings
from .._policy.directories import keys_by_directory, unused_directories
from .._policy.findings import Finding, Severity
from .._policy.hand_edits import hand_edit_findings
from .._policy.moves import stranded_work
from .._policy.profiles import PROFILES, profile_with
from .compare import Comparison, InventoryOptions
from .read import SandboxReader

_MOST_LOOKED_INTO = 20


class Judgement(NamedTuple):
    profile: str | None
    exempt: frozenset[str]
    findings: list[Finding]


def judge_host(reader: SandboxReader, snapshot: Snapshot, options: InventoryOptions) -> Judgement:
    """Without a profile in the options, the host is held to its last rollout's, or else to that of its own mode."""
    installation = reader.installation
    last = installation.record.rollout
    recorded = last.terms if last and last.terms.profile and not options.profile else None
    if recorded:
        exempt = list(recorded.exempt) if options.exempt_agents is None else options.exempt_agents
        options = replace(options, profile=recorded.profile, exempt_agents=exempt)
    profile = PROFILES[options.profile] if options.profile else profile_with(snapshot.config.defaults["mode"])
    comparison = Comparison(installation, profile, options)
    if recorded:
        allowances = comparison.profile.allowances
        public_memory = recorded.allowances.public_memory if options.public_memory is None else allowances.public_memory
        sharing = (*allowances.sharing, *recorded.allowances.sharing)
        comparison.profile = profile._replace(allowances=Allowances(public_memory, sharing, allowances.share))
    findings = audit_findings(snapshot, comparison.profile, comparison.exempt)
    loosening = comparison.loosening_edits(snapshot)
    findings += hand_edit_findings(comparison.wanted, comparison.hand_edits, loosening, reverts=comparison.reverts)
    findings += comparison.setting_drift()
    loosened_paths = comparison.find_loosened_paths(snapshot)
    findings = [
        replace(finding, severity_override=Severity.ESCAPE)
        if finding.path in loosened_paths and finding.severity is Severity.DRIFT
        else finding
        for finding in findings
    ]
    findings += _stranded_work(reader, snapshot)
    if options.profile or profile.mode is not Mode.OFF:
        return Judgement(profile.name, comparison.exempt, findings)
    message = "The sandbox is off, and neither the inventory nor a rollout says that it should be."
    findings.append(Finding("profile-unknown", message, "Set openclaw_sandbox_profile, or roll a profile out."))
    return Judgement(None, comparison.exempt, findings)


def _stranded_work(reader: SandboxReader, snapshot: Snapshot) -> Iterator[Finding]:
    """Looking into a directory takes time, so past a number they are only counted."""
    unused = unused_directories(snapshot)
    if not unused:
        return
    originals = Originals(snapshot.config, reader.installation.gateway.package_folder())
    keys = keys_by_directory(snapshot)
    for path in unused[:_MOST_LOOKED_INTO]:
        if trees.holds_work(path, originals):
            yield stranded_work(snapshot.config, path, keys.get(os.path.basename(path)))
    if unused[_MOST_LOOKED_INTO:]:
        message = f"No session uses {len(unused) - _MOST_LOOKED_INTO} more directories, which may hold work."
        yield Finding(
            "stranded-work", message, "Run prune.yml, which removes those that hold none, and lists the rest."
        )
