"""Tools through which a sandboxed session gets something done on the host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .._json5.editor import KeyPath
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.tool_policy import names, sandbox_allows
from .._openclaw.values import DEFAULT_SANDBOX, get, items
from .._openclaw.words import Mode
from .completion import ISOLATED_EXECUTOR
from .findings import ROLL_OUT, Finding, agent_finding
from .inventory import setting_for


def code_mode(config: GatewayConfig, agent: Agent) -> Iterator[Finding]:
    """With the executor `node`, Code Mode runs the model's JavaScript in the gateway's process."""
    if not config.release.code_mode_on_host:
        return
    shared: KeyPath = ("tools", "codeMode", "executor")
    deciding = config.origin(agent, "tools", "codeMode", "executor", inherited=())
    for path in dict.fromkeys((deciding, shared)):  # A new agent would get the shared one.
        executor = get(config.value, *path)
        if executor == "node" or (executor is None and path == deciding and _may_be_on(config, agent)):
            message = "Code Mode runs the model's JavaScript in the gateway's process, on the host."
            fix = f"Set it to {ISOLATED_EXECUTOR}." if executor else ROLL_OUT
            remedy = [setting_for(agent, path, ISOLATED_EXECUTOR)] if executor else []
            yield agent_finding("code-mode", agent.id, path, message, fix, *remedy)


def _may_be_on(config: GatewayConfig, agent: Agent) -> bool:
    """Whether the config, the agent or one of its models switches Code Mode on. Without the key, it is."""
    switches = [get(config.value, "tools", "codeMode", default="auto")]
    tables = [get(config.value, "agents", "defaults", "models")]
    if agent.path:
        switches.append(get(config.value, *agent.path, "tools", "codeMode"))
        tables.append(get(config.value, *agent.path, "models"))
    switches += [get(entry, "codeMode") for table in tables for _model, entry in items(table)]
    return any(switch.get("enabled") if isinstance(switch, dict) else switch for switch in switches)


def session_tools(config: GatewayConfig, agent: Agent, on_host: Sequence[Agent]) -> Iterator[Finding]:
    """`on_host` are the agents that have a session outside any sandbox."""
    if agent.mode is Mode.OFF:
        return
    path = (*DEFAULT_SANDBOX, "sessionToolsVisibility")
    sees_others = get(config.value, *path) == "all" and any(_can_send(config, agent, other) for other in on_host)
    if sees_others and sandbox_allows(config, agent, "sessions_send"):
        message = "A sandboxed session can send to one on the host, which then acts for it."
        yield Finding(
            "session-tools", message, "Set it to spawned.", path, remedy=(setting_for(agent, path, "spawned"),)
        )
    if config.release.guards_spawn or not sandbox_allows(config, agent, "sessions_spawn"):
        return
    path = config.origin(agent, "subagents", "allowAgents")
    allowed = [str(name).lower() for _index, name in items(get(config.value, *path))]
    for other in on_host:
        if other.mode is Mode.OFF and (other.id in allowed or "*" in allowed):
            message = f"A sandboxed session can spawn agent {other.id}, which works on the host."
            yield agent_finding("session-tools", agent.id, path, message, "Take that agent off the list.")


def _can_send(config: GatewayConfig, sender: Agent, receiver: Agent) -> bool:
    visibility = get(config.value, "tools", "sessions", "visibility", default=config.release.session_visibility)
    if sender.id == receiver.id:
        return visibility in ("agent", "all")
    between = get(config.value, "tools", "agentToAgent")
    allowed = [name for _index, name in items(get(between, "allow"))] or ["*"]
    enabled = get(between, "enabled", default=config.release.agent_to_agent)
    return bool(visibility == "all" and enabled and names(allowed, sender.id) and names(allowed, receiver.id))
