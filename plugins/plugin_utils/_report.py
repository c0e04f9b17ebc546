"""Gathers the hosts' audits into the content of report.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from ..module_utils._openclaw.secrets import masked
from ._outcomes import HostResult

FORMAT = 1
STATUSES = {False: "not-compliant", None: "unknown", True: "compliant"}  # Worst first.
# Commands and most settings stay out: a report gets passed around.
_SANDBOX_FIELDS = (
    "name",
    "agent",
    "serves",
    "state",
    "busy",
    "last_used",
    "expires",
    "size_bytes",
    "drift",
    "leftover",
)
_AGENT_FIELDS = ("id", "mode", "scope", "workspace_access", "backend", "audience", "limits")
_NO_ANSWER = "The host failed before its audit. See the output of ansible-playbook."


def fleet_report(
    hosts: Sequence[HostResult], profiles: Mapping[str, str | None], left_out: Sequence[str]
) -> dict[str, Any]:
    """`profiles` are the inventory's, for the hosts that gave no answer. `left_out` are the fleet's other hosts."""
    described = [_host(host, profiles.get(host.name)) for host in hosts]
    statuses = [host["status"] for host in described]
    return {
        "format": FORMAT,
        "generated": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "partial": bool(left_out),
        "left_out": list(left_out),
        "summary": {status: statuses.count(status) for status in STATUSES.values()},
        "hosts": sorted(described, key=lambda host: (list(STATUSES).index(host["compliant"]), host["name"])),
    }


def _host(host: HostResult, profile: str | None) -> dict[str, Any]:
    audit = host.result
    compliant, sandboxes, disk = (audit.get(key) for key in ("compliant", "sandboxes", "disk"))
    described = {
        "name": host.name,
        "status": STATUSES[compliant],
        "compliant": compliant,
        "error": None if "findings" in audit else masked(host.error or _NO_ANSWER, ()),
        "release": audit.get("release"),
        "profile": audit.get("profile") or profile,
        "findings": audit.get("findings", []),
        "sandboxes": sandboxes and [{key: each[key] for key in _SANDBOX_FIELDS} for each in sandboxes],
        "directories": audit.get("directories"),
        "disk_bytes": disk["at_least_bytes"] if disk and not disk["problems"] else None,
        "disk": disk,
        "agents": [_agent(agent) for agent in host.listed("agents")],
        "exempt_agents": host.listed("exempt_agents"),
        "gateway": audit.get("gateway"),
        "last_rollout": audit.get("last_rollout"),
    }
    if audit.get("proof"):
        described["proof"] = audit["proof"]
    return described


def _agent(agent: Mapping[str, Any]) -> dict[str, Any]:
    return {**{key: agent[key] for key in _AGENT_FIELDS}, "network": agent["settings"]["docker"]["network"]}
