"""The pending marker: a file beside the config that says that a rollout has not finished.

Format 2 has the fields of `Marker`. Format 1 had `backups` by file, `health` (0 for a stopped gateway) and
`restarting`.
"""

from __future__ import annotations

import contextlib
from dataclasses import asdict

from ..._errors import SandboxError
from ..._facts.stores import Marker
from ..._openclaw.paths import Paths
from .. import files

FORMAT = 2


def _path(paths: Paths) -> str:
    return f"{paths.config}.ansible-pending"


def read_marker(paths: Paths) -> Marker | None:
    stored = files.read_object(_path(paths), files.MIB)
    if stored is None:
        return None
    with contextlib.suppress(KeyError, TypeError, AttributeError):
        if stored["format"] == 1:
            return Marker(tuple(stored["backups"].values()), stored["health"] > 0, stored["restarting"])
        if stored["format"] == FORMAT:
            turns = None if stored["earlier_turns"] is None else tuple(stored["earlier_turns"])
            return Marker(tuple(stored["backups"]), stored["gateway_ran"], stored["restarting"], turns)
    raise SandboxError(f"{_path(paths)} is not in format 1 or {FORMAT}. Upgrade this collection, or remove the file.")


def write_marker(paths: Paths, marker: Marker) -> None:
    files.write_json(_path(paths), {"format": FORMAT, **asdict(marker)})


def clear_marker(paths: Paths) -> None:
    files.discard(_path(paths))
