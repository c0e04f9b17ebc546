"""sandbox_info: what runs, what lies on disk, and where a session would go."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._facts.snapshot import Snapshot
from .._host.stores.registry.formats import stale_files
from .._openclaw.routing import outside_exec
from .._openclaw.values import dotted
from .._openclaw.words import Scope
from .._policy.sessions import Session, Sessions
from .._steps.holdings import describe_holdings
from .._steps.installation import Installation
from .._steps.read import SandboxReader
from .._steps.results import describe_agents, directory_of

_MOST_OTHERS = 100
_OF_A_SESSION = (
    "agent",
    "sandboxed",
    "sandbox_key",
    "scope_key",
    "container",
    "state",
    "directory",
    "size_bytes",
    "last_used",
)


@dataclass(frozen=True)
class InfoOptions:
    sessions: list[str] | None
    sizes: bool


def info(installation: Installation, options: InfoOptions) -> dict[str, Any]:
    snapshot = SandboxReader(installation).complete_snapshot()
    paths, release = installation.paths, installation.release
    holdings = describe_holdings(snapshot, sizes=options.sizes)
    return {
        "changed": False,
        "release": release.version,
        "config_path": paths.config,
        "state_dir": paths.state,
        "registry": {"format": release.registry, "stale_files": stale_files(paths, release)},
        "gateway_container": snapshot.gateway_container and snapshot.gateway_container.name,
        "agents": describe_agents(snapshot),
        **holdings,
        "sessions": list(_describe_sessions(snapshot, options.sessions or (), holdings)),
    }


def _describe_sessions(
    snapshot: Snapshot, asked: Sequence[str], holdings: Mapping[str, Any]
) -> Iterator[dict[str, Any]]:
    sessions = Sessions(snapshot)
    sandboxes = {each["name"]: each for each in holdings["sandboxes"]}
    directories = {each["path"]: each for each in holdings["directories"]}
    with_files = {
        each["key"]
        for each in holdings["directories"]
        if not each["path"].startswith(snapshot.config.paths.skills_workspaces)
    }
    for text in asked:
        matches = sessions.matching(text)
        if not matches:
            reason = snapshot.chats.problem or "No stored chat, registry row or container has this chat id."
            unknown = {"known": False, "has_files": False, "certain": False, "reason": reason, "also_serves": []}
            yield {"match": text, "key": text, **unknown, **dict.fromkeys(_OF_A_SESSION)}
        for session in matches:
            layout = session.route.layout
            sandbox = sandboxes.get(layout.name, {"state": "missing"}) if layout else {}
            directory = directories.get(directory_of(layout), {})
            others = sessions.others_in(layout, [session.key, session.sandbox_key]) if layout else []
            yield {
                "match": text,
                **_describe_route(snapshot, session),
                "known": session.known or (bool(directory) and session.route.agent.scope is Scope.SESSION),
                "has_files": bool(directory) or session.sandbox_key in with_files,
                "state": sandbox.get("state"),
                "size_bytes": directory.get("size_bytes"),
                "last_used": directory.get("last_used") or sandbox.get("last_used"),
                "also_serves": others[:_MOST_OTHERS],
            }


def _describe_route(snapshot: Snapshot, session: Session) -> dict[str, Any]:
    agent, sandboxed, reason, layout = session.route
    outside = outside_exec(snapshot.config, agent, snapshot.chats.find(snapshot.config, session.key))
    if sandboxed and outside:
        sandboxed = False
        reason += f", but {dotted(outside.path) or 'this chat'} sends its commands to the {outside.host}"
    return {
        "key": session.key,
        "agent": agent.id,
        "sandboxed": sandboxed,
        "reason": f"{reason}. {session.doubt}" if session.doubt else reason,
        "certain": not session.doubt,
        "sandbox_key": session.sandbox_key,
        "scope_key": layout and layout.scope_key,
        "container": layout and layout.name,
        "directory": directory_of(layout),
    }
