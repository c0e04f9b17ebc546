"""Lays a summary out so that it fits a screen, however many hosts there are."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")

_WIDTH = 116
_LABEL_WIDTH = 15
_HOSTS_WIDTH = 64
_MOST_GROUPS = 6
_MOST_LINES = 8
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_PARTICULAR = re.compile(r"\S*[/\d]\S*|'[^']*'")  # Paths, addresses, numbers and quoted names.
_TO_PASTE = ("openclaw_", "openclaw ", "mkdir ", "mv ", "docker ", "podman ")


@dataclass
class _Group:
    text: str
    hosts: dict[str, None] = field(default_factory=dict)
    varies: bool = False


class Screen:
    """With `whole`, nothing is cut, and only texts that are the same count as one."""

    def __init__(self, title: str, *, whole: bool) -> None:
        self._lines = [title, ""]
        self._whole = whole
        self._is_cut = False

    def row(self, label: str, value: object, words: str = "") -> None:
        self._lines.append(f"  {label:<{_LABEL_WIDTH}}{value!s:>5}  {words}".rstrip())

    def field(self, label: str, words: str) -> None:
        start = f"    {label:<{_LABEL_WIDTH - 2}}"
        self._lines += textwrap.wrap(
            words,
            _WIDTH,
            initial_indent=start,
            subsequent_indent=" " * len(start),
            break_long_words=False,
            break_on_hyphens=False,
        )

    def host_rows(self, hosts: Mapping[str, Sequence[str]]) -> None:
        for label, names in hosts.items():
            self.row(label, len(names), self.hosts(names))

    def hosts(self, names: Iterable[str]) -> str:
        names = list(names)
        fitting = sum(width <= _HOSTS_WIDTH for width in itertools.accumulate(len(name) + 2 for name in names))
        shown = self.first(names, max(fitting, 1))
        return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(shown) < len(names) else "")

    def line(self, text: str = "") -> None:
        self._lines += _wrapped(text, "  ") if text else [""]

    def groups(self, heading: str, texts: Sequence[tuple[str, str]], *, exact: bool = False) -> None:
        """Each text once, with its hosts. `texts` are pairs of a host and a text.

        Texts that differ only in paths, numbers and names count as one. With `exact`, they do so only where they must.
        """
        exact = self._whole or (exact and len({text for _host, text in texts}) <= _MOST_GROUPS)
        groups: dict[str, _Group] = {}
        for host, text in texts:
            group = groups.setdefault(text if exact else _PARTICULAR.sub("", text), _Group(text))
            group.hosts[host] = None
            group.varies = group.varies or text != group.text
        if not groups:
            return
        self._lines += ["", heading]
        ranked = sorted(groups.values(), key=lambda group: -len(group.hosts))
        shown = self.first(ranked, _MOST_GROUPS)
        for group in shown:
            self._is_cut = self._is_cut or group.varies
            self._lines.append(f"  {self.hosts(group.hosts)}{' (in the words of the first)' if group.varies else ''}:")
            self._lines += [part for line in self._short(group.text.splitlines()) for part in _wrapped(line, "    ")]
        if len(shown) < len(ranked):
            rest = dict.fromkeys(host for group in ranked[len(shown) :] for host in group.hosts)
            self._lines.append(f"  {len(ranked) - len(shown)} more, on {self.hosts(rest)}.")

    def _short(self, lines: list[str]) -> list[str]:
        """A fix comes last, so a long text loses its middle."""
        if self._whole or len(lines) <= _MOST_LINES + 1:
            return lines
        self._is_cut, half = True, _MOST_LINES // 2
        return [*lines[:half], "...", *lines[-half:]]

    def first(self, items: list[T], most: int) -> list[T]:
        if self._whole or len(items) <= most:
            return items
        self._is_cut = True
        return items[:most]

    def __str__(self) -> str:
        ending = ["", "Run with -v to see all of it."] if self._is_cut else []
        return _CONTROL.sub("?", "\n".join((*self._lines, *ending)))


def _wrapped(line: str, indent: str) -> list[str]:
    """A line that is meant to be pasted stays whole."""
    if line.lstrip().startswith(_TO_PASTE):
        return [indent + line]
    hanging = indent + ("  " if line.startswith(("- ", "  ")) else "")
    return textwrap.wrap(
        line, _WIDTH, initial_indent=indent, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
    )
