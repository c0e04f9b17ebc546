"""What a gateway holds on disk, as results show it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from .._errors import SandboxError
from .._facts.containers import Kind
from .._facts.directories import TreeSummary
from .._facts.snapshot import Sandbox, Snapshot
from .._host import trees
from .._host.clock import iso
from .._host.stores import trash
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.names import SHARED, slug
from .._openclaw.paths import lineage
from .._openclaw.times import END_OF_TIME
from .._policy.directories import keys_by_directory
from .results import describe_sandbox, describe_set_aside

_MAX_PROBLEMS = 10


def describe_holdings(snapshot: Snapshot, *, sizes: bool) -> dict[str, Any]:
    """The sandboxes together with their directories."""
    owners = {slug(each.scope_key): each for each in snapshot.sandboxes if each.kind is Kind.CONTAINER}
    found = {path: owners.get(os.path.basename(path)) for paths in snapshot.directories.values() for path in paths}
    keys = keys_by_directory(snapshot) if None in found.values() else {}
    shared = owners.get(slug(SHARED))
    if shared and os.path.isdir(shared.agent.root):
        found[shared.agent.root] = shared
    measured = {path: trees.measure(path) for path in found} if sizes else {}
    directories = [_describe_directory(path, owner, keys, measured.get(path)) for path, owner in found.items()]
    size_of = {directory["path"]: directory["size_bytes"] for directory in directories}
    sandboxes = [describe_sandbox(snapshot, sandbox) for sandbox in snapshot.sandboxes]
    return {
        "sandboxes": [{**sandbox, "size_bytes": size_of.get(sandbox["directory"])} for sandbox in sandboxes],
        "directories": directories,
        "set_aside": [describe_set_aside(each) for each in snapshot.set_aside],
        "disk": _describe_disk(snapshot.config, measured) if sizes else None,
    }


def _describe_directory(
    path: str, owner: Sandbox | None, keys: Mapping[str, str], tree: TreeSummary | None
) -> dict[str, Any]:
    last_used = max(owner.last_used if owner else 0, tree.modified if tree else 0)
    return {
        "path": path,
        "sandbox": owner and owner.name,
        "key": owner.parsed_key.bare if owner else keys.get(os.path.basename(path)),
        "size_bytes": tree.size if tree and not tree.problem else None,
        "at_least_bytes": tree and tree.size,
        "last_used": iso(last_used) if 0 < last_used < END_OF_TIME else None,
        "problem": tree and tree.problem,
    }


def _describe_disk(config: GatewayConfig, directories: Mapping[str, TreeSummary]) -> dict[str, Any]:
    problems, trashed = [], {}
    try:
        trashed = {
            entry.tree: trees.measure(entry.tree)
            for entry in trash.all_entries(config.all_roots, config.paths.state)
            if entry.origin
        }
    except SandboxError as error:
        problems.append(str(error))
    measured = {**directories, **trashed}
    problems += [f"{path}: {tree.problem}" for path, tree in measured.items() if tree.problem]
    # A shared sandbox's directory holds others, which must not count twice.
    outermost = [
        tree for path, tree in measured.items() if directories.keys().isdisjoint(lineage(os.path.dirname(path)))
    ]
    return {
        "at_least_bytes": sum(tree.size for tree in outermost),
        "trash_bytes": sum(tree.size for tree in trashed.values()),
        "problems": problems[:_MAX_PROBLEMS],
    }
