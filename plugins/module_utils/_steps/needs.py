"""Reads what a host needs before it can run sandboxes."""

from __future__ import annotations

from collections.abc import Sequence

from .._facts.containers import ImageFacts
from .._facts.snapshot import Snapshot
from .._host.engine import images
from .._host.engine.archives import image_ids
from .._host.engine.client import Engine
from .._openclaw.gateway_config import Agent
from .._policy.readiness import Needs, needs_of
from .._policy.recipe import ImageRequest, ImageSource, Recipe
from .propose import ProfileOptions
from .read import SandboxReader


def read_image_facts(engine: Engine | None, recipe: Recipe) -> ImageFacts:
    """An engine that is not there yet has no images."""
    builds, loads = recipe.source is ImageSource.BUILD, recipe.source is ImageSource.LOAD
    return ImageFacts(
        present=images.find(engine, recipe.name) if engine else None,
        has_base=bool(engine and builds and images.find(engine, recipe.base)),
        in_archive=image_ids(recipe.path, recipe.name) if loads else None,
    )


def read_needs(reader: SandboxReader, snapshot: Snapshot, agents: Sequence[Agent], options: ProfileOptions) -> Needs:
    by_name = {request.name: request for request in options.image_requests}
    wanted = []
    for backend, name in sorted({(agent.backend, name) for agent in agents for name in agent.images.values()}):
        request = by_name.get(name, ImageRequest(name))
        engine = None if backend in snapshot.unread_engines else reader.engines[backend]
        recipe = Recipe.of(request, snapshot.installed_release.default_image)
        wanted.append((backend, request, read_image_facts(engine, recipe)))
    return needs_of(snapshot, agents, wanted, join=options.join_docker_group)
