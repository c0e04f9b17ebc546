"""Reads a file's data and skips its holes, since an agent can make a sparse file of petabytes."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

from .files import MIB


class Extent(NamedTuple):
    start: int
    length: int


def extents_of(file: BinaryIO, size: int) -> list[Extent]:
    """The parts of the first `size` bytes that are no holes."""
    found, end = [], 0
    try:
        while end < size and (start := os.lseek(file.fileno(), end, os.SEEK_DATA)) < size:
            end = min(os.lseek(file.fileno(), start, os.SEEK_HOLE), size)
            found.append(Extent(start, end - start))
    except OSError as error:
        if error.errno != errno.ENXIO:  # No data follows.
            raise
    return found


def read_extents(file: BinaryIO, extents: Iterable[Extent]) -> Iterator[tuple[int, bytes]]:
    """Pieces of the file, each with its offset. What it has lost since comes as zeros."""
    for start, length in extents:
        for offset in range(start, start + length, MIB):
            wanted = min(MIB, start + length - offset)
            yield offset, os.pread(file.fileno(), wanted, offset).ljust(wanted, b"\0")
