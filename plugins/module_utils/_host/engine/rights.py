"""Who may use an engine's socket."""

from __future__ import annotations

import contextlib
import grp
import os
import pwd
import stat
from collections.abc import Collection, Mapping

from ..._openclaw.gateway_config import SYSTEM_SOCKET
from .. import files
from .address import docker_context

_GROUP = "docker"
_NO_GROUP = -1


def _needed_group(socket: str | None) -> int | None:
    """The group without which this user cannot use the socket, if there is one. Docker's may be still to come."""
    if not socket or os.geteuid() == 0:
        return None
    if not os.path.exists(socket):
        return _docker_group() if os.path.realpath(socket) == os.path.realpath(SYSTEM_SOCKET) else None
    status = os.stat(socket)
    by_access_list = files.has_access_list(socket) and os.access(socket, os.W_OK)
    if status.st_uid == os.geteuid() or status.st_mode & stat.S_IWOTH or by_access_list:
        return None
    return status.st_gid


def _docker_group() -> int:
    with contextlib.suppress(KeyError):
        return grp.getgrnam(_GROUP).gr_gid
    return _NO_GROUP


def _groups_on_record() -> list[int]:
    """The groups that the user's next login gets."""
    with contextlib.suppress(KeyError):
        user = pwd.getpwuid(os.geteuid())
        return os.getgrouplist(user.pw_name, user.pw_gid)
    return [os.getegid(), *os.getgroups()]


def user_may_use(socket: str | None) -> bool:
    group = _needed_group(socket)
    return group is None or group in _groups_on_record()


def groups_may_use(socket: str | None, groups: Collection[int]) -> bool:
    group = _needed_group(socket)
    return group is None or not groups or group in groups


def has_right_to_docker(env: Mapping[str, str]) -> bool:
    own_socket = os.path.exists(f"{env['XDG_RUNTIME_DIR']}/docker.sock")
    chosen = env.get("DOCKER_HOST") or docker_context(env)
    return bool(chosen or own_socket or user_may_use(SYSTEM_SOCKET) or _docker_group() in _groups_on_record())
