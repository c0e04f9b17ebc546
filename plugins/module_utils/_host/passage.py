"""Lets us reach a container's folders as its user, where they lie below one that is closed to that user.

OpenClaw's Compose setup, run as root, keeps the state in /root/.openclaw and gives it to uid 1000. The engine mounts it
as root, so the gateway never has to pass /root. We do the same, in a mount namespace that only this process has.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import stat
from collections.abc import Iterable, Iterator, Mapping

from .._errors import SandboxError
from .._openclaw.paths import lineage
from .identity import Owner

_CLONE_NEWNS = 0x20000
_BIND, _RECURSIVE, _SLAVE = 0x1000, 0x4000, 0x80000
_DETACH = 2


@contextlib.contextmanager
def passage_to(folders: Iterable[str], owner: Owner | None) -> Iterator[None]:
    closed = {folder: _closed_above(folder, owner) for folder in folders if owner and os.path.isdir(folder)}
    barred = {folder: above for folder, above in closed.items() if above}
    with contextlib.ExitStack() as stack:
        if barred:
            _open_up(barred, stack)
        yield


def _closed_above(folder: str, owner: Owner) -> str | None:
    for above in reversed(list(lineage(os.path.dirname(folder)))):
        status = os.stat(above)
        by_group = status.st_gid == owner.gid and status.st_mode & stat.S_IXGRP
        if not (status.st_uid == owner.uid or by_group or status.st_mode & stat.S_IXOTH):
            return above
    return None


def _open_up(barred: Mapping[str, str], stack: contextlib.ExitStack) -> None:
    """Cover each closed folder with an empty one, in which only the wanted folders show."""
    libc = ctypes.CDLL(None, use_errno=True)

    def check(status: int) -> None:
        if status:
            raise SandboxError(
                f"The gateway's user cannot reach {', '.join(barred)}, and we cannot open a way: "
                f"{os.strerror(ctypes.get_errno())}. Move that to a folder which the user may enter, such as /srv."
            )

    def mount(source: str, target: str, kind: bytes | None, flags: int, options: bytes | None = None) -> None:
        check(libc.mount(os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), options))

    check(libc.unshare(_CLONE_NEWNS))
    mount("none", "/", None, _RECURSIVE | _SLAVE)
    held = {folder: os.open(folder, os.O_PATH) for folder in sorted(barred)}
    for above in set(barred.values()):
        mount("tmpfs", above, b"tmpfs", 0, b"mode=755")
        stack.callback(libc.umount2, os.fsencode(above), _DETACH)
    mask = os.umask(0o022)
    for folder, descriptor in held.items():
        os.makedirs(folder, exist_ok=True)
        mount(f"/proc/self/fd/{descriptor}", folder, None, _BIND | _RECURSIVE)
        os.close(descriptor)
    os.umask(mask)
