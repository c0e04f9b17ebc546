"""Turns the `share` option into read-only binds of each agent's workspace."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .._errors import SandboxError, listed
from .._json5.editor import KeyPath
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.mounts import SHARE_MOUNT, build_share_bind
from .._openclaw.paths import inside
from .._openclaw.schema import sandbox_paths
from .._openclaw.security import Bind
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.words import Scope
from .._policy.carry import is_covered
from .installation import Installation

_OPTION = "share (openclaw_sandbox_share)"
_UNFIT_FOR_BIND = re.compile(r"[:\x00-\x1f]|\$\{")  # A colon separates a bind's fields, and OpenClaw expands ${VAR}.


def normalize_share_paths(given: Iterable[str]) -> tuple[str, ...]:
    """Return the paths in one spelling, without those that another contains."""
    paths = set()
    for text in given:
        path = posixpath.normpath(text.strip())
        if path == "." or path.startswith(("/", "~")) or inside(path, "..") or _UNFIT_FOR_BIND.search(path):
            raise SandboxError(
                f"{_OPTION} has {text[:80]!r}, and nothing was changed. Give paths below the workspace, such as docs, "
                "without a colon or a ${VAR}."
            )
        paths.add(path)
    return tuple(sorted(path for path in paths if not is_covered(path, paths - {path})))


def plan_share(
    installation: Installation, value: dict[str, Any], paths: Sequence[str], earlier_paths: Collection[str]
) -> dict[KeyPath, Any]:
    """Return the `docker.binds` lists that make the config `value` share just `paths`. None removes a list."""
    config = installation.config_of(value)
    binds: dict[KeyPath, list[Bind]] = {}
    for agent in config.container_agents:
        own = [build_share_bind(agent, path) for path in paths if _exists_in_workspace(agent, path)]
        if own and agent.path and agent.scope is Scope.SHARED:
            raise SandboxError(f"Agent {agent.id} has shared scope, so {_OPTION} cannot apply. Give it another scope.")
        binds[(*agent.path, "sandbox") if agent.path else DEFAULT_SANDBOX] = own
    _warn_of_limitations(installation, paths, [bind for own in binds.values() for bind in own])
    settings: dict[KeyPath, Any] = {}
    for block in sandbox_paths(value):
        present = get(value, *block, "docker", "binds", default=[])
        others = [text for text in present if not _is_share_bind(config, Bind.parse(text), earlier_paths)]
        if binds.get(block) or others != present:
            settings[(*block, "docker", "binds")] = [*others, *map(str, binds.get(block, ()))] or None
    return settings


def _exists_in_workspace(agent: Agent, path: str) -> bool:
    """The engine would create a missing source, as root."""
    source = f"{agent.workspace}/{path}"
    real_source, real_workspace = os.path.realpath(source), os.path.realpath(agent.workspace)
    if real_source == real_workspace or not inside(real_source, real_workspace):
        raise SandboxError(
            f"{_OPTION} has {path!r}, which a link leads to {real_source}, and nothing was changed. Share only what "
            f"is below {agent.workspace}."
        )
    if _UNFIT_FOR_BIND.search(agent.workspace):
        raise SandboxError(f"{_OPTION} cannot bind from {agent.workspace}. Use a workspace path without a colon.")
    return os.path.exists(source)


def _is_share_bind(config: GatewayConfig, bind: Bind, earlier_paths: Collection[str]) -> bool:
    path = bind.target.removeprefix(f"{SHARE_MOUNT}/")
    if path in earlier_paths and bind.read_only and bind.source.endswith(f"/{path}"):  # Its workspace may have moved.
        return True
    return any(bind == build_share_bind(agent, path) for agent in config.agents.values())


def _warn_of_limitations(installation: Installation, paths: Sequence[str], binds: Sequence[Bind]) -> None:
    targets = {bind.target for bind in binds}
    missing = [path for path in paths if f"{SHARE_MOUNT}/{path}" not in targets]
    if missing:
        installation.warn(f"Not shared, since no sandboxed agent's workspace has them:{listed(missing)}")
    if files := [bind.source for bind in binds if not os.path.isdir(bind.source)]:
        installation.warn(
            "A sandbox keeps the old content of a shared file that is replaced by a rename, until the next rollout. "
            f"Share a directory to avoid that:{listed(files)}"
        )
