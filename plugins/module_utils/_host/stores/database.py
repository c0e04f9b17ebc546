"""Opens OpenClaw's SQLite databases without ever creating one."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from urllib.parse import quote

from ..._errors import SandboxError
from ..files import wrap_os_errors

_BUSY_SECONDS = 20
_SIDE_FILES = 32 << 10
_STRICT_TABLES = (3, 37)


def exists(path: str) -> bool:
    """Unlike os.path.exists, this does not take a folder that we may not enter for an empty one."""
    with wrap_os_errors(f"read {path}"), contextlib.suppress(FileNotFoundError):
        return bool(os.stat(path))
    return False


@contextlib.contextmanager
def opened(path: str, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction."""
    # A read-only connection leaves behind the side files that it makes; a writable one tidies up.
    mode = "ro" if not write and os.path.exists(f"{path}-wal") else "rw"
    if mode == "rw" and not write and _is_full(path):  # With no room for those, and so with no writer either.
        mode = "ro&immutable=1"
    address = f"file:{quote(os.fsencode(path))}?mode={mode}"
    try:
        connection = sqlite3.connect(address, timeout=_BUSY_SECONDS, uri=True, isolation_level=None)
        with contextlib.closing(connection):
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield connection
            connection.execute("COMMIT")
    except sqlite3.Error as error:
        fix = "Check that this user may use it, that the disk has room, and what `openclaw doctor` says."
        if sqlite3.sqlite_version_info < _STRICT_TABLES:
            fix = (
                f"This Python has SQLite {sqlite3.sqlite_version}, and the database needs 3.37 or later. "
                "Point ansible_python_interpreter at a Python with a newer one."
            )
        raise SandboxError(f"Cannot use the database {path}: {error}. {fix}") from None


def _is_full(path: str) -> bool:
    with contextlib.suppress(OSError):
        disk = os.statvfs(path)
        return disk.f_bavail * disk.f_frsize < _SIDE_FILES or (disk.f_files > 0 and disk.f_favail < 2)
    return False


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    return {row["name"] for row in connection.execute("SELECT name FROM pragma_table_info(?)", (table,))}
