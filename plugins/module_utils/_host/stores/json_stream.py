"""Reads a large JSON object member by member, since parsing it whole takes several times its size."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from ..._errors import SandboxError
from .. import files

_MAX_MEMBER = 4 * files.MIB  # In characters.
_BLANK = re.compile(r"[ \t\r\n]*")


def object_members(path: str, limit: int) -> Iterator[tuple[str, Any]]:
    """The keys and values of the object in a file. A file that does not exist has none."""
    with files.opened(path, limit) as file:
        if file is None:
            return
        try:
            yield from _members(_Window(io.TextIOWrapper(file, "utf-8", "surrogateescape")))
        except (ValueError, RecursionError):
            raise SandboxError(
                f"{path} is not valid JSON, or has an entry of over {_MAX_MEMBER // files.MIB} MiB. "
                "Repair it, or restore it from a backup."
            ) from None


class _Window:
    """Moves over a file's text, and keeps at least one whole member in view."""

    def __init__(self, file: io.TextIOWrapper) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._decoder = json.JSONDecoder()

    def next_sign(self) -> str:
        """The next character that is not blank, or nothing at the end of the file."""
        while True:
            blank = _BLANK.match(self._text, self._at)
            self._at = blank.end() if blank else self._at
            more = self._file.read(_MAX_MEMBER) if len(self._text) - self._at < _MAX_MEMBER else ""
            if not more:
                return self._text[self._at : self._at + 1]
            self._text, self._at = self._text[self._at :] + more, 0

    def take(self, signs: str) -> str:
        sign = self.next_sign()
        if not sign or sign not in signs:
            raise ValueError(f"expected one of {signs}")
        self._at += 1
        return sign

    def value(self) -> Any:
        self.next_sign()
        value, self._at = self._decoder.raw_decode(self._text, self._at)
        return value


def _members(window: _Window) -> Iterator[tuple[str, Any]]:
    sign = window.take("{")
    if window.next_sign() == "}":
        sign = window.take("}")
    while sign != "}":
        key = window.value()
        if not isinstance(key, str):
            raise ValueError("expected a key")
        window.take(":")
        yield key, window.value()
        sign = window.take(",}")
    if window.next_sign():
        raise ValueError("text follows the object")
