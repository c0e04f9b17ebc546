"""Renders the report as one page, with every value escaped."""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..module_utils._openclaw.sizes import size_text
from ..module_utils._policy.findings import Severity, from_error
from ._outcomes import TRY_PING

_WHOSE = re.compile(r"^agents\.(?:defaults|entries\.[^.]+|list)|\[\d+\]")
_TEMPLATES = Path(__file__).parents[2] / "roles/report/templates"


@dataclass
class Cause:
    """Findings that repeat one another, on a host or across the fleet."""

    id: str
    severity: str
    findings: list[Mapping[str, Any]] = field(default_factory=list)
    hosts: dict[str, None] = field(default_factory=dict)


def page(report: Mapping[str, Any]) -> str:
    loader = FileSystemLoader(_TEMPLATES)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(size=size_text, causes=lambda host: causes([host]))
    style, script = ((_TEMPLATES / name).read_text() for name in ("report.css", "report.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = environment.get_template("report.html.j2")
    return template.render(report, fleet_causes=causes(report["hosts"]), style=style, script=script, script_hash=digest)


def causes(hosts: Iterable[Mapping[str, Any]]) -> list[Cause]:
    """Worst first, and then the most widespread. A host that gave no answer has that as its cause."""
    found: dict[tuple[str, str], Cause] = {}
    for host in hosts:
        for finding in [_no_answer(host["error"])] if host["error"] else host["findings"]:
            cause = found.setdefault(_kind_of(finding), Cause(finding["id"], finding["severity"]))
            cause.findings.append(finding)
            cause.hosts[host["name"]] = None
    return sorted(found.values(), key=lambda cause: (list(Severity).index(Severity(cause.severity)), -len(cause.hosts)))


def _kind_of(finding: Mapping[str, Any]) -> tuple[str, str]:
    """One key is one cause, whichever agent has it. What is unknown has no key, and is told apart by its fix."""
    if finding["severity"] == Severity.UNKNOWN:
        return finding["id"], finding["fix"]
    return finding["id"], _WHOSE.sub("", finding["key"] or "")


def _no_answer(error: str) -> dict[str, Any]:
    return {**from_error("unreadable", error, TRY_PING).result(), "id": "no-answer"}
