"""What keeps a gateway in a container from making sandboxes, with the Compose lines that would mend it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._facts.gateway import GatewayContainer
from .._facts.snapshot import Snapshot
from .._openclaw.compose import compose_lines
from .._openclaw.gateway_config import SYSTEM_SOCKET, Agent, GatewayConfig
from .._openclaw.mounts import mirror_is_mounted, own_binds
from .._openclaw.paths import inside
from .._openclaw.routing import main_layout
from .findings import Finding

_SOCKETS = {"docker": SYSTEM_SOCKET, "podman": "/run/podman/podman.sock"}


def container_faults(snapshot: Snapshot, agents: Iterable[Agent]) -> Iterator[Finding]:
    container = snapshot.gateway_container
    if not container:
        return
    for agent in agents:
        for message, fix, sections in (*_engine_faults(container, agent), *_folder_faults(snapshot.config, agent)):
            lines = compose_lines(container.service, **sections)
            yield Finding("gateway-container", f"The gateway's container {container.name} {message}", f"{fix}\n{lines}")


class _Fault(NamedTuple):
    message: str
    fix: str
    sections: dict[str, list[str]]


def _engine_faults(container: GatewayContainer, agent: Agent) -> Iterator[_Fault]:
    backend = agent.backend
    if backend in container.engines:
        return
    sections = {"volumes": [f"{container.socket or _SOCKETS[backend]}:{_SOCKETS[backend]}"]}
    if container.socket_group is not None:
        sections["group_add"] = [str(container.socket_group)]
    if backend == "podman":
        sections["environment"] = [f"CONTAINER_HOST=unix://{_SOCKETS[backend]}"]
    fix = "Give it these, and create it anew. The socket makes it as powerful as the engine."
    if backend in container.programs:
        yield _Fault(f"cannot reach {backend}.", fix, sections)
    else:
        sections["volumes"].append(f"/usr/bin/{backend}:/usr/local/bin/{backend}:ro")
        yield _Fault(f"has no {backend} program.", fix, sections)


def _folder_faults(config: GatewayConfig, agent: Agent) -> Iterator[_Fault]:
    view, release, layout = config.paths.view, config.release, main_layout(config, agent)
    folders = {bind.source: bind.read_only for bind in own_binds(layout, release)}
    if mirror_is_mounted(layout, release):
        folders[layout.own_skills] = True
    translates = release.translates_mounts and agent.backend == "docker"
    for own, read_only in folders.items():
        mount = view.mount_of(own)
        if not (mount and mount.is_bind):
            folder = agent.own_root if inside(own, agent.own_root) else own
            message = f"has {folder} in a named volume or in itself, from where no sandbox can mount it."
            yield _Fault(message, "Copy it to the host, and bind it:", {"volumes": [f"{folder}:{folder}"]})
        elif not (mount.writable or read_only):
            message = f"has {mount.target} read-only, and a sandbox must write there."
            yield _Fault(message, "Bind it without ro:", {"volumes": [f"{mount.source}:{mount.target}"]})
        elif mount.source != mount.target and not translates:
            message = (
                f"has other paths than the host, which OpenClaw {release.version} does not translate for "
                f"{agent.backend}. From 2026.9.5 on, it does for docker."
            )
            yield _Fault(message, "Upgrade it, or use the host's paths, in the config too:", _same_paths(config))


def _same_paths(config: GatewayConfig) -> dict[str, list[str]]:
    state = config.paths.state
    workspace = config.paths.locate(config.paths.own_default_workspace(config.release))
    return {
        "volumes": [f"{folder}:{folder}" for folder in (state, workspace)],
        "environment": [f"OPENCLAW_STATE_DIR={state}", f"OPENCLAW_WORKSPACE_DIR={workspace}"],
    }
