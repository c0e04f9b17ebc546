"""Inventory lines that an operator can paste."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from .._json5.editor import KeyPath
from .._openclaw.gateway_config import Agent
from .._openclaw.values import DEFAULT_SANDBOX

_PLAIN_KEY = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z_][\w-]*")


class Setting(NamedTuple):
    """A variable's name with the keys below it, and the value to give there. None removes the key."""

    keys: tuple[str, ...]
    value: str | bool | tuple[str, ...] | None


def setting_for(agent: Agent, path: KeyPath, value: str | bool | tuple[str, ...] | None) -> Setting:
    """What gives a key of the config this value. The key is this agent's own, or one that all agents share."""
    keys = tuple(map(str, path))
    if agent.path and path[:3] == agent.path:
        variable = "openclaw_sandbox_agents" if path[3] == "sandbox" else "openclaw_agent_tool_settings"
        return Setting((variable, agent.id, *keys[4:]), value)
    if path[:3] == DEFAULT_SANDBOX:
        return Setting(("openclaw_sandbox_settings", *keys[3:]), value)
    return Setting(
        ("openclaw_session_settings" if path[0] == "session" else "openclaw_tool_settings", *keys[1:]), value
    )


def as_lines(settings: Iterable[Setting]) -> str:
    """YAML, with a line for each variable."""
    merged: dict[str, Any] = {}
    for keys, value in settings:
        branch = merged
        for key in keys[:-1]:
            branch = branch.setdefault(key, {})
        branch[keys[-1]] = value
    return "\n".join(f"{variable}: {_flow(value)}" for variable, value in merged.items())


def _flow(value: Any) -> str:
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    members = (
        f"{key if _PLAIN_KEY.fullmatch(key) else json.dumps(key)}: {_flow(inner)}" for key, inner in value.items()
    )
    return "{" + ", ".join(members) + "}"
