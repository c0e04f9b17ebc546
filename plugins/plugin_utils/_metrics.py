"""The report in Prometheus's text format. It names hosts and findings, and never a session."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

Sample = tuple[Mapping[str, object], float]

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


def metrics(report: Mapping[str, Any]) -> str:
    """What is unknown has no sample, so that it cannot pass for zero."""
    hosts, generated = report["hosts"], datetime.fromisoformat(report["generated"]).timestamp()
    disks = [({"host": host["name"]}, host["disk"]) for host in hosts if host["disk"]]
    families = (
        _gauge("report_timestamp_seconds", "When the report was made.", [({}, generated)]),
        _gauge(
            "report_hosts_left_out", "The fleet's hosts that the report leaves out.", [({}, len(report["left_out"]))]
        ),
        _gauge(
            "compliant",
            "1 if the host is known to hold its profile, else 0.",
            (({"host": host["name"], "profile": host["profile"] or ""}, host["compliant"] is True) for host in hosts),
        ),
        _gauge(
            "status",
            "1 for the host's status, and 0 for the others.",
            (
                ({"host": host["name"], "status": status}, host["status"] == status)
                for host in hosts
                for status in report["summary"]
            ),
        ),
        _gauge("findings", "The audit's findings.", _counts(hosts, "findings", ("id", "severity"))),
        _gauge("sandboxes", "The host's sandboxes.", _counts(hosts, "sandboxes", ("state",))),
        _gauge(
            "disk_bytes",
            "What could be read of the sandbox directories and the trash. Workspaces are left out.",
            ((labels, disk["at_least_bytes"]) for labels, disk in disks),
        ),
        _gauge("trash_bytes", "The trash's part of that.", ((labels, disk["trash_bytes"]) for labels, disk in disks)),
        _gauge(
            "disk_complete", "1 if all of it could be read.", ((labels, not disk["problems"]) for labels, disk in disks)
        ),
    )
    return "".join(line for family in families for line in family)


def _counts(hosts: Iterable[Mapping[str, Any]], name: str, by: tuple[str, ...]) -> Iterator[Sample]:
    for host in hosts:
        for values, count in Counter(tuple(item[key] for key in by) for item in host[name] or ()).items():
            yield {"host": host["name"], **dict(zip(by, values))}, count


def _gauge(name: str, meaning: str, samples: Iterable[Sample]) -> Iterator[str]:
    name = f"openclaw_sandbox_{name}"
    yield f"# HELP {name} {meaning}\n# TYPE {name} gauge\n"
    for labels, value in samples:
        pairs = ",".join(f'{label}="{str(text).translate(_ESCAPES)}"' for label, text in labels.items())
        yield f"{name}{{{pairs}}} {int(value)}\n" if pairs else f"{name} {int(value)}\n"
