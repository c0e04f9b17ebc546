"""Parses JSON5 and remembers where each value stands in the text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

MAX_DEPTH = 100

SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)

# The last branch takes anything, so a match never fails.
_TOKEN = re.compile(
    rf"""[{SPACE}]*
    (   //[^\n\r\u2028\u2029]* | /\*.*?\*/
      | "[^"\\\n\r]*" | '[^'\\\n\r]*'
      | [^{SPACE}{{}}\[\]:,"'/]+
      | .? )""",
    re.DOTALL | re.VERBOSE,
)
# A string with escapes is matched in pieces, since the matcher keeps some hundred bytes for each repeat of a group.
_STRING_PIECE = {quote: re.compile(rf"(?:[^{quote}\\\n\r]+|\\(?:\r\n|.)){{1,4096}}", re.DOTALL) for quote in "\"'"}
_DECIMAL = re.compile(r"[+-]?(?:Infinity|NaN|(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)")
_HEXADECIMAL = re.compile(r"[+-]?0[xX][0-9a-fA-F]+")
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|0[0-9]|.))", re.DOTALL)
_NAME_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"}
_ESCAPED.update(dict.fromkeys(("\n", "\r", "\r\n", "\u2028", "\u2029"), ""))
_LITERALS = {"true": True, "false": False, "null": None}
_NAME_START = frozenset(("Lu", "Ll", "Lt", "Lm", "Lo", "Nl"))
_NAME_PART = _NAME_START | {"Mn", "Mc", "Nd", "Pc"}

PLAIN_NAME = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")


class Json5Error(ValueError):
    """Says where the text is wrong. It never quotes the text, which may hold secrets."""

    def __init__(self, problem: str, text: str, offset: int) -> None:
        line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
        super().__init__(f"line {line}, column {column}: {problem}")


class Node(NamedTuple):
    start: int
    end: int
    value: Any
    members: Sequence[Member] = ()


class Member(NamedTuple):
    """An object's property or an array's item. `comma` is the offset of the comma after it."""

    key: str | int
    start: int
    node: Node
    comma: int | None


def parse(text: str, wanted: Mapping[str | int, Any] | None = None) -> Node:
    """Only containers on the paths in `wanted`, a tree of keys, keep their members: offsets outweigh values."""
    parser = _Parser(text)
    root = parser.value(parser.next(), 0, wanted)
    if parser.next():
        raise parser.error("expected the end of the file")
    return root


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = _TOKEN.finditer(text)
        self.start = 0

    def next(self) -> str:
        match = next(self.tokens)
        while match[1].startswith(("//", "/*")):
            match = next(self.tokens)
        self.start = match.start(1)
        return self.escaped_string(match[1]) if match[1] in _STRING_PIECE else match[1]

    def escaped_string(self, quote: str) -> str:
        """The string that this quote opens, or the quote alone if nothing closes it."""
        end = self.start + 1
        while piece := _STRING_PIECE[quote].match(self.text, end):
            end = piece.end()
        if not self.text.startswith(quote, end):
            return quote
        self.tokens = _TOKEN.finditer(self.text, end + 1)
        return self.text[self.start : end + 1]

    def error(self, problem: str) -> Json5Error:
        if self.start == len(self.text):
            problem += ", but the file ends"
        elif self.text.startswith("/*", self.start):
            problem = "this comment is never closed"
        return Json5Error(problem, self.text, self.start)

    def value(self, token: str, depth: int, wanted: Mapping[str | int, Any] | None) -> Node:
        if token in ("{", "["):
            return self.container("}" if token == "{" else "]", depth + 1, wanted)
        return Node(self.start, self.start + len(token), self.scalar(token))

    def container(self, closer: str, depth: int, wanted: Mapping[str | int, Any] | None) -> Node:
        if depth > MAX_DEPTH:
            raise self.error(f"nested deeper than {MAX_DEPTH} levels")
        start = self.start
        members: list[Member] = []
        value: Any = {} if closer == "}" else []
        token = self.next()
        while token != closer:
            member_start, comma = self.start, None
            key: str | int = len(value)
            if closer == "}":
                key = self.key(token)
                if self.next() != ":":
                    raise self.error("expected ':'")
                token = self.next()
            node = self.value(token, depth, wanted.get(key) if wanted else None)
            token = self.next()
            if token == ",":
                comma, token = self.start, self.next()
            elif token != closer:
                raise self.error(f"expected ',' or '{closer}'")
            if closer == "}":
                value[key] = node.value
            else:
                value.append(node.value)
            if wanted is not None:
                members.append(Member(key, member_start, node, comma))
        return Node(start, self.start + 1, value, members)

    def scalar(self, token: str) -> Any:
        if token.startswith(('"', "'")):
            return self.string(token)
        if token in _LITERALS:
            return _LITERALS[token]
        if _DECIMAL.fullmatch(token):
            number = float(token)
        elif _HEXADECIMAL.fullmatch(token) and len(token) < 256:
            number = float(int(token, 16))
        else:
            raise self.error("expected a value")
        return int(number) if number.is_integer() and abs(number) <= 2**53 else number  # 1.0 is 1 in JavaScript.

    def string(self, token: str) -> str:
        if len(token) == 1:
            raise self.error("this string is never closed")
        if "\\" not in token:
            return token[1:-1]
        text = _ESCAPE.sub(self.unescape, token[1:-1])
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")  # Joins surrogate pairs.

    def unescape(self, match: re.Match[str]) -> str:
        if match[3] is None:
            return chr(int(match[1] or match[2], 16))
        if match[3] not in _ESCAPED and match[3][0] in "0123456789ux":
            raise self.error("this string has a wrong escape")
        return _ESCAPED.get(match[3], match[3])

    def key(self, token: str) -> str:
        if token.startswith(('"', "'")):
            return self.string(token)
        if PLAIN_NAME.fullmatch(token):
            return token
        name = _NAME_ESCAPE.sub(lambda match: chr(int(match[1], 16)), token)
        starts_well = name and (name[0] in "$_" or unicodedata.category(name[0]) in _NAME_START)
        if not starts_well or not all(c in "$\u200c\u200d" or unicodedata.category(c) in _NAME_PART for c in name):
            raise self.error("expected a key or '}'")
        return name
