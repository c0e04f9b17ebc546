"""OpenClaw's lock files, and the lock that keeps this collection's runs apart."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator

from .._errors import SandboxError
from . import files, processes
from .clock import iso, now, wait_until

_LOCK_SECONDS = 20


@contextlib.contextmanager
def openclaw_lock(path: str) -> Iterator[None]:
    """Hold `<path>.lock` the way OpenClaw does, so that its own writers wait."""
    lock = f"{path}.lock"
    with files.wrap_os_errors(f"lock {path}"):
        if not wait_until(lambda: _acquire(lock), _LOCK_SECONDS):
            raise SandboxError(f"Another process has held {lock} for {_LOCK_SECONDS} seconds. Run again when it ends.")
    try:
        yield
    finally:
        files.discard(lock)


def _acquire(lock: str) -> bool:
    if os.path.lexists(f"{lock}.reclaim"):
        return False
    try:
        descriptor = os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        _clear_if_stale(lock)
        return False
    owner = {"pid": os.getpid(), "createdAt": iso(now()), "starttime": processes.start_time(os.getpid())}
    try:
        with open(descriptor, "w") as file:
            json.dump(owner, file)
    except OSError:
        os.unlink(lock)
        raise
    return True


def _clear_if_stale(lock: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        seen = os.stat(lock)
        try:
            owner = files.read_object(lock, files.MIB) or {}
        except SandboxError:
            owner = {}
        # A gateway in a container has a pid that means nothing here, so even a dead owner gets a moment.
        grace = 5 if "pid" in owner else 30
        dead = not processes.is_alive(owner.get("pid"), owner.get("starttime"))
        settled = abs(now() / 1000 - seen.st_mtime) > grace  # A clock that was set back leaves times in the future.
        unchanged = os.stat(lock).st_ctime_ns == seen.st_ctime_ns
        if dead and settled and unchanged:
            os.unlink(lock)


@contextlib.contextmanager
def folder_lock(folder: str, seconds: float, pause: float = 0.05) -> Iterator[None]:
    """Wait for other runs that hold this folder. Locking the folder itself leaves no file, and a kill releases it."""
    with files.wrap_os_errors(f"open {folder}"):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)

    def acquire() -> bool:
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        return False

    try:
        if not wait_until(acquire, seconds, pause):
            raise SandboxError(f"Another run has been at work on {folder} for {seconds} seconds. Let it end.")
        yield
    finally:
        os.close(descriptor)
