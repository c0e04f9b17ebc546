"""The backend for a host on which nobody has named one."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from .._errors import SandboxError
from .._facts.gateway import GatewayProcess
from .._openclaw.releases import Release
from .._openclaw.schema import sandbox_paths
from .._openclaw.values import get
from .request import Request

CHOICE = (
    "No backend is named, and the gateway's user has no right to Docker, so sandboxes use rootless Podman, which "
    "gives nobody root. For Docker instead, set openclaw_sandbox_join_docker_group before the first rollout."
)


class DockerStanding(NamedTuple):
    """What speaks for staying with OpenClaw's default backend."""

    has_right: bool
    joining: bool
    has_sandboxed: bool
    gateway_in_container: bool


def names_backend(request: Request, config: dict[str, Any]) -> bool:
    """A request that removes the key asks for OpenClaw's default."""
    asked = [request.sandbox or {}, *request.agents.values()]
    present = [get(config, *path, default={}) for path in sandbox_paths(config)]
    return any(isinstance(block, dict) and "backend" in block for block in (*asked, *present))


def chooses_podman(standing: DockerStanding, releases: Iterable[Release], process: GatewayProcess | None) -> bool:
    if any(standing) or not all(release.podman for release in releases):
        return False
    if process and process.no_new_privileges:
        raise SandboxError(
            "The gateway's user has no right to Docker, and its service has NoNewPrivileges, under which rootless "
            "Podman cannot start. Nothing was changed. Take that line out of the unit and restart it, or set "
            "openclaw_sandbox_join_docker_group, which makes the user as powerful as root."
        )
    return True
