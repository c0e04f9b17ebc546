"""JSON as OpenClaw's JavaScript writes it before hashing."""

from __future__ import annotations

import json
import re
import unicodedata
from decimal import Decimal
from typing import Any

_SIGNS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"  # In ICU's order, which puts them before digits.
_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")


def canonical_json(value: Any) -> str:
    """Compact, with object keys in the order that sorting by localeCompare leaves them."""
    if isinstance(value, dict):
        members = (f"{canonical_json(key)}:{canonical_json(value[key])}" for key in sorted(value, key=_order))
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(canonical_json, value)) + "]"
    if isinstance(value, float):
        return format(Decimal(repr(value)).normalize(), "f")
    return json.dumps(value, ensure_ascii=False)


def _order(key: str) -> tuple[Any, ...]:
    if _INDEX.fullmatch(key):  # An object keeps integer keys first, whatever order they were added in.
        return (0, int(key))
    parts = unicodedata.normalize("NFD", key)
    letters = [_SIGNS.find(c) if c in _SIGNS else ord(c.lower()[0]) for c in parts if not unicodedata.combining(c)]
    return (1, letters, [unicodedata.combining(c) for c in parts], [c.isupper() for c in parts])
