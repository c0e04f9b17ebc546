"""Finds the engine that the gateway's user would reach."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping

from ..._errors import SandboxError
from ..._openclaw.gateway_config import SYSTEM_SOCKET
from ..._openclaw.names import sha256
from ..._openclaw.values import get
from .. import files


def engine_address(backend: str, env: Mapping[str, str]) -> str:
    if backend == "podman":
        runtime = env["XDG_RUNTIME_DIR"] if os.geteuid() else "/run"
        return env.get("CONTAINER_HOST") or f"unix://{runtime}/podman/podman.sock"
    if env.get("DOCKER_HOST"):
        return env["DOCKER_HOST"]
    context = docker_context(env)
    if not context:
        return f"unix://{SYSTEM_SOCKET}"
    meta = files.read_object(f"{_docker_folder(env)}/contexts/meta/{sha256(context)}/meta.json", files.MIB)
    address = get(meta, "Endpoints", "docker", "Host")
    if not address:
        raise SandboxError(f"The Docker context {context!r} does not exist. Pick another with `docker context use`.")
    return str(address)


def _docker_folder(env: Mapping[str, str]) -> str:
    return env.get("DOCKER_CONFIG") or f"{env['HOME']}/.docker"


def docker_context(env: Mapping[str, str]) -> str | None:
    """The context in use, unless it is the default one."""
    context = env.get("DOCKER_CONTEXT")
    with contextlib.suppress(SandboxError):  # Docker's CLI, too, goes on without a config that it cannot read.
        context = context or get(files.read_object(f"{_docker_folder(env)}/config.json", files.MIB), "currentContext")
    return None if context == "default" else context


def socket_path(address: str) -> str | None:
    return "/" + address.removeprefix("unix://").lstrip("/") if address.startswith("unix://") else None
