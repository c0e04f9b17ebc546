"""Bounded reads and atomic writes."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator
from typing import IO, Any, BinaryIO

from .._errors import SandboxError
from .._openclaw.paths import lineage

MIB = 1 << 20


@contextlib.contextmanager
def wrap_os_errors(action: str) -> Iterator[None]:
    """Turn an OSError into an error that says what we were doing."""
    try:
        yield
    except OSError as error:
        fix = (
            "Check its owner and mode, and the task's user."
            if isinstance(error, PermissionError)
            else "Mend that, and run again."
        )
        raise SandboxError(f"Cannot {action}: {error.strerror or error}. {fix}") from None


@contextlib.contextmanager
def opened(path: str, limit: int) -> Iterator[BinaryIO | None]:
    """A regular file of at most `limit` bytes, or None if there is no such file."""
    with wrap_os_errors(f"read {path}"):
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # Opening a pipe must not block.
        except FileNotFoundError:
            yield None
            return
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
                raise SandboxError(f"{path} must be a regular file of at most {limit // MIB} MiB. Check the path.")
            with open(descriptor, "rb", closefd=False) as file:
                yield file
        finally:
            os.close(descriptor)


def read(path: str, limit: int) -> bytes | None:
    """A file's content, or None if there is no such file."""
    with opened(path, limit) as file:
        return file.read() if file else None


def read_text(path: str, limit: int) -> str | None:
    data = read(path, limit)
    return None if data is None else data.decode(errors="surrogateescape")


def read_object(path: str, limit: int) -> dict[str, Any] | None:
    text = read_text(path, limit)
    try:
        value = {} if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SandboxError(f"{path} is not valid JSON: {error}. Repair it, or restore it from a backup.") from None
    if not isinstance(value, dict):
        raise SandboxError(f"{path} does not hold a JSON object. Repair it, or restore it from a backup.")
    return None if text is None else value


def digest(file: IO[bytes]) -> bytes:
    sha256 = hashlib.sha256()
    while chunk := file.read(MIB):
        sha256.update(chunk)
    return sha256.digest()


def children(folder: str) -> list[os.DirEntry[str]]:
    """A folder's entries by name. A folder that does not exist has none."""
    with wrap_os_errors(f"list {folder}"), contextlib.suppress(FileNotFoundError), os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)
    return []


def has_access_list(path: str) -> bool:
    return "system.posix_acl_access" in os.listxattr(path)


def last_change(paths: Iterable[str]) -> int:
    """When one of these files, or a link on the way to one, last changed. `cp -p` and `touch` cannot set this back."""
    latest, pending, seen = 0, list(paths), set()
    while pending:
        path = pending.pop()
        if path in seen:
            continue
        seen.add(path)
        with wrap_os_errors(f"read {path}"):
            latest = max(latest, os.stat(path).st_ctime_ns)
            for link in filter(os.path.islink, lineage(path)):
                latest = max(latest, os.lstat(link).st_ctime_ns)
                pending.append(os.path.join(os.path.dirname(link), os.readlink(link)) + path[len(link) :])
    return latest // 10**6


def discard(path: str) -> None:
    with wrap_os_errors(f"remove {path}"), contextlib.suppress(FileNotFoundError):
        os.unlink(path)


def create(path: str, data: bytes, like: os.stat_result | None = None) -> None:
    """Make a new file, whole or not at all. It is private unless it takes owner and mode from `like`."""
    with wrap_os_errors(f"write {path}"):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                if like:
                    _match(descriptor, like)
                os.fsync(descriptor)
        except OSError:
            os.unlink(path)
            raise


def _match(descriptor: int, like: os.stat_result) -> None:
    # `chown user file` often leaves a group that the user cannot give. That is no loss if the group grants nothing.
    may_give_group = os.geteuid() == 0 or like.st_gid in (os.getegid(), *os.getgroups())
    group_matters = (like.st_mode & stat.S_IRWXG) >> 3 != like.st_mode & stat.S_IRWXO
    os.fchown(descriptor, like.st_uid, like.st_gid if may_give_group or group_matters else -1)
    os.fchmod(descriptor, stat.S_IMODE(like.st_mode))


@contextlib.contextmanager
def temporary(path: str, data: bytes, like: os.stat_result | None = None) -> Iterator[str]:
    """A file that lasts for the block. Its name is fixed, so a run clears what a killed one left."""
    discard(path)
    create(path, data, like)
    try:
        yield path
    finally:
        discard(path)


@contextlib.contextmanager
def replacing(path: str, data: bytes) -> Iterator[None]:
    """Get new content ready, and swap it in if the block ends well. Owner, mode and links stay."""
    target = os.path.realpath(path)
    like = os.stat(target) if os.path.exists(target) else None
    with temporary(f"{target}.ansible-new", data, like) as staged:
        yield
        with wrap_os_errors(f"replace {target}"):
            os.replace(staged, target)


def write_json(path: str, value: Any) -> None:
    with replacing(path, json.dumps(value, indent=2).encode() + b"\n"):
        pass
