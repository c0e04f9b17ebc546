"""Brings directories back from the trash."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .._errors import SandboxError, listed
from .._facts.directories import TrashEntry
from .._host.clock import iso, now
from .._host.stores import trash
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.paths import absolute
from .installation import Installation
from .prune_result import PruneResult
from .results import diff_of_lists


def restore_directories(installation: Installation, config: GatewayConfig, wanted: Sequence[str]) -> dict[str, Any]:
    """Each of `wanted` is a directory's name, its former path, or the id of a trash entry."""
    roots = config.all_roots
    index = _index_entries(trash.all_entries(roots, config.paths.state))
    candidates: dict[str, set[TrashEntry]] = defaultdict(set)
    for name in map(str.strip, wanted):
        key = absolute(name, config.paths.home) if "/" in name else name
        if key not in index and not (name and any(os.path.isdir(os.path.join(root, key)) for root in roots)):
            raise SandboxError(f"The trash has no {name!r}. A prune in check mode lists what it has, as in-trash.")
        for entry in index.get(key, ()):
            candidates[str(entry.origin)].add(entry)
    chosen = {origin: _get_only_entry(origin, entries) for origin, entries in candidates.items()}
    for origin, entry in chosen.items():
        if os.path.lexists(origin):
            raise SandboxError(
                f"{origin} exists again, so nothing was restored. Copy what you need from {entry.tree}, "
                "or remove the sandbox with sandbox_container, move the new directory away, and run again."
            )
    if not installation.check_mode:
        for origin, entry in chosen.items():
            trash.restore(entry, origin, now())
    summary = f"Restored: {', '.join(chosen) or 'nothing'}."
    restored = {
        "changed": bool(chosen),
        "restored": list(chosen),
        "summary": summary,
        "diff": diff_of_lists((), chosen, "sandboxes"),
    }
    return {**PruneResult().result(), **restored}


def _index_entries(entries: Iterable[TrashEntry]) -> dict[str, list[TrashEntry]]:
    index = defaultdict(list)
    for entry in entries:
        if entry.origin:
            for key in (entry.id, entry.origin, os.path.basename(entry.origin)):
                index[key].append(entry)
    return index


def _get_only_entry(origin: str, entries: Collection[TrashEntry]) -> TrashEntry:
    if len(entries) > 1:
        lines = [f"{entry.id}: trashed at {iso(entry.time)}" for entry in sorted(entries, key=lambda entry: entry.time)]
        raise SandboxError(
            f"The trash has several entries for {origin}, so nothing was restored:{listed(lines)}\n"
            "Give restore (openclaw_prune_restore) the id of one."
        )
    return next(iter(entries))
