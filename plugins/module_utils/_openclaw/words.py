"""The closed sets of words in OpenClaw's sandbox settings."""

from __future__ import annotations

from enum import Enum


class Word(str, Enum):
    """An enum that prints and serialises as its value, as StrEnum does from Python 3.11 on."""

    def __str__(self) -> str:
        return str(self.value)


class Mode(Word):
    """Weakest first."""

    OFF = "off"
    NON_MAIN = "non-main"
    ALL = "all"


class Access(Word):
    """Weakest first."""

    RW = "rw"
    RO = "ro"
    NONE = "none"


class Scope(Word):
    AGENT = "agent"
    SESSION = "session"
    SHARED = "shared"
    ISOLATED = "isolated"  # No config can name it. Session state chooses it, as for a managed worktree.


MODES = tuple(mode.value for mode in Mode)
ACCESS = tuple(access.value for access in Access)
SCOPES = (Scope.AGENT.value, Scope.SESSION.value, Scope.SHARED.value)


def is_weaker(left: str, right: str, order: tuple[str, ...]) -> bool:
    return left in order and order.index(left) < order.index(right)


def plural(noun: str, count: int) -> str:
    if count == 1:
        return noun
    return f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
