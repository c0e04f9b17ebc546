"""Which tools a sandboxed session has, with the policy's lists read as OpenClaw reads them."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterable
from typing import Any

from .._json5.editor import KeyPath
from .gateway_config import Agent, GatewayConfig
from .tool_catalog import MEMORY_TOOLS, SAFE_TOOLS, TOOL_GROUPS, list_tools
from .values import get, items

DEFAULT_ALLOW = (
    *("exec", "process", "read", "write", "edit", "apply_patch", "image", "subagents", "session_status"),
    *("sessions_list", "sessions_history", "sessions_send", "sessions_spawn"),
)
DEFAULT_DENY = ("browser", "canvas", "computer", "mobile_ui", "nodes", "cron", "gateway")
# The other tools of the releases that cannot list theirs for us.
HOST_ONLY = ("agents_list", "memory_get", "memory_search", "message", "tts", "web_fetch", "web_search")

_SPELLINGS = {"exec": ("exec", "bash"), "apply_patch": ("apply_patch", "apply-patch"), "cron": ("cron", "automations")}


def names(patterns: Iterable[Any], tool: str) -> bool:
    """Whether a list names this tool: in any letter case, by an alias, by a group or by a pattern with `*`."""
    spellings = _SPELLINGS.get(tool, (tool,))
    for pattern in (str(pattern).strip().lower() for pattern in patterns):
        if tool in TOOL_GROUPS.get(pattern, ()):
            return True
        literal = pattern.replace("[", "[[]").replace("?", "[?]")  # Only `*` is special.
        if any(fnmatch.fnmatchcase(spelling, literal) for spelling in spellings):
            return True
    return False


def policy_path(config: GatewayConfig, agent: Agent, name: str) -> KeyPath:
    """The key that gives this agent's sandbox its `allow`, `alsoAllow` or `deny` list."""
    return config.origin(agent, "tools", "sandbox", "tools", name, inherited=())


def policy_list(config: GatewayConfig, agent: Agent, name: str) -> list[Any] | None:
    found = get(config.value, *policy_path(config, agent, name))
    return found if isinstance(found, list) and (name != "alsoAllow" or config.release.also_allow) else None


def agent_allows(config: GatewayConfig, agent: Agent, tool: str) -> bool:
    """Whether the lists that apply in and outside a sandbox leave the agent this tool."""
    blocks = [get(config.value, "tools"), get(config.value, *agent.path, "tools") if agent.path else None]
    for block in blocks:
        allow, deny = ([entry for _index, entry in items(get(block, name))] for name in ("allow", "deny"))
        if names(deny, tool) or (allow and not names(allow, tool)):
            return False
    return True


def sandbox_allows(config: GatewayConfig, agent: Agent, tool: str) -> bool:
    allow, also, deny = (policy_list(config, agent, name) for name in ("allow", "alsoAllow", "deny"))
    named = names([*(allow or ()), *(also or ())], tool)
    denied_by_default = tool in DEFAULT_DENY and not (named and config.release.also_allow)
    denied = denied_by_default if deny is None else names(deny, tool)
    allows_all = allow == []
    allowed = named or allows_all or (allow is None and tool in DEFAULT_ALLOW)
    return allowed and not denied and agent_allows(config, agent, tool)


def find_granting_path(config: GatewayConfig, agent: Agent, tool: str) -> KeyPath:
    """Return the key of the list that gives this agent's sandbox `tool`."""
    is_added = names(policy_list(config, agent, "alsoAllow") or (), tool)
    return policy_path(config, agent, "alsoAllow" if is_added else "allow")


def find_host_tools(config: GatewayConfig, agent: Agent) -> list[str]:
    """Return the tools of this agent's sandbox that are not known to be safe, and the patterns that may match such."""
    allow, also, deny = (policy_list(config, agent, name) for name in ("allow", "alsoAllow", "deny"))
    if not (also or allow is not None):
        return []
    closed_groups = TOOL_GROUPS.keys() - {"group:plugins"} if config.release.known else set()
    patterns = {str(entry).strip().lower() for entry in (*(["*"] if allow == [] else allow or ()), *(also or ()))}
    patterns -= {"", *(spelling for spellings in _SPELLINGS.values() for spelling in spellings)}
    open_ended = {pattern for pattern in patterns if "*" in pattern or pattern.startswith("group:")} - closed_groups
    tools = {*list_tools(config.release), *(patterns - open_ended - closed_groups)} - SAFE_TOOLS - {*MEMORY_TOOLS}
    granted = [tool for tool in tools if sandbox_allows(config, agent, tool)]
    return sorted((*granted, *(pattern for pattern in open_ended if not names(deny or (), pattern))))
