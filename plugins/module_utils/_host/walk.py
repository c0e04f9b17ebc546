"""Walks a tree that an agent wrote: it follows no link, crosses no mount, and needs no recursion or long path."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_MAX_PATH = 1024


class Entry(NamedTuple):
    """`parent` is an open folder, good until the next entry. `path` is relative to the top, and cut if long."""

    parent: int
    name: str
    path: str
    status: os.stat_result
    leaving: bool = False  # A folder comes twice: before its contents, and after them.
    problem: str | None = None  # On leaving: why it could not be entered.

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.status.st_mode)


class _Level(NamedTuple):
    entry: Entry
    names: list[str]


def walk(top: str) -> Iterator[Entry]:
    """Holds one folder open at a time, and skips what is deleted meanwhile.

    Raises OSError if a folder that it is in moves. `top` may end in "/.".
    """
    above, top_name = os.path.split(top)
    here = os.open(above, os.O_RDONLY | os.O_DIRECTORY)
    try:
        mount = mount_id(here)
        levels = [_Level(Entry(here, "", "", os.fstat(here)), [top_name])]
        while len(levels) > 1 or levels[0].names:
            folder, names = levels[-1]
            if not names:
                levels.pop()
                here = _moved(here, "." if folder.name == "." else "..", levels[-1].entry.status)
                yield folder._replace(parent=here, leaving=True)
                continue
            name = names.pop()
            path = "" if len(levels) == 1 else f"{folder.path}/{name}".lstrip("/")[:_MAX_PATH]
            try:
                entry = Entry(here, name, path, os.lstat(name, dir_fd=here))
            except FileNotFoundError:
                if len(levels) == 1:
                    raise
                continue
            yield entry
            if entry.is_folder:
                try:
                    here, contents = _entered(here, entry, mount)
                    levels.append(_Level(entry, contents))
                except OSError as error:
                    yield entry._replace(leaving=True, problem=None if error.errno == errno.ENOENT else error.strerror)
    finally:
        os.close(here)


def open_file(entry: Entry) -> BinaryIO:
    """The regular file that the walk saw. Raises OSError if something else has taken its name."""
    descriptor = os.open(entry.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=entry.parent)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.ESTALE, "a file changed its kind while we read it")
    return open(descriptor, "rb")


def _entered(here: int, entry: Entry, mount: str) -> tuple[int, list[str]]:
    inner = os.open(entry.name, FOLDER, dir_fd=here)
    try:
        # Looking up "." also proves that we may search the folder, and so find our way back.
        if mount_id(inner) != mount or not os.path.samestat(os.stat(".", dir_fd=inner), entry.status):
            raise OSError(errno.EXDEV, "something is mounted there")
        with os.scandir(inner) as listing:  # In inode order, which spares the disk in a very large folder.
            names = [name for _inode, name in sorted((each.inode(), each.name) for each in listing)]
    except OSError:
        os.close(inner)
        raise
    os.close(here)
    return inner, names


def _moved(here: int, name: str, expected: os.stat_result) -> int:
    there = os.open(name, FOLDER, dir_fd=here)
    if not os.path.samestat(os.fstat(there), expected):
        os.close(there)
        raise OSError(errno.ESTALE, "a folder moved while we were in it")
    os.close(here)
    return there


def mount_id(descriptor: int) -> str:
    """A bind mount may have its parent's device number, but never its mount id."""
    info = os.open(f"/proc/self/fdinfo/{descriptor}", os.O_RDONLY)
    try:
        return os.read(info, 256).partition(b"mnt_id:")[2].split()[0].decode()
    finally:
        os.close(info)
