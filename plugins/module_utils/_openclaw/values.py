"""Small helpers for config values and their key paths."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

from .._json5.editor import KeyPath

DEFAULT_SANDBOX: KeyPath = ("agents", "defaults", "sandbox")


def get(value: Any, *path: str | int, default: Any = None) -> Any:
    for key in path:
        in_object = isinstance(value, dict) and key in value
        if not (in_object or (isinstance(value, list) and isinstance(key, int) and key < len(value))):
            return default
        value = value[key]
    return value


def items(value: Any) -> Iterable[tuple[Any, Any]]:
    """The members of an object or an array. Anything else has none."""
    if isinstance(value, dict):
        return value.items()
    if isinstance(value, list):
        return enumerate(value)
    return ()


def leaves(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    if isinstance(value, (dict, list)):
        for key, inner in items(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def dotted(path: KeyPath) -> str:
    """A path as OpenClaw prints it: agents.list[1].sandbox.mode."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")


def same(left: Any, right: Any) -> bool:
    """Equality as JSON sees it, where true is not 1."""
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)
