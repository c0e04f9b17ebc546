"""The default resource limits of a sandbox, and those that really apply."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._facts.containers import EngineLimits
from .._facts.snapshot import Snapshot
from .._json5.editor import KeyPath
from .._openclaw.flags import parse_memory
from .._openclaw.gateway_config import Agent
from .._openclaw.schema import sandbox_paths
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.variables import REFERENCE

LIMIT_KEYS = ("pidsLimit", "memory", "memorySwap")
DEFAULT_DOCKER: KeyPath = (*DEFAULT_SANDBOX, "docker")
_MAX_PIDS = 512
_MAX_MEMORY = 2 << 30


def select_limits(docker: dict[str, Any], engine: EngineLimits) -> dict[str, Any]:
    """Return the default for each limit that the engine enforces. `docker` is the config's default block."""
    memory = docker.get("memory")
    if memory is None:
        swap = parse_memory(docker, "memorySwap")
        mebibytes = min(_MAX_MEMORY, engine.total_memory // 2, swap if swap > 0 else _MAX_MEMORY) >> 20
        memory = f"{mebibytes}m" if mebibytes % 1024 else f"{mebibytes // 1024}g"
    limits = {"pidsLimit": _MAX_PIDS, "memory": memory, "memorySwap": memory}
    return {key: value for key, value in limits.items() if key not in engine.unenforced}


def match_swap(
    present: dict[str, Any], desired: dict[str, Any], is_named: Callable[[KeyPath], bool]
) -> dict[KeyPath, Any]:
    """Return the `memorySwap` values that keep each one equal to its `memory` where it was, None removing it.

    The engine refuses a memorySwap below memory, so an agent with its own memory cannot inherit such a value either.
    """
    settings: dict[KeyPath, Any] = {}
    inherits_tied_swap = False
    for block in sandbox_paths(desired):
        path, is_default = (*block, "docker", "memorySwap"), block == DEFAULT_SANDBOX
        old, new = (get(config, *block, "docker", default={}) for config in (present, desired))
        memory, swap = get(new, "memory"), get(new, "memorySwap")
        was_tied = get(old, "memorySwap") is not None and get(old, "memorySwap") == get(old, "memory")
        follows = was_tied and memory != get(old, "memory")
        if not is_named(path) and (follows or (inherits_tied_swap and swap is None and memory is not None)):
            swap = settings[path] = memory if is_memory_limit(memory) or not is_default else None
        inherits_tied_swap = inherits_tied_swap or (is_default and swap is not None and swap == memory)
    return settings


def is_memory_limit(value: Any) -> bool:
    """`value` may still hold a ${VAR}."""
    return value is not None and bool(REFERENCE.search(str(value)) or parse_memory({"memory": value}, "memory"))


def find_discarded_limits(snapshot: Snapshot, agent: Agent) -> list[str]:
    """Return the limits that the agent's settings have, and that its engine drops or its containers lack."""
    engine = snapshot.engines.get(agent.backend)
    discarded = set(engine.unenforced_limits if engine else ())
    for sandbox in snapshot.current_sandboxes.get(agent.id, ()):
        if sandbox.container and sandbox.container.setup:
            flags = sandbox.container.setup.flags
            discarded.update(
                key for key, value in (("memory", flags.memory), ("pidsLimit", flags.pids_limit)) if not value
            )
    configured = {"pidsLimit": agent.docker.get("pidsLimit")}
    configured.update((key, parse_memory(agent.docker, key) > 0) for key in ("memory", "memorySwap"))
    return [key for key in LIMIT_KEYS if configured[key] and key in discarded]


def get_effective_limits(snapshot: Snapshot, agent: Agent) -> dict[str, Any]:
    """Return each limit's configured value, or None where there is no limit in force."""
    absent = find_discarded_limits(snapshot, agent) + ["memory"] * (not is_memory_limit(agent.docker.get("memory")))
    return {key: None if key in absent else agent.docker.get(key) for key in ("memory", "cpus", "pidsLimit")}
