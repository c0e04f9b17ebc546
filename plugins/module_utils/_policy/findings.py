"""The audit's vocabulary."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._json5.editor import KeyPath
from .._openclaw.values import dotted
from .._openclaw.words import Word
from .inventory import Setting, as_lines


class Severity(Word):
    """Worst first."""

    ESCAPE = "escape"
    ERROR = "error"
    DRIFT = "drift"
    UNKNOWN = "unknown"
    ADVICE = "advice"


# The ids are stable: operators filter on them.
SEVERITIES: dict[Severity, tuple[str, ...]] = {
    Severity.ESCAPE: (
        "agent-mode",
        "agent-workspace-access",
        "exec-host",
        "elevated-exec",
        "exposing-mount",
        "chat-opt-out",
        "chat-exec-host",
        "host-runtime",
        "main-session-routing",
        "code-mode",
        "session-tools",
        "job-exec-host",
        "shared-scope",
        "senders-share-state",
        "memory-exposed",
        "loosened-by-hand",
    ),
    Severity.ERROR: (
        "engine-unavailable",
        "stale-groups",
        "gateway-container",
        "image-missing",
        "refused-at-creation",
        "name-taken",
        "container-paused",
        "exec-nowhere",
        "legacy-state",
        "proof-failed",
    ),
    Severity.DRIFT: ("profile-not-set", "setting-drift", "hand-edit", "container-drift", "config-not-loaded"),
    Severity.UNKNOWN: ("unreadable", "gateway-unknown", "load-unknown", "profile-unknown"),
    Severity.ADVICE: (
        "exempt",
        "not-proved",
        "network-on",
        "root-user",
        "writable-root",
        "capabilities",
        "dangerous-override",
        "no-memory-limit",
        "no-pid-limit",
        "limit-not-enforced",
        "shared-leftovers",
        "stranded-work",
        "mcp-hidden",
        "host-tools",
        "unmanaged-backend",
        "command-job",
        "no-host-exec",
        "browser-reachable",
        "settings-unused",
    ),
}
ROLL_OUT = "Run the profile's playbook."
_SEVERITY = {name: severity for severity, names in SEVERITIES.items() for name in names}


@dataclass(frozen=True)
class Finding:
    """`agent` is None where the key at fault is one that all agents share."""

    id: str
    message: str
    fix: str
    path: KeyPath = ()
    agent: str | None = None
    remedy: tuple[Setting, ...] = ()  # The inventory's way to the fix, where it has one.
    values: Mapping[str, Any] = field(default_factory=dict, compare=False)  # `wanted` and `actual`, without secrets.
    severity_override: Severity | None = None  # For the few ids whose severity depends on the senders or the cause.

    @property
    def severity(self) -> Severity:
        return self.severity_override or _SEVERITY[self.id]

    def result(self) -> dict[str, Any]:
        fix = f"{self.fix} In the inventory:\n{as_lines(self.remedy)}" if self.remedy else self.fix
        fields = {"agent": self.agent, "key": dotted(self.path) or None, "message": self.message, "fix": fix}
        return {"id": self.id, "severity": self.severity, **fields, **self.values}

    def __str__(self) -> str:
        sentences = f"{self.message} {self.fix}"
        return f"{dotted(self.path)}: {sentences}" if self.path else sentences


def agent_finding(name: str, agent: str, path: KeyPath, message: str, fix: str, *remedy: Setting) -> Finding:
    """A finding that names the agent only if the key is its own, so that a shared key is reported once."""
    own = path[:2] in (("agents", "list"), ("agents", "entries"))
    return Finding(name, message, fix, path, agent if own else None, remedy)


def ordered(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda finding: list(Severity).index(finding.severity))


def with_severity(findings: Iterable[Finding], *severities: Severity) -> list[Finding]:
    return [finding for finding in findings if finding.severity in severities]


def compliance(findings: Sequence[Finding]) -> bool | None:
    if with_severity(findings, Severity.ESCAPE, Severity.ERROR, Severity.DRIFT):
        return False
    return None if with_severity(findings, Severity.UNKNOWN) else True


def from_error(name: str, error: str, otherwise: str = "Mend that, and run again.") -> Finding:
    """Our errors give their cause in the first sentence, and then the fix."""
    cause, *fix = re.split(r"(?<=\.)\s+(?=[A-Z])", error, maxsplit=1)
    return Finding(name, cause, fix[0] if fix else otherwise)


def unreadable(problem: str) -> Finding:
    return from_error("unreadable", problem)
