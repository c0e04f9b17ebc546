"""Runs calls side by side, or under a deadline."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

from .._errors import SandboxError

T = TypeVar("T")
R = TypeVar("R")

_WORKERS = 8


def parallel_map(function: Callable[[T], R], items: Iterable[T], workers: int = _WORKERS) -> list[R]:
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(function, items))


def parallel_attempts(function: Callable[[T], R], items: Iterable[T]) -> list[R | SandboxError]:
    """Like `parallel_map`, but a failure is a result, and does not stop the rest."""

    def attempt(item: T) -> R | SandboxError:
        try:
            return function(item)
        except SandboxError as error:
            return error

    return parallel_map(attempt, items)


def call_with_deadline(seconds: float, what: str, function: Callable[[], R]) -> R:
    """Bound a call that streams from the engine, for which the docker package has no timeout."""
    outcome: Future[R] = Future()

    def call() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:  # noqa: BLE001
            outcome.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise SandboxError(f"{what} did not end within {seconds} seconds. Make it shorter, or check the engine.")
    return outcome.result()
