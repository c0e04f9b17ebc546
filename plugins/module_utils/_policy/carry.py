"""Which of the workspace's paths are copied into which sandbox directory."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Sequence

from .._errors import SandboxError
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.paths import inside
from .._openclaw.routing import SandboxLayout, main_layout
from .._openclaw.words import Access, Mode, Scope
from .profiles import Profile


def carry_paths(given: Iterable[str] | None) -> list[str]:
    """The paths in one spelling, without those that lie in another."""
    paths = set()
    for text in given or ():
        path = posixpath.normpath(text.strip())
        if not text.strip() or path.startswith(("/", "~")) or inside(path, "..") or "\0" in path:
            raise SandboxError(
                f"{text[:80]!r} is not a path within the workspace, and nothing was changed. Give carry "
                "(openclaw_sandbox_carry) relative paths, such as MEMORY.md or projects/site."
            )
        paths.add(path)
    return sorted(path for path in paths if not is_covered(path, paths - {path}))


def is_covered(path: str, others: Collection[str]) -> bool:
    return any(other == "." or inside(path, other) for other in others)


def rollout_targets(config: GatewayConfig, profile: Profile) -> list[SandboxLayout]:
    """The main session's directory of each agent whose main session has one."""
    if profile.mode is Mode.NON_MAIN:
        raise SandboxError(
            "Under team, sandboxes serve only the people who are kept from the workspace, so nothing is carried into "
            "them, and nothing was changed. Set openclaw_sandbox_carry for production's hosts alone."
        )
    agents = [agent for agent in config.container_agents if agent.mode is Mode.ALL and agent.access is not Access.RW]
    return checked_targets(config, [main_layout(config, agent) for agent in agents])


def checked_targets(config: GatewayConfig, layouts: Sequence[SandboxLayout]) -> list[SandboxLayout]:
    for layout in layouts:
        agent, problem = layout.agent, None
        if agent.scope is Scope.SHARED:
            problem = "has shared scope, so every agent would see the copies. Give it scope agent or session"
        elif agent.mode is not Mode.ALL:
            problem = "sandboxes only the people who are kept from the workspace. Roll out production first"
        elif layout.scope_key != main_layout(config, agent).scope_key:
            problem = "has session scope, where files are carried for the main session alone. Name that one"
        if problem:
            raise SandboxError(f"Nothing was carried or changed. Agent {agent.id} {problem}, or carry nothing.")
    return list(layouts)
