"""The trash for sandbox directories.

Layout, format 1: `<trash>/<time>-<random>/` holds `entry.json` (`format`, `origin`, `trashedAtMs`) and the
directory as `tree`. An entry that has only `entry.json` or `debris` is left from a run that was cut off.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterable

from ..._errors import SandboxError
from ..._facts.directories import TrashEntry
from ..._openclaw.names import SANDBOX_NAME
from .. import files, trees
from ..walk import mount_id

FORMAT = 1
_WITHIN_ROOT = ".sandbox-trash"
_ENTRY_ID = re.compile(r"\d{13}-[a-z0-9_]{8}")  # The time in milliseconds, and the suffix from `mkdtemp`.
_DELETING = ".ansible-deleting~"


def trash_for(root: str, state: str) -> str:
    """A rename cannot leave a mount. So a root on another one has its trash beside it or, failing that, in it."""
    if not os.path.exists(root) or _mount_of(root) == _mount_of(state):
        return _places(root, state)[0]
    _in_state, beside, within = _places(root, state)
    parent = os.path.dirname(beside)
    return beside if _mount_of(root) == _mount_of(parent) and os.access(parent, os.W_OK) else within


def _places(root: str, state: str) -> tuple[str, str, str]:
    real = os.path.realpath(root)
    return f"{state}/sandbox-trash", f"{real}.trash", f"{real}/{_WITHIN_ROOT}"


def _mount_of(folder: str) -> str:
    with files.wrap_os_errors(f"open {folder}"):
        descriptor = os.open(folder, os.O_PATH)
        try:
            return mount_id(descriptor)
        finally:
            os.close(descriptor)


def all_entries(roots: Iterable[str], state: str) -> list[TrashEntry]:
    """The entries of every trash that these roots have or had."""
    folders = {folder for root in roots for folder in _places(root, state)}
    return [entry for folder in sorted(folders) for entry in entries(folder)]


def entries(trash: str) -> list[TrashEntry]:
    """Return the entries that `put` made. Anything else in `trash` belongs to someone else, and is left alone."""
    in_root = os.path.basename(trash) == _WITHIN_ROOT  # Under shared scope, an agent can write there.
    if in_root and os.path.islink(trash):
        return []
    found = []
    for child in files.children(trash):
        try:
            entry = _read_entry(child.path) if child.is_dir(follow_symlinks=False) else None
        except SandboxError:
            if in_root:  # An agent's files must not block a prune.
                continue
            raise
        if entry and not (in_root and _comes_from_other_root(entry, trash)):
            found.append(entry)
    return found


def _comes_from_other_root(entry: TrashEntry, trash: str) -> bool:
    return entry.origin is not None and os.path.realpath(os.path.dirname(entry.origin)) != os.path.dirname(trash)


def _read_entry(path: str) -> TrashEntry | None:
    has_own_id, metadata_path = _ENTRY_ID.fullmatch(os.path.basename(path)), f"{path}/entry.json"
    if not os.path.lexists(f"{path}/tree"):
        is_debris = has_own_id and all(child.name in ("entry.json", "debris") for child in files.children(path))
        return TrashEntry(path, None, 0) if is_debris else None
    if not (has_own_id or os.path.lexists(metadata_path)):
        return None
    metadata = files.read_object(metadata_path, files.MIB) or {}
    if metadata.get("format") != FORMAT:
        raise SandboxError(f"{path} is not in trash format {FORMAT}. Upgrade this collection, or move it.")
    origin, time = metadata.get("origin"), metadata.get("trashedAtMs")
    if not (isinstance(origin, str) and os.path.isabs(origin) and "\0" not in origin):
        raise SandboxError(f"{metadata_path} needs an absolute path as origin. Correct it, or move the entry away.")
    if type(time) is not int:
        raise SandboxError(f"{metadata_path} needs an integer as trashedAtMs. Correct it, or move the entry away.")
    return TrashEntry(path, origin, time)


def put(directory: str, trash: str, time: int) -> TrashEntry:
    if os.path.basename(trash) == _WITHIN_ROOT and os.path.islink(trash):
        raise SandboxError(f"{trash} is a link, which an agent may have made. Remove it.")
    with files.wrap_os_errors(f"move {directory} to {trash}"):
        os.makedirs(trash, mode=0o700, exist_ok=True)
        entry = TrashEntry(tempfile.mkdtemp(prefix=f"{time}-", dir=trash), directory, time)
        try:
            note = {"format": FORMAT, "origin": directory, "trashedAtMs": time}
            files.create(f"{entry.path}/entry.json", json.dumps(note).encode())
            if not os.access(directory, os.W_OK):  # Moving a folder rewrites its "..".
                os.chmod(directory, os.lstat(directory).st_mode | 0o700)
            os.rename(directory, entry.tree)
        except (OSError, SandboxError):
            trees.delete(entry.path)
            raise
    return entry


def purge(entry: TrashEntry) -> None:
    if entry.origin:
        trees.condemn(entry.tree, os.path.basename(entry._replace(origin=None).tree))
    trees.delete(entry.path)


def condemn(directory: str) -> str | None:
    """Take a sandbox directory out of use, with no need of free space. Returns what is left to delete."""
    return trees.condemn(directory, _DELETING + os.path.basename(directory))


def half_deleted(root: str) -> list[str]:
    """What a run that was cut off has left of the directories that it was deleting."""
    return [
        entry.path
        for entry in files.children(root)
        if entry.name.startswith(_DELETING) and SANDBOX_NAME.fullmatch(entry.name.removeprefix(_DELETING))
    ]


def restore(entry: TrashEntry, origin: str, time: int) -> None:
    with files.wrap_os_errors(f"restore {origin}"):
        os.makedirs(os.path.dirname(origin), exist_ok=True)
        trees.stamp_use(entry.tree, time)  # Or the next prune would take it again.
        os.rename(entry.tree, origin)
    trees.delete(entry.path)
