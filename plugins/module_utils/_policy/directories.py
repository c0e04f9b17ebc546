"""Whose a sandbox directory is. Its name is a hash, so it is known only by the keys that lead to it."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence

from .._facts.snapshot import Snapshot
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.names import is_qualified_slug, qualified, slug, slugs_ever
from .._openclaw.routing import main_key, main_layout
from .._openclaw.words import Access, Scope


def keys_by_directory(snapshot: Snapshot) -> dict[str, str]:
    """The session key, or `agent:<id>`, of each name that an agent, a stored chat or a sandbox has or had."""
    config, keys = snapshot.config, {}
    mains = [(agent.id, main_key(config, agent)) for agent in config.agents.values()]
    for name, key in (*mains, *snapshot.chats.by_key):
        keys[slug(key)] = keys[slug(qualified(key, config.agent(name).own_workspace))] = key
    for agent in config.agents.values():
        keys.update(dict.fromkeys(_home_names(agent), f"agent:{agent.id}"))
    keys.update((slug(sandbox.scope_key), sandbox.parsed_key.bare) for sandbox in snapshot.sandboxes)
    return keys


def directories_in_use(config: GatewayConfig, directories: Mapping[str, Sequence[str]]) -> set[str]:
    """The directories in which today's config has sessions work. Under session scope, any session may come back."""
    agents = [agent for agent in config.container_agents if agent.access is not Access.RW]
    used = {main_layout(config, agent).directory for agent in agents}
    homes = {name for agent in config.agents.values() for name in _home_names(agent)}
    for root in {agent.root for agent in agents if agent.scope is Scope.SESSION}:
        for path in directories.get(root, ()):
            name = posixpath.basename(path)
            if name not in homes and is_qualified_slug(name) == config.release.workspace_in_scope_key:
                used.add(path)
    return used


def unused_directories(snapshot: Snapshot) -> list[str]:
    """The directories to which no session comes any more. A shared sandbox uses all of its root."""
    config, used = snapshot.config, directories_in_use(snapshot.config, snapshot.directories)
    used.update(
        f"{each.agent.root}/{slug(each.scope_key)}"
        for each in snapshot.sandboxes
        if each.parsed_key.scope is Scope.ISOLATED
    )
    return [
        path for root in config.roots if root not in used for path in snapshot.directories[root] if path not in used
    ]


def _home_names(agent: Agent) -> set[str]:
    return slugs_ever(f"agent:{agent.id}", [agent.own_workspace])
