"""sandbox_image: gets an image, and proves it before a sandbox can use it."""

from __future__ import annotations

import contextlib
import os
from dataclasses import dataclass, replace
from typing import Any

from .._errors import SandboxError
from .._facts.containers import Image
from .._host.engine import images, trials
from .._host.engine.client import Engine
from .._openclaw.flags import host_config_of
from .._openclaw.gateway_config import DOCKER_DEFAULTS
from .._openclaw.releases import NEWEST, release_of
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._policy.recipe import ImageRequest, ImageSource, Recipe
from .._steps.installation import Installation
from .._steps.needs import read_image_facts
from .._steps.results import diff_of_lists


@dataclass(frozen=True)
class ImageOptions(ImageRequest):
    backend: str = "docker"


def ensure_image(installation: Installation, options: ImageOptions) -> dict[str, Any]:
    recipe, engine = _resolve_recipe(installation, options), installation.engines[options.backend]
    if not installation.check_mode:
        trials.sweep(engine)
    facts = read_image_facts(engine, recipe)
    before = after = facts.present
    due = recipe.is_due(facts)
    if due and (obstacle := recipe.obstacle(facts)):
        raise SandboxError(obstacle)
    if before and not due and (options.base or options.packages) and not recipe.made(before):
        raise SandboxError(f"{recipe.name} was not built by us, so we cannot add to it. Set force to replace it.")
    if due and not installation.check_mode:
        if facts.has_base and recipe.refreshes_base:
            try:
                images.pull(engine, recipe.base)
            except SandboxError as error:
                installation.warn(f"The base image was not refreshed, so the host's copy was used. {error}")
        after = _obtain(engine, recipe, before)
    old = [before.id] if before else []
    new = [after.id] if after else []
    if due and installation.check_mode:
        new = [f"a new image ({recipe.source})"]
    return {"changed": old != new, "id": after and after.id, "diff": diff_of_lists(old, new, recipe.name)}


def _resolve_recipe(installation: Installation, options: ImageOptions) -> Recipe:
    """Without a `name`, use OpenClaw's default image: the one that the config pins, or else the installed release's."""
    release, pinned = release_of(NEWEST), None
    with contextlib.suppress(SandboxError):  # An image can be built before OpenClaw is installed or configured.
        release = installation.gateway.installed_release()
        pinned = get(installation.document.value, *DEFAULT_SANDBOX, "docker", "image")
    default_name = str(pinned) if str(pinned) in release.default_image_names else release.default_image
    return Recipe.of(replace(options, name=options.name or default_name), release.default_image)


def _obtain(engine: Engine, recipe: Recipe, before: Image | None) -> Image:
    """An image that fails its proof does not keep the name, or the next run would take it for good."""
    trial = trials.trial_tag() if recipe.source is ImageSource.BUILD else recipe.name
    try:
        image = _fetch(engine, recipe, trial)
        if not trials.has_python(engine, image.id, f"{os.geteuid()}:{os.getegid()}", host_config_of(DOCKER_DEFAULTS)):
            raise SandboxError(f"{recipe.name} has no python3, which OpenClaw's file tools need. Add it to the image.")
    except SandboxError:
        with contextlib.suppress(SandboxError):  # If the engine has gone, the first error is the one that tells.
            if before and trial == recipe.name:
                images.tag(engine, before.id, recipe.name)
            else:
                images.untag(engine, trial)
        raise
    if trial != recipe.name:
        images.tag(engine, image.id, recipe.name)
        images.untag(engine, trial)
    return image


def _fetch(engine: Engine, recipe: Recipe, name: str) -> Image:
    if recipe.source is ImageSource.BUILD:
        images.build(engine, name, recipe.dockerfile, fresh=recipe.force)
    elif recipe.source is ImageSource.PULL:
        images.pull(engine, name)
    else:
        images.load(engine, recipe.path)
    image = images.find(engine, name)
    if image:
        return image
    if recipe.source is ImageSource.LOAD:
        raise SandboxError(f"{recipe.path} gave no image named {recipe.name}. Check the name.")
    raise SandboxError(
        f"The {recipe.source} of {recipe.name} was cut off: it ended with neither an image nor an error. "
        f"See the log of {engine.backend}, and run again."
    )
