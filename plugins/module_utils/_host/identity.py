"""Lets a module that runs as root act as the gateway's user, so that no file ends up owned by root."""

from __future__ import annotations

import contextlib
import os
import pwd
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._errors import SandboxError
from . import files

_FIRST_SUBORDINATE = 100_000
_SUBORDINATES = 65_536


class Owner(NamedTuple):
    uid: int
    gid: int
    groups: list[int]
    home: str


def owner_of(path: str, *, by_name: bool = True) -> Owner | None:
    """The user whom root should act as for `path`, or for its nearest existing parent. None if we need not change.

    Without `by_name`, the ids are a container's, and the host's user of that number plays no part.
    """
    while not os.path.exists(path):
        path = os.path.dirname(path)
    status = os.stat(path)
    if os.geteuid() != 0 or status.st_uid == 0:
        return None
    try:
        user = pwd.getpwuid(status.st_uid)
    except KeyError:
        return Owner(status.st_uid, status.st_gid, [], os.path.dirname(path))
    if not by_name:
        return Owner(user.pw_uid, status.st_gid, [], user.pw_dir)
    return Owner(user.pw_uid, user.pw_gid, os.getgrouplist(user.pw_name, user.pw_gid), user.pw_dir)


@contextlib.contextmanager
def acting_as(owner: Owner | None) -> Iterator[None]:
    """Root is kept only as the saved id."""
    if owner is None:
        yield
        return
    gid, groups = os.getegid(), os.getgroups()
    os.environ["HOME"] = owner.home
    for name in ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS", "TMPDIR"):
        os.environ.pop(name, None)
    os.setgroups(owner.groups)
    os.setresgid(owner.gid, owner.gid, gid)
    os.setresuid(owner.uid, owner.uid, 0)
    try:
        yield
    finally:  # Ansible must be root again to remove its temporary files.
        os.setresuid(0, 0, 0)
        os.setresgid(gid, gid, gid)
        os.setgroups(groups)


def has_root() -> bool:
    """Whether the module began as root."""
    return os.getresuid()[2] == 0


@contextlib.contextmanager
def as_root() -> Iterator[None]:
    """Be root again for a moment, if the module began as root."""
    ids = os.getresuid()
    if has_root():
        os.setresuid(0, 0, 0)
    try:
        yield
    finally:
        os.setresuid(*ids)


def home_of(name: str) -> str:
    try:
        return pwd.getpwnam(name).pw_dir
    except KeyError:
        raise SandboxError(f"This host has no user {name!r}. Name the gateway's user.") from None


def user_name() -> str | None:
    with contextlib.suppress(KeyError):
        return pwd.getpwuid(os.geteuid()).pw_name
    return None


def borrow_access(socket: str) -> None:
    """If the module began as root and now cannot use this socket, join its group for this run.

    Every program that we start gets that group too, so none of them may be the gateway's user's to change.
    """
    if has_root() and os.path.exists(socket) and not os.access(socket, os.W_OK):
        with as_root():
            os.setgroups([*os.getgroups(), os.stat(socket).st_gid])


def free_subordinate_ids() -> str | None:
    """A range for a user that has none, as a system user has not. Rootless Podman needs one."""
    texts = [files.read_text(path, 16 * files.MIB) or "" for path in ("/etc/subuid", "/etc/subgid")]
    tables = [re.findall(r"^([^:\s]+):(\d+):(\d+)", text, re.MULTILINE) for text in texts]
    names = (user_name(), str(os.geteuid()))
    if os.geteuid() == 0 or all(any(row[0] in names for row in table) for table in tables):
        return None
    ends = [int(start) + int(count) for table in tables for _name, start, count in table]
    first = max([_FIRST_SUBORDINATE, *ends])
    return f"{first}-{first + _SUBORDINATES - 1}"
