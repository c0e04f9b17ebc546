"""When OpenClaw last vouched for a workspace folder. For a day after that, it refuses to run without the folder."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..._openclaw.contents import STATE_FILES
from ..._openclaw.gateway_config import GatewayConfig
from ..._openclaw.names import sha256
from ..._openclaw.paths import Paths
from .. import files
from . import database


@dataclass(frozen=True)
class Attestations:
    times: dict[str, int]  # By the SHA-256 of the folder's path.
    paths: tuple[str, ...]  # The folders whose path is on record.


def read_attestations(paths: Paths) -> Attestations:
    folder = f"{paths.state}/workspace-attestations"
    with files.wrap_os_errors(f"read {folder}"):
        stamps = [file for file in files.children(folder) if file.name.endswith(".attested")]
        times = {file.name.partition(".")[0]: file.stat().st_mtime_ns // 10**6 for file in stamps}
    known = []
    for row in _setup_states(paths):
        key = row["workspace_key"]
        times[key] = max(times.get(key, 0), row.get("attested_at_ms") or 0, row.get("updated_at") or 0)
        known.append(row["workspace_path"])
    return Attestations(times, tuple(filter(None, known)))


def _setup_states(paths: Paths) -> list[dict[str, Any]]:
    if not database.exists(paths.database):
        return []
    with database.opened(paths.database) as connection:
        if not database.columns(connection, "workspace_setup_state"):
            return []
        return [dict(row) for row in connection.execute("SELECT * FROM workspace_setup_state")]


def legacy_state(config: GatewayConfig, directories: Iterable[str]) -> list[str]:
    """The state files of older releases in these directories, if this release refuses to work beside one."""
    if not config.release.refuses_state_files:
        return []
    return sorted(filter(os.path.lexists, (f"{folder}/{name}" for folder in directories for name in STATE_FILES)))


def forget(paths: Paths, folder: str) -> None:
    """Drop what OpenClaw remembers of a folder that is gone, so that it starts the folder afresh."""
    names = {folder, os.path.realpath(folder), *paths.view.own_names(folder)}
    keys = [(sha256(name),) for name in names]
    for (key,) in keys:
        files.discard(f"{paths.state}/workspace-attestations/{key}.attested")
    if not database.exists(paths.database):
        return
    with database.opened(paths.database, write=True) as connection:
        for table in ("workspace_generated_bootstrap_hashes", "workspace_setup_state", "workspace_path_aliases"):
            if database.columns(connection, table):
                connection.executemany(f"DELETE FROM {table} WHERE workspace_key = ?", keys)
