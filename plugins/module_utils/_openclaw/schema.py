"""The shape of the config keys that this collection manages."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .._json5.editor import KeyPath
from .names import agent_id
from .releases import Release
from .security import forbidden
from .values import DEFAULT_SANDBOX, dotted, get, items
from .variables import REFERENCE
from .words import ACCESS, MODES, SCOPES


@dataclass(frozen=True)
class Choice:
    words: tuple[str, ...]


@dataclass(frozen=True)
class Number:
    least: float = 0
    most: float = 2**53
    whole: bool = True


@dataclass(frozen=True)
class ListOf:
    item: Any


@dataclass(frozen=True)
class MapOf:
    item: Any


# A shape is one of the classes above, `str`, `bool`, a dict of shapes by key, or a tuple of alternatives.

_STRINGS = ListOf(str)
_POSITIVE = Number(1)
_SIZE = (Number(-1), str)
_SECRET = (str, {"source": str, "provider": str, "id": str})

SANDBOX: dict[str, Any] = {
    "mode": Choice(MODES),
    "backend": str,
    "scope": Choice(SCOPES),
    "workspaceAccess": Choice(ACCESS),
    "workspaceRoot": str,
    "sessionToolsVisibility": Choice(("spawned", "all")),
    "docker": {
        **dict.fromkeys(("image", "containerPrefix", "workdir", "network", "user", "gpus"), str),
        **dict.fromkeys(("seccompProfile", "apparmorProfile"), str),
        **dict.fromkeys(("tmpfs", "capDrop", "dns", "extraHosts", "binds"), _STRINGS),
        "readOnlyRoot": bool,
        "env": MapOf(str),
        "setupCommand": (str, _STRINGS),
        "pidsLimit": _POSITIVE,
        "memory": _SIZE,
        "memorySwap": _SIZE,
        "cpus": Number(1e-9, whole=False),
        "ulimits": MapOf((Number(-1), str, {"soft": Number(), "hard": Number()})),
        "dangerouslyAllowReservedContainerTargets": bool,
        "dangerouslyAllowExternalBindSources": bool,
        "dangerouslyAllowContainerNamespaceJoin": bool,
    },
    "ssh": {
        **dict.fromkeys(("target", "command", "workspaceRoot"), str),
        **dict.fromkeys(("identityFile", "certificateFile", "knownHostsFile"), str),
        **dict.fromkeys(("identityData", "certificateData", "knownHostsData"), _SECRET),
        **dict.fromkeys(("strictHostKeyChecking", "updateHostKeys"), bool),
    },
    "browser": {
        **dict.fromkeys(("image", "containerPrefix", "network", "cdpSourceRange"), str),
        **dict.fromkeys(("cdpPort", "vncPort", "noVncPort", "autoStartTimeoutMs"), _POSITIVE),
        **dict.fromkeys(("enabled", "headless", "enableNoVnc", "noVncEnabled", "allowHostControl", "autoStart"), bool),
        "binds": _STRINGS,
    },
    "prune": {"idleHours": Number(), "maxAgeDays": Number()},
}

SESSION: dict[str, Any] = {
    "scope": Choice(("per-sender", "global")),
    "dmScope": Choice(("main", "per-peer", "per-channel-peer", "per-account-channel-peer")),
    "reset": {"mode": Choice(("daily", "idle", "none")), "atHour": Number(0, 23), "idleMinutes": _POSITIVE},
}

_CODE_MODE_SWITCH = (bool, Choice(("auto",)))
_CODE_MODE_LIMITS = (
    "timeoutMs",
    "memoryLimitBytes",
    "maxOutputBytes",
    "maxSnapshotBytes",
    "maxPendingToolCalls",
    "snapshotTtlSeconds",
    "searchDefaultLimit",
    "maxSearchLimit",
)
TOOLS: dict[str, Any] = {
    "sandbox": {"tools": dict.fromkeys(("allow", "alsoAllow", "deny"), _STRINGS)},
    "elevated": {"enabled": bool, "allowFrom": MapOf(_STRINGS)},
    "exec": {"host": Choice(("auto", "sandbox", "gateway", "node"))},
    "codeMode": (
        *_CODE_MODE_SWITCH,
        {
            "enabled": _CODE_MODE_SWITCH,
            "executor": Choice(("node", "quickjs")),
            **dict.fromkeys(_CODE_MODE_LIMITS, _POSITIVE),
        },
    ),
    "sessions": {"visibility": Choice(("self", "tree", "agent", "all"))},
}
# The parts of a `tools` block that are ours to change. What lies beside them, such as `exec.security`, is not.
TOOL_PATHS = (("sandbox", "tools"), ("elevated",), ("exec", "host"), ("codeMode",), ("sessions", "visibility"))


def roster(config: dict[str, Any]) -> dict[str, KeyPath]:
    """The path of each agent's entry, by id. Of two entries with one id, the first counts."""
    listed = [(get(entry, "id"), ("agents", "list", index)) for index, entry in items(get(config, "agents", "list"))]
    keyed = [(name, ("agents", "entries", name)) for name, _entry in items(get(config, "agents", "entries"))]
    entries: dict[str, KeyPath] = {}
    for name, path in keyed or listed:
        entries.setdefault(agent_id(str(name or "")), path)
    return entries


def sandbox_paths(config: dict[str, Any]) -> list[KeyPath]:
    return [DEFAULT_SANDBOX, *((*path, "sandbox") for path in roster(config).values())]


def session_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The keys of the session block that this collection manages."""
    return {key: value for key, value in items(get(config, "session")) if key in SESSION}


def governing_paths(config: dict[str, Any]) -> dict[str, KeyPath]:
    """The blocks that decide where a turn's commands run, by a name that does not depend on the roster's form."""
    paths: dict[str, KeyPath] = {"sandbox": DEFAULT_SANDBOX, "tools": ("tools",), "session": ("session",)}
    for name, path in roster(config).items():
        paths[f"{name} sandbox"] = (*path, "sandbox")
        paths[f"{name} tools"] = (*path, "tools")
    return paths


def split_governing_path(config: dict[str, Any], path: KeyPath) -> tuple[str, ...]:
    """Return the name of the governing block that holds `path`, and then the keys within it. Empty if none does."""
    for name, start in governing_paths(config).items():
        if path[: len(start)] == start:
            return (name, *map(str, path[len(start) :]))
    return ()


def governing_settings(config: dict[str, Any]) -> dict[str, Any]:
    blocks = {name: get(config, *path) for name, path in governing_paths(config).items()}
    blocks["session"] = session_settings(config)
    return {name: block for name, block in blocks.items() if block}


def tool_settings(config: dict[str, Any]) -> dict[KeyPath, Any]:
    """The `tools` keys that this collection manages, for all agents and for each, where they are set."""
    blocks: list[KeyPath] = [("tools",), *((*path, "tools") for path in roster(config).values())]
    found = {(*block, *keys): get(config, *block, *keys) for block in blocks for keys in TOOL_PATHS}
    return {path: value for path, value in found.items() if value is not None}


def problems(config: dict[str, Any], release: Release) -> list[str]:
    """What is wrong with our keys, in sentences that quote no secret."""
    found = []
    for path in (("agents",), DEFAULT_SANDBOX[:2], ("session",), *roster(config).values()):
        if not isinstance(get(config, *path, default={}), dict):
            found.append(f"{dotted(path)} must be an object.")
    for path in sandbox_paths(config):
        found += _sandbox_problems(get(config, *path, default={}), path, release)
    session = session_settings(config)
    found += mismatches(SESSION, session, ("session",), strict=release.known)
    if get(session, "reset", "mode") == "none" and "none" not in release.reset_modes:
        found.append(f"session.reset.mode must be {' or '.join(release.reset_modes)} on OpenClaw {release.version}.")
    return found


def _sandbox_problems(block: Any, path: KeyPath, release: Release) -> list[str]:
    shape = {**SANDBOX, "perSession": bool} if release.per_session_key else SANDBOX
    found = list(mismatches(shape, block, path, strict=release.known))
    if found:
        return found
    lacking = [key for key in sorted(release.absent_keys) if get(block, *key.split(".")) is not None]
    if block.get("backend") == "podman" and not release.podman:
        lacking.append("backend: podman")
    if isinstance(get(block, "docker", "setupCommand"), list) and not release.setup_command_list:
        lacking.append("docker.setupCommand as a list")
    found = [f"{dotted(path)}.{key} does not exist on OpenClaw {release.version}. Leave it out." for key in lacking]
    return found + [f"{dotted(path)}.{problem}" for problem in forbidden(block)]


def mismatches(shape: Any, value: Any, path: KeyPath, *, strict: bool = True) -> Iterator[str]:
    """Where `value` departs from `shape`. Unless `strict`, unknown keys and words are left to OpenClaw."""
    if isinstance(shape, tuple):
        yield from _no_alternative(shape, value, path, strict=strict)
    elif isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in value.items():
            if key in shape:
                yield from mismatches(shape[key], inner, (*path, key), strict=strict)
            elif strict:
                yield f"{dotted((*path, key))} is not a setting. {suggestion(key, shape)}"
    elif (isinstance(shape, ListOf) and isinstance(value, list)) or (
        isinstance(shape, MapOf) and isinstance(value, dict)
    ):
        for key, inner in items(value):
            yield from mismatches(shape.item, inner, (*path, key), strict=strict)
    elif isinstance(shape, Choice) and isinstance(value, str):
        if strict and value not in shape.words and not REFERENCE.search(value):
            yield f"{dotted(path)} cannot be {value[:40]!r}. {suggestion(value, shape.words)}"
    elif not _fits(shape, value):
        yield f"{dotted(path)} must be {describe(shape)}."


def _no_alternative(shapes: tuple[Any, ...], value: Any, path: KeyPath, *, strict: bool) -> Iterator[str]:
    if isinstance(value, dict) and isinstance(shapes[-1], dict):  # A mapping is last, and can say which key is wrong.
        yield from mismatches(shapes[-1], value, path, strict=strict)
    elif all(any(mismatches(shape, value, path, strict=strict)) for shape in shapes):
        yield f"{dotted(path)} must be {describe(shapes)}."


def _fits(shape: Any, value: Any) -> bool:
    if isinstance(shape, Number):
        return type(value) in ((int,) if shape.whole else (int, float)) and shape.least <= value <= shape.most
    return shape in (str, bool) and isinstance(value, shape)


def describe(shape: Any) -> str:
    if isinstance(shape, tuple):
        return " or ".join(map(describe, shape))
    if isinstance(shape, Choice):
        return f"one of {', '.join(shape.words)}"
    if isinstance(shape, Number):
        if not shape.whole:
            return "a number above 0"
        return f"a whole number from {shape.least}" + (f" to {shape.most}" if shape.most < 2**53 else " up")
    if isinstance(shape, (dict, MapOf)):
        return "a mapping of keys to values"
    if isinstance(shape, ListOf):
        return "a list"
    return "true or false" if shape is bool else "text (put it in quotes)"


def suggestion(word: str, words: Iterable[str]) -> str:
    by_lower = {known.lower(): known for known in words}
    close = difflib.get_close_matches(word[:80].lower(), by_lower, n=1)
    return f"Did you mean {by_lower[close[0]]!r}?" if close else f"Use one of: {', '.join(by_lower.values())}."
