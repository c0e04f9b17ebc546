"""Copies from one tree that an agent wrote into another. It follows no link in either, and overwrites nothing."""

from __future__ import annotations

import contextlib
import errno
import os
import stat
from collections.abc import Collection, Iterator

from . import files
from .sparse import extents_of, read_extents
from .walk import FOLDER, Entry, open_file, walk

_MAX_DEPTH = 256
_STAGED = ".ansible-carrying"


def reaches(root: str, path: str) -> bool:
    """Whether a relative path exists, with no link on the way to its last name."""
    with files.wrap_os_errors(f"read {root}/{path}"), _parent_of(root, path, make=False) as parent:
        return parent is not None and _exists(os.path.basename(path), parent)


def copy_missing(source: str, target: str, path: str, skipped: Collection[str]) -> int:
    """Copy what `target` lacks of a relative path, but for the paths in `skipped`. Returns how many files that was."""
    action = f"copy {source}/{path} to {target}"
    with (
        files.wrap_os_errors(action),
        _parent_of(source, path, make=False) as old,
        _parent_of(target, path, make=True) as new,
    ):
        if old is None or new is None:
            return 0
        return _copy_tree(f"/proc/self/fd/{old}/{os.path.basename(path)}", new, path, skipped)


@contextlib.contextmanager
def _parent_of(root: str, path: str, *, make: bool) -> Iterator[int | None]:
    """The open folder that holds the path's last name. None if the way there is not all real folders."""
    folder: int | None = None
    with contextlib.suppress(FileNotFoundError):
        folder = os.open(root, FOLDER if make else os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in path.split("/")[:-1]:
            if folder is not None:
                outer, folder = folder, _enter(name, folder, 0o777 if make else None)
                os.close(outer)
        yield folder
    finally:
        if folder is not None:
            os.close(folder)


def _enter(name: str, parent: int, mode: int | None) -> int | None:
    """With a `mode`, the folder is made if nothing has its name."""
    if mode is not None:
        with contextlib.suppress(FileExistsError):
            os.mkdir(name, mode, dir_fd=parent)
    try:
        return os.open(name, FOLDER, dir_fd=parent)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return None
        raise


def _exists(name: str, parent: int) -> bool:
    return os.access(name, os.F_OK, dir_fd=parent, follow_symlinks=False)


def _copy_tree(top: str, into: int, path: str, skipped: Collection[str]) -> int:
    copied = 0
    folders: list[int | None] = [into]  # The target's side of each open folder, or None where nothing is copied.
    try:
        for entry in walk(top):
            here = None if skipped and os.path.normpath(f"{path}/{entry.path}") in skipped else folders[-1]
            if entry.leaving:
                _leave(entry, folders.pop())
            elif entry.is_folder:
                if len(folders) > _MAX_DEPTH:
                    raise OSError(errno.ELOOP, f"it is nested over {_MAX_DEPTH} folders deep")
                mode = entry.status.st_mode & 0o777 | 0o700
                folders.append(None if here is None else _enter(entry.name, here, mode))
            elif here is not None and not _exists(entry.name, here):
                with contextlib.suppress(FileNotFoundError):  # It was deleted since the walk saw it.
                    copied += _copy_file(entry, here)
    finally:
        for folder in folders[1:]:
            if folder is not None:
                os.close(folder)
    return copied


def _leave(entry: Entry, folder: int | None) -> None:
    if folder is not None:
        os.close(folder)
        if entry.problem:
            raise OSError(errno.EIO, f"{entry.path or entry.name}: {entry.problem}")


def _copy_file(entry: Entry, folder: int) -> bool:
    """A link is copied as a link, and a socket or the like not at all. A file gets its name only once it is whole."""
    status = entry.status
    if stat.S_ISLNK(status.st_mode):
        os.symlink(os.readlink(entry.name, dir_fd=entry.parent), entry.name, dir_fd=folder)
        return True
    if not stat.S_ISREG(status.st_mode):
        return False
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_STAGED, dir_fd=folder)
    staged = os.open(_STAGED, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
    try:
        with open(staged, "wb") as new, open_file(entry) as old:
            size = os.fstat(old.fileno()).st_size
            for offset, piece in read_extents(old, extents_of(old, size)):
                new.seek(offset)
                new.write(piece)
            new.truncate(size)
            os.fchmod(staged, status.st_mode & 0o777)
            os.utime(staged, ns=(status.st_atime_ns, status.st_mtime_ns))
        with contextlib.suppress(FileExistsError):
            os.link(_STAGED, entry.name, src_dir_fd=folder, dst_dir_fd=folder, follow_symlinks=False)
    finally:
        os.unlink(_STAGED, dir_fd=folder)
    return True
