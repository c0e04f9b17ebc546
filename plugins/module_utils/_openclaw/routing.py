"""Whether a session is sandboxed, and in which sandbox."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

from .._errors import SandboxError
from .._json5.editor import KeyPath
from .gateway_config import Agent, GatewayConfig
from .names import SHARED, ScopeKey, agent_id, agent_in, container_name, qualified, slug, trimmed
from .values import dotted, get, items
from .words import Access, Mode, Scope

_OUTSIDE_EXEC_HOSTS = ("gateway", "node")
_SENDER_KEY = re.compile(r"agent:[^:]+:[^:]+:[^:]+:direct:.+")


class ChatSettings(NamedTuple):
    """The choices stored with one session."""

    required: bool = False
    opted_out: bool = False
    exec_host: str | None = None
    model: str | None = None
    runtime: str | None = None
    turn_started: int | None = None  # Of a turn that was not seen to end.


@dataclass(frozen=True)
class SandboxLayout:
    """One sandbox's names and folders. `mounted` is what its working directory shows."""

    agent: Agent
    scope_key: str
    name: str
    directory: str
    mounted: str
    skills: str
    own_mounted: str
    own_skills: str


class Route(NamedTuple):
    """`layout` is None on the host, and where session state picks the sandbox."""

    agent: Agent
    sandboxed: bool
    reason: str
    layout: SandboxLayout | None = None


def main_key(config: GatewayConfig, agent: Agent) -> str:
    return "global" if get(config.value, "session", "scope") == "global" else f"agent:{agent.id}:main"


def canonical_key(config: GatewayConfig, key: str) -> str:
    """The key under which OpenClaw stores and judges a session: every alias of the main session becomes one."""
    key, agent = trimmed(key), config.owner(key)
    return main_key(config, agent) if key in ("main", f"agent:{agent.id}:main") else key


def layout_of(config: GatewayConfig, agent: Agent, key: str) -> SandboxLayout:
    """The sandbox that this agent's settings give to a session key, or to an unqualified scope key."""
    scope_key = {Scope.SHARED: SHARED, Scope.SESSION: trimmed(key)}.get(agent.scope, f"agent:{agent.id}")
    if scope_key != SHARED and config.release.workspace_in_scope_key:
        scope_key = qualified(scope_key, agent.own_workspace)
    elif agent.scope is Scope.AGENT and not agent_in(key):
        scope_key = "agent:main"
    prefix = agent.docker["containerPrefix"] + ("podman-" if agent.backend == "podman" else "")
    name = container_name(prefix, scope_key, config.release)
    directory = agent.own_root if scope_key == SHARED else f"{agent.own_root}/{slug(scope_key)}"
    mounted, skills, on_host = directory, f"{directory}/skills", config.paths.view.on_host
    if agent.access is Access.RW:
        mounted = agent.own_workspace
        skills = f"{config.paths.own_skills_workspaces}/{slug(scope_key)}/.openclaw/sandbox-skills/skills"
    return SandboxLayout(agent, scope_key, name, on_host(directory), on_host(mounted), on_host(skills), mounted, skills)


def route(config: GatewayConfig, key: str, chat: ChatSettings | None) -> Route:
    if not trimmed(key) or not (agent_in(key) or config.default_agent):
        raise SandboxError(f"The session key {key!r} names no agent. Write it in full, as agent:<id>:<session>.")
    agent = config.owner(key)
    key = main_key(config, agent) if trimmed(key) == "main" else key
    mode = f"{dotted(config.origin(agent, 'sandbox', 'mode'))} is {agent.mode}"
    if chat and chat.required:
        return Route(agent, True, "its creator's role requires a sandbox of its own")
    if agent.mode is Mode.OFF:
        return Route(agent, False, mode)
    if chat and chat.opted_out and config.release.chat_opt_out:
        return Route(agent, False, "an administrator opted this chat out of the sandbox")
    if agent.mode is Mode.NON_MAIN:
        if canonical_key(config, key) == main_key(config, agent):
            return Route(agent, False, f"{mode}, and this is the main session")
        mode += ", and this is not the main session"
    return Route(agent, True, mode, layout_of(config, agent, key))


def main_layout(config: GatewayConfig, agent: Agent) -> SandboxLayout:
    """The agent's one sandbox or, under session scope, that of its main session."""
    key = main_key(config, agent) if agent.scope is Scope.SESSION else f"agent:{agent.id}"
    return layout_of(config, agent, key)


class OutsideExec(NamedTuple):
    """Where commands go in place of the sandbox. `path` is the key that says so, or empty for a chat's own choice."""

    host: str
    path: KeyPath


def exec_host_path(config: GatewayConfig, agent: Agent) -> KeyPath:
    return config.origin(agent, "tools", "exec", "host", inherited=())


def outside_exec(config: GatewayConfig, agent: Agent, chat: ChatSettings | None = None) -> OutsideExec | None:
    """Where a sandboxed session's commands run, unless that is its sandbox."""
    if chat and chat.required:
        return None
    if chat and chat.exec_host:
        chosen = OutsideExec(chat.exec_host, ())
    else:
        path = exec_host_path(config, agent)
        chosen = OutsideExec(get(config.value, *path), path)
    return chosen if chosen.host in _OUTSIDE_EXEC_HOSTS else None


def may_serve(scope_key: ScopeKey, agent: str, session: str) -> bool:
    """Whether a turn of this session can be working in this agent's sandbox."""
    if scope_key.scope is Scope.SHARED:
        return True
    if agent_in(session) not in (None, agent):
        return False
    if scope_key.scope is not Scope.SESSION:
        return True
    own, key = scope_key.bare.lower(), session.lower()
    # A direct message in the main session gets the sandbox of a key that is made from its sender.
    if key in ("global", "main", f"agent:{agent}:main") and _SENDER_KEY.fullmatch(own):
        return True
    # A thread or a job's run extends its parent's key, and either may be the one that is listed.
    return f"{own}:".startswith(f"{key}:") or f"{key}:".startswith(f"{own}:")


def bindings_of(config: GatewayConfig, agent: Agent) -> list[KeyPath]:
    bindings = items(get(config.value, "bindings"))
    return [("bindings", index) for index, binding in bindings if agent_id(str(get(binding, "agentId"))) == agent.id]
