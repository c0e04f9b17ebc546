"""What a host lacks before it can run its sandboxes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from .._facts.containers import EngineState, ImageFacts, Program
from .._facts.snapshot import Snapshot
from .._openclaw.gateway_config import SYSTEM_SOCKET, Agent
from .contained import container_faults
from .recipe import ImageRequest, Recipe

_SYSTEM_SOCKETS = (SYSTEM_SOCKET, SYSTEM_SOCKET.removeprefix("/var"))


@dataclass(frozen=True)
class Needs:
    engines: Mapping[str, EngineState]
    missing: tuple[str, ...]  # The packages to install: docker, podman, or python for the docker package.
    images: tuple[tuple[str, ImageRequest], ...]  # Those that are due, each with its backend.
    obstacles: tuple[str, ...]  # What no install would mend.

    @property
    def problems(self) -> list[str]:
        return [engine.problem for engine in self.engines.values() if engine.problem]

    @property
    def ready(self) -> bool:
        return not (self.missing or self.problems or self.images or self.obstacles)


def needs_of(
    snapshot: Snapshot, agents: Sequence[Agent], images: Iterable[tuple[str, ImageRequest, ImageFacts]], *, join: bool
) -> Needs:
    """What these agents need. `images` are theirs, each with its backend."""
    engines = {backend: snapshot.engines[backend] for backend in sorted({agent.backend for agent in agents})}
    missing = [backend for backend, engine in engines.items() if engine.program is Program.MISSING]
    if not all(engine.has_client for engine in engines.values()):
        missing.append("python")
    obstacles = [_obstacle(backend, engine, join=join) for backend, engine in engines.items()]
    obstacles += map(str, container_faults(snapshot, agents))
    due = []
    for backend, request, facts in images:
        recipe = Recipe.of(request, snapshot.installed_release.default_image)
        if recipe.is_due(facts):
            due.append((backend, request))
            installed_unread = engines[backend].read_problem and backend not in missing  # It may have the image.
            obstacles.append(None if installed_unread else recipe.obstacle(facts))
    return Needs(engines, tuple(missing), tuple(due), tuple(dict.fromkeys(filter(None, obstacles))))


def _obstacle(backend: str, engine: EngineState, *, join: bool) -> str | None:
    if engine.program is Program.OFF_PATH:
        return engine.problem
    if backend != "docker":
        return None
    if engine.user_lacks_group and not join:
        return (
            "The gateway's user has no right to Docker. Set backend to podman (from OpenClaw 2026.8.1), give the user "
            "a rootless Docker, or set openclaw_sandbox_join_docker_group, which makes it as powerful as root."
        )
    comes_with_package = engine.program is Program.MISSING and engine.socket in _SYSTEM_SOCKETS
    if engine.absent_socket and not comes_with_package:
        return f"No Docker listens at {engine.address}. Start it."
    return None
