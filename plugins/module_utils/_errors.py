"""The one exception that operations raise for an operator to read."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any


class SandboxError(Exception):
    """Names a cause and its fix. `results` join the failed task's result."""

    def __init__(self, message: str, **results: Any) -> None:
        super().__init__(message)
        self.results = results


@contextlib.contextmanager
def reporting_change(*, changed: bool = True) -> Iterator[None]:
    """Makes an error in the block say whether the host has changed, unless it says so itself."""
    try:
        yield
    except SandboxError as error:
        error.results.setdefault("changed", changed)
        raise


def listed(items: Sequence[str], most: int = 20) -> str:
    """Lines for a message, cut so that a large host's failure stays readable."""
    rest = [f"... and {len(items) - most} more."] if len(items) > most else []
    return "".join("\n- " + item.replace("\n", "\n  ") for item in (*items[:most], *rest))
