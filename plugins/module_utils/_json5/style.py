"""Learns how a file is written, and writes new values the same way."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from typing import Any

from .parser import PLAIN_NAME, Node

_COLON = re.compile(r": ?$")
_LINE_END = re.compile(r"\r\n|\n|\r")
_SURROGATE = re.compile("[\ud800-\udfff]")


def margin(text: str, offset: int) -> str | None:
    """The blanks between a line's start and `offset`, or None if something else stands there."""
    start = offset
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:offset] if start and text[start - 1] in "\r\n" else None


@dataclass(frozen=True)
class Style:
    """The habits in force inside one object. The defaults are those of OpenClaw's own writer."""

    newline: str = "\n"
    indent: str = ""
    step: str = "  "
    multiline: bool = True
    key_quote: str = '"'
    quote: str = '"'
    colon: str = ": "
    padding: str = " "
    trailing_comma: bool = False

    @classmethod
    def of(cls, text: str) -> Style:
        found = _LINE_END.search(text)
        return cls(newline=found[0]) if found else cls()

    def inside(self, text: str, node: Node) -> Style:
        """The style within `node`: what its members show, and this style for the rest."""
        style = replace(self, indent=self.indent + self.step)
        if not node.members:
            return style
        first, last = node.members[0], node.members[-1]
        indent = margin(text, last.start)
        if indent is None:
            padding = " " if text[node.start + 1] == " " else ""
            style = replace(style, multiline=False, indent=self.indent, padding=padding)
        else:
            step = indent[len(self.indent) :] if indent.startswith(self.indent) else self.step
            style = replace(style, multiline=True, indent=indent, step=step)
        quote = next((text[m.node.start] for m in node.members if isinstance(m.node.value, str)), self.quote)
        style = replace(style, quote=quote, trailing_comma=last.comma is not None)
        if isinstance(first.key, int):
            return style
        colon = _COLON.search(text, first.start, first.node.start)
        plain = next((text[m.start] for m in node.members if PLAIN_NAME.fullmatch(str(m.key))), self.key_quote)
        key_quote = plain if plain in "\"'" else ""
        return replace(style, colon=colon[0] if colon else self.colon, key_quote=key_quote)

    @property
    def gap(self) -> str:
        """What stands before a member that follows a comma."""
        return self.newline + self.indent if self.multiline else self.colon[1:]

    def member(self, key: str, value: Any) -> str:
        bare = not self.key_quote and PLAIN_NAME.fullmatch(key)
        return (key if bare else _string(key, self.key_quote or self.quote)) + self.colon + self.value(value)

    def value(self, value: Any) -> str:
        if isinstance(value, str):
            return _string(value, self.quote)
        if not value or not isinstance(value, (dict, list)):
            return json.dumps(value)
        inner = replace(self, indent=self.indent + self.step)
        if isinstance(value, dict):
            brackets, padding, items = "{}", self.padding, [inner.member(*item) for item in value.items()]
        else:
            brackets, padding, items = "[]", "", [inner.value(item) for item in value]
        body = f",{inner.gap}".join(items)
        if self.multiline:
            comma = "," if self.trailing_comma else ""
            return brackets[0] + inner.gap + body + comma + self.gap + brackets[1]
        return brackets[0] + padding + body + padding + brackets[1]


def _string(text: str, quote: str) -> str:
    body = _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False)[1:-1])
    if quote == "'":
        body = body.replace('\\"', '"').replace("'", "\\'")
    return quote + body + quote
