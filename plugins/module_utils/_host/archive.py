"""Packs trees that an agent wrote. Links stay links, and nothing outside a tree is read."""

from __future__ import annotations

import contextlib
import gzip
import hashlib
import io
import os
import stat
import tarfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from . import files
from .sparse import Extent, extents_of, read_extents
from .walk import Entry, open_file, walk

_MAX_PATH = 4096
_MOST_NAMED = 20


@dataclass
class Packed:
    digest: bytes = b""
    files: int = 0
    left_out: list[str] = field(default_factory=list)  # The first few, each with the reason.
    left_out_count: int = 0

    def leave_out(self, name: str, reason: str | None) -> None:
        self.left_out_count += 1
        if len(self.left_out) < _MOST_NAMED:
            self.left_out.append(f"{name[:200]}: {reason}")


class _Digesting(io.RawIOBase):
    """Passes bytes on to a file, if there is one."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file, self.digest = file, hashlib.sha256()

    def write(self, data: Any) -> int:
        self.digest.update(data)
        return self._file.write(data) if self._file else len(data)


def export(directories: Sequence[str], dest: str, *, write: bool) -> tuple[Packed, bool]:
    """Make a private archive, with gzip unless `dest` ends in .tar. Also returns whether that changes `dest`."""
    staged = f"{dest}.ansible-new"
    with files.wrap_os_errors(f"write {dest}"), contextlib.ExitStack() as stack:
        file = None
        if write:
            files.discard(staged)
            file = stack.enter_context(open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb"))
            stack.callback(files.discard, staged)
        packed = _pack(directories, _Digesting(file), compress=not dest.endswith(".tar"))
        differs = not os.path.exists(dest) or _digest_of(dest) != packed.digest
        if file and differs:
            file.flush()
            os.fsync(file.fileno())
            os.replace(staged, dest)
    return packed, differs


def _digest_of(path: str) -> bytes:
    with open(path, "rb") as file:
        return files.digest(file)


def _pack(directories: Sequence[str], sink: _Digesting, *, compress: bool) -> Packed:
    packed = Packed()
    with contextlib.ExitStack() as stack:
        stream: Any = sink
        if compress:
            stream = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=1, fileobj=sink, mtime=0))
        for directory in directories:
            for block in _read_blocks(directory, packed):
                stream.write(block)
        stream.write(bytes(2 * tarfile.BLOCKSIZE))
    packed.digest = sink.digest.digest()
    return packed


def _read_blocks(directory: str, packed: Packed) -> Iterator[bytes]:
    with files.wrap_os_errors(f"read {directory}"):
        yield from _blocks(directory, packed)


def _blocks(directory: str, packed: Packed) -> Iterator[bytes]:
    """The archive's bytes for one tree. TarFile would keep every member in memory, and stop at a file that shrinks."""
    folders: list[str | None] = [""]  # The archive's name for each open folder. None where it is too long.
    linked: dict[int, str] = {}
    for entry in walk(directory):
        if entry.leaving:
            name = folders.pop()
            if name and entry.problem:
                packed.leave_out(name, entry.problem)
            continue
        name = None if folders[-1] is None else f"{folders[-1]}/{entry.name}".lstrip("/")
        if name and len(name) > _MAX_PATH:
            packed.leave_out(name, "its path is too long")
            name = None
        if entry.is_folder:
            folders.append(name)
        if name:
            yield from _member(entry, name, linked, packed)


def _member(entry: Entry, name: str, linked: dict[int, str], packed: Packed) -> Iterator[bytes]:
    status, member = entry.status, tarfile.TarInfo(name)
    member.mode, member.mtime = status.st_mode & 0o777, int(status.st_mtime)
    content = None
    try:
        if entry.is_folder:
            member.type = tarfile.DIRTYPE
        elif stat.S_ISLNK(status.st_mode):
            member.type, member.linkname = tarfile.SYMTYPE, os.readlink(entry.name, dir_fd=entry.parent)
        elif status.st_ino in linked:
            member.type, member.linkname = tarfile.LNKTYPE, linked[status.st_ino]
        else:
            content = _open(entry)
    except FileNotFoundError:  # It was deleted since the walk saw it.
        return
    except OSError as error:
        packed.leave_out(name, error.strerror)
        return
    packed.files += not entry.is_folder
    if not content:
        yield member.tobuf(tarfile.GNU_FORMAT)
        return
    if status.st_nlink > 1:
        linked[status.st_ino] = name
    with content:
        yield from _file_blocks(member, content)


def _open(entry: Entry) -> BinaryIO:
    if not stat.S_ISREG(entry.status.st_mode):
        raise OSError(0, "it is a socket, a pipe or a device")
    return open_file(entry)


def _file_blocks(member: tarfile.TarInfo, content: BinaryIO) -> Iterator[bytes]:
    member.size = os.fstat(content.fileno()).st_size
    extents = extents_of(content, member.size)
    stored = sum(extent.length for extent in extents)
    yield member.tobuf(tarfile.GNU_FORMAT) if stored == member.size else _sparse_header(member, extents)
    for _offset, piece in read_extents(content, extents):
        yield piece
    yield _padding(stored)


def _sparse_header(member: tarfile.TarInfo, extents: Sequence[Extent]) -> bytes:
    """GNU tar's sparse format 1.0, which tarfile reads and cannot write. A map of the extents precedes their data."""
    mapped = [*extents, Extent(member.size, 0)]
    table = "".join((f"{len(mapped)}\n", *(f"{start}\n{length}\n" for start, length in mapped))).encode()
    table += _padding(len(table))
    sparse = tarfile.TarInfo("GNUSparseFile")
    sparse.mode, sparse.mtime = member.mode, member.mtime
    sparse.size = len(table) + sum(extent.length for extent in extents)
    sparse.pax_headers = {
        "GNU.sparse.major": "1",
        "GNU.sparse.minor": "0",
        "GNU.sparse.name": member.name,
        "GNU.sparse.realsize": str(member.size),
    }
    return sparse.tobuf(tarfile.PAX_FORMAT) + table


def _padding(length: int) -> bytes:
    return bytes(-length % tarfile.BLOCKSIZE)
