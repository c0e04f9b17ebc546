"""Where an agent's sessions work before and after a change. Their files stay where they are."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from .._facts.snapshot import Snapshot
from .._openclaw.contents import STATE_FILES
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.names import ScopeKey, is_qualified_slug
from .._openclaw.releases import release_of
from .._openclaw.routing import layout_of, main_key, main_layout, route
from .._openclaw.words import Access, Mode, Scope
from .directories import keys_by_directory
from .findings import Finding

# OpenClaw's own in a sandbox directory.
_NOT_BROUGHT = (".git", ".openclaw", ".agents", "skills", "BOOTSTRAP.md", STATE_FILES[0])


class Move(NamedTuple):
    """Under session scope, a path is the root that holds a directory for each session."""

    agent: str
    old: str
    new: str
    command: str | None  # What copies the files along, where they go from one sandbox directory to another.


class _Place(NamedTuple):
    folder: str
    own_directory: str | None = None  # Of the main session, or of all. None in the workspace.
    per_session: bool = False


def moves_between(before: GatewayConfig, after: GatewayConfig) -> tuple[Move, ...]:
    if before is after:
        return ()
    return tuple(dict.fromkeys(move for agent in after.agents for move in _moves_of(before, after, agent)))


def _moves_of(before: GatewayConfig, after: GatewayConfig, name: str) -> Iterator[Move]:
    pairs = {}
    for main in (False, True):
        old, new = (_place(config, config.agent(name), main=main) for config in (before, after))
        if old != new:
            pairs[old, new] = main
    for (old, new), includes_main in pairs.items():
        source, target = old.own_directory, new.own_directory or new.folder
        is_one_folder = includes_main or not (old.per_session or new.per_session)
        command = copy_command(after, source, target) if source and is_one_folder else None
        yield Move(name, old.folder, new.folder, command)


def _place(config: GatewayConfig, agent: Agent, *, main: bool) -> _Place:
    on_host = agent.mode is Mode.OFF or (main and agent.mode is Mode.NON_MAIN)
    if on_host or agent.access is Access.RW:
        return _Place(agent.workspace)
    directory = main_layout(config, agent).directory
    return _Place(agent.root, directory, True) if agent.scope is Scope.SESSION else _Place(directory, directory)


def copy_command(config: GatewayConfig, source: str, target: str) -> str | None:
    """Copies what is new or newer, follows no link in the source, and keeps a backup of each file that it replaces.

    There is none into a workspace, where a sender's AGENTS.md would become the agent's instructions.
    """
    if any(agent.workspace == target for agent in config.agents.values()):
        return None
    source, target = shlex.quote(source), shlex.quote(target)
    left_out = " ".join(f"! -name {name}" for name in _NOT_BROUGHT)
    copy = f"cp -a --update --backup=numbered -t {target} {{}} +"
    return f"mkdir -p {target} && find {source} -mindepth 1 -maxdepth 1 {left_out} -exec {copy}"


def renamed_directories(snapshot: Snapshot) -> tuple[Move, ...]:
    """The directories whose sessions get a new name for theirs from 2026.8.1 on.

    That is news until the new directory exists, and a rollout has proved the host on such a release.
    """
    present = {path for root in snapshot.config.roots for path in snapshot.directories.get(root, ())}
    earlier = sorted(path for path in present if not is_qualified_slug(posixpath.basename(path)))
    if not (earlier and snapshot.installed_release.workspace_in_scope_key):
        return ()
    config = replace(snapshot.config, release=snapshot.installed_release)
    just_upgraded = snapshot.proof is not None and not release_of(snapshot.proof.basis.release).workspace_in_scope_key
    keys, moves = keys_by_directory(snapshot), []
    for path in earlier:
        key = keys.get(posixpath.basename(path))
        agent = config.owner(key or "")
        if key and agent.uses_containers and agent.access is not Access.RW and ScopeKey.of(key).scope is agent.scope:
            new = layout_of(config, agent, key).directory
            if just_upgraded or new not in present:
                moves.append(Move(agent.id, path, new, copy_command(config, path, new)))
    return tuple(moves)


def stranded_work(config: GatewayConfig, path: str, key: str | None) -> Finding:
    """`key` is the session's or the agent's whose directory it was, if that is known."""
    message = f"{path} holds work, and no session uses it now."
    agent = config.agents.get(config.owner(key).id) if key else None
    if not (key and agent):
        return Finding("stranded-work", message, "Copy out what you need, and let directory_idle_days take it.")
    own = main_key(config, agent) if ScopeKey.of(key).scope is Scope.AGENT else key
    layout = route(config, own, None).layout
    command = copy_command(config, path, layout.mounted if layout else agent.workspace)
    fix = f"To copy it to where {own} works now, run this as the gateway's user, and then move it away:\n{command}"
    if not command:
        fix = "Review its files, which any sender may have written, and copy out only those that you need."
    return Finding("stranded-work", message, fix, agent=agent.id)
