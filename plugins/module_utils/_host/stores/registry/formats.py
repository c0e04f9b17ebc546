"""Picks the registry that a release reads. Files of earlier formats may lie beside it."""

from __future__ import annotations

import os

from ...._facts.containers import Kind
from ...._openclaw.paths import Paths
from ...._openclaw.releases import Release
from .base import Registry
from .json_files import JsonRegistry, ShardedRegistry
from .sqlite_table import SqliteRegistry


def open_registry(paths: Paths, release: Release) -> Registry:
    if release.registry == "sqlite":
        return SqliteRegistry(paths.database)
    return (JsonRegistry if release.registry == "json" else ShardedRegistry)(f"{paths.state}/sandbox")


def stale_files(paths: Paths, release: Release) -> list[str]:
    endings = [ending for form, ending in (("json", ".json"), ("shards", "")) if form != release.registry]
    return list(filter(os.path.exists, (f"{paths.state}/sandbox/{kind}s{end}" for end in endings for kind in Kind)))
