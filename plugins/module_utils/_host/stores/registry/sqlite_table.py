"""The registry as a table of OpenClaw's state database."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Sequence

from ...._errors import SandboxError
from ...._facts.containers import Kind
from ...._facts.stores import RegistryEntry
from ...clock import now
from .. import database
from .base import Registry

_TABLE = "sandbox_registry_entries"
_FIELDS = {
    "session_key": "sessionKey",
    "backend_id": "backendId",
    "runtime_label": "runtimeLabel",
    "image": "image",
    "created_at_ms": "createdAtMs",
    "last_used_at_ms": "lastUsedAtMs",
    "config_label_kind": "configLabelKind",
    "config_hash": "configHash",
    "cdp_port": "cdpPort",
    "no_vnc_port": "noVncPort",
}
_COLUMNS = ("registry_kind", "container_name", "entry_json", "updated_at", *_FIELDS)
_ONE = f"FROM {_TABLE} WHERE registry_kind = ? AND container_name = ?"
_PUT = f"INSERT OR REPLACE INTO {_TABLE} ({', '.join(_COLUMNS)}) VALUES ({', '.join('?' * len(_COLUMNS))})"


class SqliteRegistry(Registry):
    def __init__(self, path: str) -> None:
        self._path = path

    def records(self) -> list[RegistryEntry]:
        if not self.exists():
            return []
        with database.opened(self._path) as connection:
            differing = database.columns(connection, _TABLE) ^ set(_COLUMNS)
            if differing:
                raise SandboxError(
                    f"The table {_TABLE} in {self._path} has a schema that we do not know (it differs in "
                    f"{', '.join(sorted(differing))}). Upgrade this collection, or run `openclaw doctor`."
                )
            return list(filter(None, map(_record, connection.execute(f"SELECT * FROM {_TABLE}"))))

    def exists(self) -> bool:
        return database.exists(self._path)

    def list_unknown_kinds(self) -> set[str]:
        if not self.exists():
            return set()
        with database.opened(self._path) as connection:
            rows = connection.execute(f"SELECT registry_kind, container_name FROM {_TABLE}")
            return {name for kind, name in rows if kind not in list(Kind)}

    def record(self, kind: Kind, name: str) -> RegistryEntry | None:
        if not self.exists():
            return None
        with database.opened(self._path) as connection:
            return _select(connection, kind, name)

    def read_only(self) -> str | None:
        return None if self.exists() else "OpenClaw has not created its state database yet"

    def update(self, *, put: Sequence[RegistryEntry] = (), drop: Sequence[RegistryEntry] = ()) -> list[RegistryEntry]:
        changed = []
        with database.opened(self._path, write=True) as connection:
            for record in drop:
                current = _select(connection, record.kind, record.name)
                if current == record:
                    connection.execute(f"DELETE {_ONE}", (record.kind.value, record.name))
                elif current:
                    changed.append(current)
            for kind, name, entry in put:
                connection.execute(
                    _PUT, (kind.value, name, json.dumps(entry), now(), *map(entry.get, _FIELDS.values()))
                )
        return changed


def _select(connection: sqlite3.Connection, kind: Kind, name: str) -> RegistryEntry | None:
    row = connection.execute(f"SELECT * {_ONE}", (kind.value, name)).fetchone()
    return _record(row) if row else None


def _record(row: sqlite3.Row) -> RegistryEntry | None:
    """As in OpenClaw, columns beat the JSON, and a row whose JSON is no object does not count."""
    try:
        entry = json.loads(row["entry_json"])
    except ValueError:
        return None
    if not isinstance(entry, dict) or row["registry_kind"] not in list(Kind):
        return None
    entry.update((field, row[column]) for column, field in _FIELDS.items() if row[column] is not None)
    return RegistryEntry(Kind(row["registry_kind"]), row["container_name"], entry)
