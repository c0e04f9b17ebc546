"""The smallest set of edits that gives a config the requested settings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .._errors import SandboxError
from .._json5.editor import REMOVE, KeyPath
from .._openclaw.names import agent_id
from .._openclaw.schema import SESSION, TOOL_PATHS, governing_settings, roster, suggestion
from .._openclaw.settings import changed_keys, put_back
from .._openclaw.values import DEFAULT_SANDBOX, get, same
from .request import Request, without_nulls

_UNTOUCHED = object()


def entry_of(entries: dict[str, KeyPath], name: str) -> KeyPath:
    if not name.strip() or agent_id(name) not in entries:
        fix = (
            suggestion(name, entries)
            if entries
            else "It lists no agents, so give these settings for all, as in openclaw_sandbox_settings."
        )
        raise SandboxError(f"The config has no agent {name!r}, and nothing was changed. {fix}")
    return entries[agent_id(name)]


def edits_for(config: dict[str, Any], request: Request, *, exclusive: bool = False) -> dict[KeyPath, Any]:
    """With `exclusive`, a block that is given loses the keys that it does not name."""
    edits: dict[KeyPath, Any] = {}
    for path, wanted in _blocks(config, DEFAULT_SANDBOX, request.sandbox, request.agents).items():
        edits.update(_edits(path, get(config, *path), wanted, exclusive))
    if request.session is not None:
        current = get(config, "session")
        if isinstance(current, dict):  # Its other keys are not ours to remove.
            current = {key: value for key, value in current.items() if key in SESSION or key in request.session}
        edits.update(_edits(("session",), current, request.session, exclusive))
    for path, wanted in _blocks(config, ("tools",), request.tools, request.agent_tools).items():
        edits.update(_tool_edits(path, get(config, *path), wanted, exclusive))
    return edits


def _blocks(
    config: dict[str, Any], path: KeyPath, for_all: dict[str, Any] | None, by_agent: Mapping[str, dict[str, Any]]
) -> dict[KeyPath, Any]:
    """The block for all agents at `path`, and each agent's own block of the same name."""
    blocks, entries = {} if for_all is None else {path: for_all}, roster(config)
    for name, block in by_agent.items():
        if blocks.setdefault((*entry_of(entries, name), path[-1]), block) != block:
            raise SandboxError(f"The agent {agent_id(name)} is given twice, in two spellings. Keep one.")
    return blocks


def _tool_edits(path: KeyPath, current: Any, wanted: Any, exclusive: bool) -> Iterator[tuple[KeyPath, Any]]:
    absent = None if exclusive else _UNTOUCHED
    for keys in TOOL_PATHS:
        value = None if wanted.get(keys[0], _UNTOUCHED) is None else get(wanted, *keys, default=absent)
        if value is None and get(current, *keys) is not None:
            yield (*path, *keys), REMOVE
        elif value is not None and value is not _UNTOUCHED:
            yield from _edits((*path, *keys), get(current, *keys), value, exclusive)


def _edits(path: KeyPath, current: Any, wanted: Any, exclusive: bool) -> Iterator[tuple[KeyPath, Any]]:
    if not (isinstance(wanted, dict) and isinstance(current, dict)):
        value = without_nulls(wanted)
        if value != {} and not same(current, value):
            yield path, value
        return
    if exclusive:
        wanted = {**dict.fromkeys(current), **wanted}
    for key, inner in wanted.items():
        if inner is not None:
            yield from _edits((*path, key), current.get(key), inner, exclusive)
        elif key in current:
            yield (*path, key), REMOVE


def rollback_edits(before: dict[str, Any], written: dict[str, Any], current: dict[str, Any]) -> dict[KeyPath, Any]:
    """The edits that take back our change from `before` to `written`, for each key that still holds what we wrote."""
    settings = governing_settings(current)
    return put_back(
        current, [each for each in changed_keys(before, written) if same(get(settings, *each.key), each.new)]
    )
