"""The table with which each playbook ends."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..module_utils._openclaw.sizes import size_text
from ..module_utils._openclaw.words import plural
from ._outcomes import TRY_PING, HostResult, Outcome
from ._screen import Screen

_MOST_SESSIONS = 8


def rollout_summary(screen: Screen, hosts: Sequence[HostResult]) -> None:
    screen.host_rows(by_outcome(hosts))
    restarted = [host.name for host in hosts if host.result.get("gateway", {}).get("restarted")]
    replacing = [host for host in hosts if host.listed("replaced")]
    if restarted or replacing:
        screen.line()
    if restarted:
        screen.row("restarts", len(restarted), screen.hosts(restarted))
    if replacing:
        count = sum(len(host.listed("replaced")) for host in replacing)
        screen.row(
            "replaced", count, f"{plural('container', count)} on {screen.hosts(host.name for host in replacing)}"
        )
    causes_and_notes(screen, hosts)


def undo_summary(screen: Screen, hosts: Sequence[HostResult]) -> None:
    rollout_summary(screen, hosts)
    undone = [host for host in hosts if host.result.get("undone")]
    in_place = [host.name for host in undone if not host.listed("moved_workspaces")]
    if in_place:
        screen.line()
        screen.line(f"Agents stay in the folders where they wrote in the meantime, on {screen.hosts(in_place)}.")
    if all(host.outcome is Outcome.UNCHANGED for host in hosts) and not undone:
        screen.line()
        screen.line("That run is undone already. An undo never goes on to an earlier one.")


def prune_summary(screen: Screen, hosts: Sequence[HostResult]) -> None:
    screen.host_rows({label: names for label, names in by_outcome(hosts).items() if names})
    screen.line()
    for label in ("removed", "kept"):
        reasons: dict[str, Counter[str]] = defaultdict(Counter)
        for item in (item for host in hosts for item in host.listed(label)):
            reasons[item["kind"]][item["reason"]] += 1
        for kind, counts in reasons.items():
            total, why = sum(counts.values()), ", ".join(f"{count} {reason}" for reason, count in counts.most_common())
            screen.row(label, total, f"{plural(kind, total)}: {why}")
        if not reasons:
            screen.row(label, 0)
    freed, trashed = (sum(host.result.get(name, 0) for host in hosts) for name in ("freed_bytes", "trashed_bytes"))
    screen.line(f"Space freed: {size_text(freed)}. Moved to the trash: {size_text(trashed)}.")
    screen.groups("Restored", [(host.name, path) for host in hosts for path in host.listed("restored")], exact=True)
    causes_and_notes(screen, hosts)


def report_summary(screen: Screen, report: Mapping[str, Any], page: str) -> None:
    statuses = {status.replace("-", " "): status for status in report["summary"]}
    screen.host_rows(
        {
            label: [host["name"] for host in report["hosts"] if host["status"] == status]
            for label, status in statuses.items()
        }
    )
    screen.line()
    if report["left_out"]:
        screen.line(f"This report is partial. It leaves out {screen.hosts(report['left_out'])}.")
    screen.line(f"The page is {page}")


def session_summary(screen: Screen, hosts: Sequence[HostResult]) -> None:
    searched = [host for host in hosts if "sessions" in host.result]
    found = [(host, each) for host in searched for each in host.listed("sessions") if each["known"]]
    screen.row("hosts searched", len(searched))
    screen.row("matches", len(found))
    for host, session in screen.first(found, _MOST_SESSIONS):
        screen.line()
        screen.line(f"{session['key']} on {host.name}")
        for label, words in _session_rows(session):
            screen.field(label, words)
    for host in searched:
        done = list(_session_work(host.result)) if not host.error else []
        if done:
            screen.line()
        for words in done:
            screen.line(f"{host.name}: {words}")
    causes_and_notes(screen, hosts)


def _session_rows(session: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "runs", f"{'in a sandbox' if session['sandboxed'] else 'on the host'}: {session['reason']}"
    if session["container"]:
        yield "container", f"{session['container']} ({session['state']})"
    if session["directory"]:
        size = "missing or unreadable" if session["size_bytes"] is None else size_text(session["size_bytes"])
        yield "directory", f"{session['directory']} ({size})"
    if session["last_used"]:
        yield "last used", session["last_used"]
    if session["also_serves"]:
        others = session["also_serves"]
        yield "shared with", ", ".join(others[:3]) + (" and more" if others[3:] else "")


def _session_work(result: Mapping[str, Any]) -> Iterator[str]:
    if result.get("dest"):
        yield f"exported {result['files']} {plural('file', result['files'])} to {result['copy'] or 'the controller'}"
    if "containers" in result:
        yield from (f"removed the container {name}" for name in result["containers"])
        yield from (f"moved {path} to the trash" for path in result["directories"])


def by_outcome(hosts: Sequence[HostResult]) -> dict[str, list[str]]:
    return {outcome.value: [host.name for host in hosts if host.outcome is outcome] for outcome in Outcome}


def causes_and_notes(screen: Screen, hosts: Sequence[HostResult]) -> None:
    screen.groups("Causes", [(host.name, cause) for host in hosts for cause in _causes(host)])
    screen.groups("Notes", [(host.name, note) for host in hosts for note in host.listed("notes")], exact=True)


def _causes(host: HostResult) -> Iterator[str]:
    """A refusal over findings has one cause for each, so that hosts which share only some are grouped too."""
    if host.outcome is Outcome.REFUSED and host.listed("findings"):
        for finding in host.listed("findings"):
            key = f"{finding['key']}: " if finding["key"] else ""
            yield f"{key}{finding['message']}\nFix: {finding['fix']}"
    elif host.outcome is Outcome.UNREACHABLE:
        yield f"{host.error}\nFix: {TRY_PING}"
    elif host.error:
        yield host.error
