"""Measures and deletes sandbox directories."""

from __future__ import annotations

import contextlib
import errno
import os

from .._errors import SandboxError
from .._facts.directories import TreeSummary
from .._openclaw.contents import OWN_NAMES
from . import files
from .originals import Originals
from .walk import Entry, walk

_CLOCK_SKEW_SECONDS = 3600


def measure(path: str, originals: Originals | None = None) -> TreeSummary:
    """Without `originals`, everything counts as work."""
    size = modified = blocks = 0
    linked: set[int] = set()
    holds_work, problem, undeletable = originals is None, None, None
    me = os.geteuid()
    foreign: list[int | None] = []  # For each open folder: its owner, if that keeps us from emptying it.
    try:
        for entry in walk(path):
            if entry.leaving:
                foreign.pop()
                problem = problem or (entry.problem and f"{entry.path or '.'}: {entry.problem}")
                continue
            if foreign and foreign[-1] is not None:
                undeletable = undeletable or f"{entry.path} lies in a folder of uid {foreign[-1]}"
            status = entry.status
            if status.st_mtime <= status.st_ctime + _CLOCK_SKEW_SECONDS:  # A later mtime was set, and shows no use.
                modified = max(modified, status.st_mtime_ns // 10**6)
            blocks += _blocks(entry, linked)
            if entry.is_folder:
                locked = status.st_uid != me and not os.access(entry.name, os.W_OK, dir_fd=entry.parent)
                foreign.append(status.st_uid if locked else None)
            else:
                size += status.st_size
            if originals and entry.path and not holds_work:
                holds_work = not originals.vouch_for(entry)
    except OSError as error:
        problem = error.strerror
    return TreeSummary(size, modified, holds_work or bool(problem), problem, undeletable, blocks * 512)


def _blocks(entry: Entry, linked: set[int]) -> int:
    """`linked` are the files with several names that have been counted."""
    status = entry.status
    if status.st_nlink > 1 and not entry.is_folder:
        if status.st_ino in linked:
            return 0
        linked.add(status.st_ino)
    return status.st_blocks


def holds_work(path: str, originals: Originals) -> bool:
    """As `measure` would say, but that it stops at the first sign."""
    with contextlib.suppress(OSError):
        if not OWN_NAMES.issuperset(os.listdir(path)):
            return True
        return any(each.problem if each.leaving else each.path and not originals.vouch_for(each) for each in walk(path))
    return True


def condemn(path: str, name: str) -> str | None:
    """Rename a folder that is to be deleted, so that nobody finds it half-deleted. Returns its new path.

    Where the disk is too full for that, it is deleted at once, and the result is None.
    """
    renamed = os.path.join(os.path.dirname(path), name)
    with files.wrap_os_errors(f"delete {path}"):
        try:
            os.rename(path, renamed)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
        else:
            return renamed
    delete(path)
    return None


def delete(path: str) -> None:
    """Delete all that can be deleted, then report the first thing that could not."""
    problems: list[str] = []
    with files.wrap_os_errors(f"delete {path}"):
        for entry in walk(path):
            try:
                if entry.leaving:
                    os.rmdir(entry.name, dir_fd=entry.parent)
                elif not entry.is_folder:
                    os.unlink(entry.name, dir_fd=entry.parent)
                elif entry.status.st_uid == os.geteuid() and entry.status.st_mode & 0o700 != 0o700:
                    os.chmod(entry.name, 0o700, dir_fd=entry.parent)
            except OSError as error:
                problems = problems or [f"{entry.path}: {entry.problem or error.strerror}"]
    if problems:
        raise SandboxError(f"Cannot delete all of {path} ({problems[0]}). Delete the rest as root.")


def stamp_use(path: str, time: int) -> None:
    """Make the folder itself show that it was used at `time`."""
    with contextlib.suppress(OSError):
        if os.lstat(path).st_mtime_ns < time * 10**6:
            os.utime(path, ns=(time * 10**6,) * 2, follow_symlinks=False)
