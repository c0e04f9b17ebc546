"""Changes values in JSON5 text by splicing, so that every other byte stays."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Union

from .parser import SPACE, Member, Node, parse
from .style import Style, margin

KeyPath = tuple[Union[str, int], ...]
Edits = Mapping[KeyPath, Any]

REMOVE: Any = object()

_BLANKS = re.compile(r"[ \t]*")


class _Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class _Branch(dict[Union[str, int], Any]):
    """The edits below one container, as opposed to a dict that is a new value."""


def edit(text: str, edits: Edits) -> str:
    """Set each path to its value, making missing objects on the way, or take its key out for REMOVE."""
    root = parse(text, _tree({path: {} for path in edits}))
    pieces, cursor = [], 0
    for splice in sorted(_splices(text, root, _tree(edits), Style.of(text)), key=lambda each: each[:2]):
        pieces += [text[cursor : splice.start], splice.text]
        cursor = max(cursor, splice.end)
    return "".join(pieces) + text[cursor:]


def edited(value: Any, edits: Edits) -> Any:
    """The value that `edit` gives, worked out without any text."""
    return _applied(value, _tree(edits))


def _tree(edits: Edits) -> _Branch:
    tree = _Branch()
    for path, value in edits.items():
        branch = tree
        for key in path[:-1]:
            branch = branch.setdefault(key, _Branch())
        branch[path[-1]] = value
    return tree


def _applied(value: Any, change: Any) -> Any:
    if not isinstance(change, _Branch):
        return change
    if isinstance(value, list):
        return [_applied(item, change[index]) if index in change else item for index, item in enumerate(value)]
    before = value if isinstance(value, dict) else {}
    after = {**before, **{key: _applied(before.get(key), inner) for key, inner in change.items()}}
    return {key: inner for key, inner in after.items() if inner is not REMOVE}


def _splices(text: str, node: Node, changes: _Branch, outer: Style) -> Iterator[_Splice]:
    style = outer.inside(text, node)
    deciding = {member.key: member.node for member in node.members}  # Of duplicate keys, the last one counts.
    added = []
    for key, change in changes.items():
        if change is REMOVE:
            continue
        old = deciding.get(key)
        if old is None:
            added.append(style.member(str(key), _applied(None, change)))
        elif isinstance(change, _Branch) and isinstance(old.value, (dict, list)):
            yield from _splices(text, old, change, style)
        else:
            yield _Splice(old.start, old.end, _style_of(text, old, style).value(_applied(None, change)))
    kept = []
    for member in node.members:
        if changes.get(member.key) is REMOVE:
            yield from _removal(text, member)
        else:
            kept.append(member)
    trailing = style.trailing_comma and (style.multiline or bool(node.members))
    if kept and added and kept[-1].comma is None:
        yield _Splice(kept[-1].node.end, kept[-1].node.end, ",")
    elif kept and not added and not trailing and kept[-1].comma is not None:
        yield _Splice(kept[-1].comma, kept[-1].comma + 1)
    if added:
        members = f",{style.gap}".join(added)
        yield _addition(text, node, f"{members}," if trailing else members, style, outer)


def _style_of(text: str, old: Node, style: Style) -> Style:
    """A replaced string keeps its quotes, and a replaced container stays on one line if it was on one."""
    if isinstance(old.value, str):
        return replace(style, quote=text[old.start])
    if old.members:
        return replace(style.inside(text, old), indent=style.indent)
    return style


def _removal(text: str, member: Member) -> Iterator[_Splice]:
    start, end = member.start, member.node.end
    if member.comma is not None and text[end : member.comma].strip(" \t"):
        yield _Splice(member.comma, member.comma + 1)  # A comment or a line end stands before the comma, and stays.
    elif member.comma is not None:
        end = member.comma + 1
    indent, after = margin(text, start), _after_blanks(text, end)
    if indent is None:
        while text[start - 1] in " \t":
            start -= 1
        yield _Splice(start, end)
    elif text[after] in "\r\n":
        start -= len(indent)
        yield _Splice(start - (2 if text.endswith("\r\n", 0, start) else 1), after)
    else:
        yield _Splice(start, after)


def _after_blanks(text: str, offset: int) -> int:
    blanks = _BLANKS.match(text, offset)
    return blanks.end() if blanks else offset


def _addition(text: str, node: Node, members: str, style: Style, outer: Style) -> _Splice:
    if style.multiline:  # Below the last member and any comment after it.
        closer = at = node.end - 1
        while text[at - 1] in SPACE:
            at -= 1
        blank = text[at:closer]
        line_end = min((blank.index(c) for c in "\r\n" if c in blank), default=None)
        if line_end is not None:
            return _Splice(at + line_end, at + line_end, style.gap + members)
        return _Splice(at, at, style.gap + members + ("" if node.members else outer.gap))
    if not node.members:
        at = node.start + 1
        closing = style.padding if text[at] == "}" else ""
        return _Splice(at, at, style.padding + members + closing)
    last = node.members[-1]
    at = last.node.end if last.comma is None else last.comma + 1
    return _Splice(at, at, style.gap + members)
