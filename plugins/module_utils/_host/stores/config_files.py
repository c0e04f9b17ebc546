"""Reads the config's files, and swaps in changed ones."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping

from ..._errors import SandboxError
from ..._openclaw.includes import ConfigDocument, Source
from ..._openclaw.paths import Paths, inside
from ..._openclaw.variables import dotenv
from .. import files
from ..clock import iso, now
from ..locks import openclaw_lock

MAX_CONFIG = 4 * files.MIB
MAX_INCLUDE = 2 * files.MIB  # OpenClaw's own limit.

_NEWEST_BACKUPS = 5
_BACKUP_ENDING = re.compile(r"\.ansible-\d{8}T\d{6}\.\d{3}Z")


def load(paths: Paths) -> ConfigDocument:
    extra = filter(None, paths.env.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep))
    roots = [os.path.dirname(paths.config), *map(paths.locate, extra)]
    real_roots = [os.path.realpath(root) for root in roots]

    def source(file: str) -> Source:
        included = file != paths.config
        if included and not any(inside(os.path.realpath(file), root) for root in real_roots):
            raise SandboxError(
                f"The config includes {file} from outside {roots[0]}. Move it there, and name it by a relative path."
            )
        text = files.read_text(file, MAX_INCLUDE if included else MAX_CONFIG)
        if text is None and included:
            raise SandboxError(f"The config includes {file}, which does not exist. Restore it, or drop the $include.")
        if text is None:
            raise SandboxError(
                f"There is no config at {file}. This usually means the wrong user: set openclaw_user to the "
                "gateway's user, and openclaw_environment if its service sets OPENCLAW_STATE_DIR. For a gateway in a "
                "container, set openclaw_gateway_container."
            )
        return Source.parse(file, text)

    return ConfigDocument.load(paths.config, source)


def openclaw_backup(paths: Paths) -> Source | None:
    """OpenClaw's own `.bak`, if it is fit to be restored."""
    with contextlib.suppress(SandboxError):
        return Source.parse(paths.config, files.read_text(f"{paths.config}.bak", MAX_CONFIG) or "")
    return None


def file_variables(paths: Paths) -> dict[str, str]:
    """The variables that the gateway reads from files when it starts."""
    variables: dict[str, str] = {}
    own = (f"{paths.home}/.config/openclaw/gateway.env", f"{paths.own_state}/.env")
    for file in map(paths.view.on_host, filter(paths.view.is_shared, own)):
        variables.update(dotenv((files.read(file, files.MIB) or b"").decode(errors="replace").lstrip("\ufeff")))
    return variables


def touch(document: ConfigDocument) -> None:
    with files.wrap_os_errors(f"touch {document.file}"):
        os.utime(document.file)


def check_writable(changing: Iterable[str]) -> None:
    for file in filter(os.path.exists, map(os.path.realpath, changing)):
        if not (os.access(file, os.W_OK) and os.access(os.path.dirname(file), os.W_OK)):
            raise SandboxError(f"{file} or its folder is read-only for this user. Make it writable, then run again.")


def write(before: ConfigDocument, texts: Mapping[str, str], announce: Callable[[list[str]], None]) -> list[str]:
    """Give these files their new texts under OpenClaw's lock, and return the backups that were made.

    `announce` gets the backups just before the swap. Until the swap, a failure leaves no trace.
    """
    with openclaw_lock(before.file), contextlib.ExitStack() as swaps:
        for file, source in before.sources.items():
            if files.read_text(file, MAX_CONFIG) not in (None, source.text):
                raise SandboxError(f"Something else changed {file} during this run, so we left it. Run again.")
        for file, text in texts.items():
            swaps.enter_context(files.replacing(file, _encoded(text)))
        stamp = iso(now()).replace(":", "").replace("-", "")
        backups = []
        with contextlib.ExitStack() as undo:
            for file in filter(os.path.exists, texts):
                backup = f"{file}.ansible-{stamp}"  # OpenClaw deletes names like `.bak.*`.
                files.create(backup, _encoded(before.sources[file].text))
                undo.callback(files.discard, backup)
                backups.append(backup)
            announce(backups)
            undo.pop_all()
    return backups


def thin_backups(document: ConfigDocument, needed: Collection[str]) -> None:
    """Keep each file's oldest backup, its newest five, and those `needed`. A backup holds the secrets of its day."""
    for file in document.sources:
        candidates = glob.glob(f"{glob.escape(file)}.ansible-*")
        backups = sorted(path for path in candidates if _BACKUP_ENDING.fullmatch(path[len(file) :]))
        for backup in backups[1:-_NEWEST_BACKUPS]:
            if backup not in needed:
                files.discard(backup)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
