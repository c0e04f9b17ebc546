"""The registry as JSON: one file for each kind, or one for each record."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ...._errors import SandboxError
from ...._facts.containers import Kind
from ...._facts.stores import RegistryEntry
from ...._openclaw.names import sha256
from ... import files
from ...locks import openclaw_lock
from .base import Registry

_MAX_SIZE = 32 * files.MIB


def _record(kind: Kind, entry: Any, path: str) -> RegistryEntry:
    if not isinstance(entry, dict) or not isinstance(entry.get("containerName"), str):
        raise SandboxError(f"{path} is not a sandbox registry as we know it. Repair it with `openclaw doctor`.")
    return RegistryEntry(kind, entry["containerName"], entry)


class JsonRegistry(Registry):
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._parsed: dict[str, tuple[Any, dict[str, RegistryEntry]]] = {}

    def _read(self, kind: Kind) -> dict[str, RegistryEntry]:
        path = f"{self._folder}/{kind}s.json"
        with files.wrap_os_errors(f"read {path}"):
            try:
                status = os.stat(path)
            except FileNotFoundError:
                return {}
        revision = (status.st_ino, status.st_ctime_ns, status.st_size)
        if self._parsed.get(kind, (None,))[0] != revision:
            entries = (files.read_object(path, _MAX_SIZE) or {}).get("entries")
            records = [_record(kind, entry, path) for entry in (entries if isinstance(entries, list) else [None])]
            self._parsed[kind] = revision, {record.name: record for record in records}
        return self._parsed[kind][1]

    def records(self) -> list[RegistryEntry]:
        return [record for kind in Kind for record in self._read(kind).values()]

    def record(self, kind: Kind, name: str) -> RegistryEntry | None:
        return self._read(kind).get(name)

    def read_only(self) -> None:
        return None

    def update(self, *, put: Sequence[RegistryEntry] = (), drop: Sequence[RegistryEntry] = ()) -> list[RegistryEntry]:
        changed = []
        for kind in {record.kind for record in (*put, *drop)}:
            path = f"{self._folder}/{kind}s.json"
            with files.wrap_os_errors(f"create {self._folder}"):
                os.makedirs(self._folder, exist_ok=True)
            with openclaw_lock(path):
                self._parsed.pop(kind, None)
                records = dict(self._read(kind))
                for record in drop:
                    if record.kind == kind and records.get(record.name) == record:
                        del records[record.name]
                    elif record.kind == kind and record.name in records:
                        changed.append(records[record.name])
                records.update((record.name, record) for record in put if record.kind == kind)
                files.write_json(path, {"entries": [record.entry for record in records.values()]})
        return changed


class ShardedRegistry(Registry):
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def _read(self, kind: Kind, path: str) -> RegistryEntry | None:
        entry = files.read_object(path, _MAX_SIZE)
        return None if entry is None else _record(kind, entry, path)

    def records(self) -> list[RegistryEntry]:
        shards = [(kind, shard.path) for kind in Kind for shard in files.children(f"{self._folder}/{kind}s")]
        return list(filter(None, (self._read(kind, path) for kind, path in shards if path.endswith(".json"))))

    def record(self, kind: Kind, name: str) -> RegistryEntry | None:
        return self._read(kind, f"{self._folder}/{kind}s/{sha256(name)}.json")

    def read_only(self) -> str:
        return "this release's sharded registry honours no lock but OpenClaw's own"

    def update(self, *, put: Sequence[RegistryEntry] = (), drop: Sequence[RegistryEntry] = ()) -> list[RegistryEntry]:
        raise SandboxError(f"Cannot change the registry: {self.read_only()}. Upgrade OpenClaw.")
