"""What agents lose under their sandbox settings, and how an operator can give it back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.spec import SECRET_NAME
from .._openclaw.tool_catalog import SAFE_TOOLS
from .._openclaw.tool_policy import (
    DEFAULT_ALLOW,
    DEFAULT_DENY,
    HOST_ONLY,
    agent_allows,
    names,
    policy_list,
    policy_path,
    sandbox_allows,
)
from .._openclaw.words import Access
from .inventory import Setting, as_lines, setting_for


def modelled_tools(config: GatewayConfig, agent: Agent, *, sandboxed: bool) -> list[str]:
    """A session's tools by our model, for the releases that cannot list them."""
    allows = sandbox_allows if sandboxed else agent_allows
    known = (*DEFAULT_ALLOW, *HOST_ONLY, "browser", "canvas", "nodes", "cron", "gateway")
    return [tool for tool in known if allows(config, agent, tool)]


def lost_tools_warning(config: GatewayConfig, lost: Mapping[str, Sequence[str]]) -> str:
    """Names every tool, since those that go unnamed are found missing in use."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for name, tools in lost.items():
        alike.setdefault(tuple(tools), []).append(name)
    lines = [f"\n- {', '.join(agents)}: {', '.join(tools)}" for tools, agents in alike.items()]
    name, tools = next(iter(lost.items()))
    example = next((tool for tool in ("web_search", *tools) if tool in tools and tool in SAFE_TOOLS), None)
    warning = f"Sandboxed sessions lose these tools, by agent:{''.join(lines)}"
    if example:
        settings = as_lines(keeping(config, config.agents[name], example))
        warning += f"\nTo keep one, such as {example}, add this to the inventory:\n{settings}"
    return warning


def keeping(config: GatewayConfig, agent: Agent, tool: str) -> list[Setting]:
    """The settings that give an agent's sandboxed sessions this tool, and change nothing else."""
    key = "alsoAllow" if config.release.also_allow else "allow"
    present = policy_list(config, agent, key)
    if present is None:
        present = [] if config.release.also_allow else list(DEFAULT_ALLOW)
    settings = [setting_for(agent, policy_path(config, agent, key), (*present, tool))]
    denied = policy_list(config, agent, "deny")
    if denied is None and not config.release.also_allow:
        denied = list(DEFAULT_DENY)
    if denied and names(denied, tool):
        rest = tuple(pattern for pattern in denied if not names([pattern], tool))
        settings.append(setting_for(agent, policy_path(config, agent, "deny"), rest))
    return settings


def read_only_workspaces(config: GatewayConfig) -> list[str]:
    """The agents that have a sandbox directory to themselves, which their release mounts read-only."""
    if Access.NONE not in config.release.read_only_under:
        return []
    return [agent.id for agent in config.container_agents if agent.access is Access.NONE]


def dropped_env(config: GatewayConfig) -> dict[str, list[str]]:
    """The `docker.env` variables that OpenClaw leaves out for looking like secrets, by agent."""
    if not config.release.drops_secret_env:
        return {}
    names_of = {
        agent.id: [name for name in agent.docker["env"] if SECRET_NAME.search(name.strip())]
        for agent in config.container_agents
    }
    return {agent: dropped for agent, dropped in names_of.items() if dropped}
