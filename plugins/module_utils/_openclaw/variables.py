"""Expands ${VAR} in config strings, as the gateway does when it loads them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .values import get, items

REFERENCE = re.compile(r"(\$?)\$\{([A-Z_][A-Z0-9_]*)\}")

_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))""", re.MULTILINE
)


class Unresolved(str):
    """A string with a variable whose value only the gateway knows."""


def dotenv(text: str) -> dict[str, str]:
    return {
        name: double.replace("\\n", "\n") or single or bare.strip()
        for name, double, single, bare in _ASSIGNMENT.findall(text)
    }


def declared(config: dict[str, Any]) -> dict[str, str]:
    """The variables that the config's own `env` block sets."""
    pairs = (*items(get(config, "env", "vars")), *items(get(config, "env")))
    return {name: value for name, value in pairs if isinstance(value, str) and not REFERENCE.search(value)}


def expand(value: Any, variables: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: expand(inner, variables) for key, inner in value.items()}
    if isinstance(value, list):
        return [expand(inner, variables) for inner in value]
    if not isinstance(value, str) or "${" not in value:
        return value
    if not all(escaped or variables.get(name) for escaped, name in REFERENCE.findall(value)):
        return Unresolved(value)
    return REFERENCE.sub(lambda match: match[0][1:] if match[1] else variables[match[2]], value)


def assignments(entries: Iterable[str]) -> dict[str, str]:
    """The values of `name=value` entries, by name."""
    return dict(entry.partition("=")[::2] for entry in entries)
