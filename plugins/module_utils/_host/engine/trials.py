"""Throwaway containers and image tags. Each names the run that made it, so that a later run can clear up."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from typing import Any

from ..._errors import SandboxError
from ..._openclaw.secrets import masked
from .. import processes
from . import containers, images
from .client import Engine, MissingError

_LABEL = "openclaw_ops.sandbox.trial"
_REPOSITORY = "localhost/openclaw-ops-trial"
_SECONDS = 60


def _owner() -> str:
    return f"{os.geteuid()}-{os.getpid()}"


def _is_abandoned(owner: str) -> bool:
    uid, _dash, pid = owner.partition("-")
    return uid == str(os.geteuid()) and pid.isdigit() and not processes.is_alive(int(pid))


def trial_tag() -> str:
    return f"{_REPOSITORY}:{_owner()}"


def sweep(engine: Engine) -> None:
    """Remove what this user's killed runs have left."""
    with engine.api_call("list what earlier runs left") as api:
        made = api.containers(all=True, filters={"label": _LABEL})
        tags = [tag for image in api.images(filters={"reference": _REPOSITORY}) for tag in image["RepoTags"] or ()]
    for container in made:
        if _is_abandoned(container["Labels"][_LABEL]):
            containers.remove(engine, container["Id"], "an abandoned trial container")
    for tag in tags:
        if tag.startswith(f"{_REPOSITORY}:") and _is_abandoned(tag.rpartition(":")[2]):
            images.untag(engine, tag)


def has_python(engine: Engine, image: str, user: str, host_config: Mapping[str, Any]) -> bool:
    """Try a throwaway container under these flags. Raises unless it can run commands at all."""
    script = "python3 -c 'import json' && echo with-python; echo shell-works"
    output = _run(engine, image, user, host_config, script)
    if "shell-works" not in output:
        raise SandboxError(
            f"{image} cannot run /bin/sh under the sandbox's flags: {masked(output, ())}. Use another image."
        )
    return "with-python" in output


def empty_as_root(engine: Engine, image: str, folder: str) -> None:
    """Delete what containers have left in a folder of ours under other users' ids."""
    host_config = {"Binds": [f"{folder}:/scratch:z"], "NetworkMode": "none"}
    _run(engine, image, "0:0", host_config, "rm -rf /scratch/fs /scratch/state")


@contextlib.contextmanager
def throwaway(engine: Engine, image: str, user: str, host_config: Mapping[str, Any]) -> Iterator[str]:
    """A container that lasts for the block, and is not started. Yields its id."""
    with engine.api_call(f"create a container from {image}") as api:
        trial = api.create_container(
            image,
            ["sleep", str(_SECONDS)],
            name=f"openclaw-ops-trial-{os.urandom(6).hex()}",
            user=user,
            labels={_LABEL: _owner()},
            host_config=dict(host_config),
        )["Id"]
    try:
        yield trial
    finally:
        containers.remove(engine, trial, "the trial container")


def _run(engine: Engine, image: str, user: str, host_config: Mapping[str, Any], script: str) -> str:
    with throwaway(engine, image, user, host_config) as trial:
        containers.start(engine, trial, f"a container from {image}")
        return containers.execute(engine, trial, ["/bin/sh", "-lc", script], f"a shell in {image}", _SECONDS)[1]


def remove_network(engine: Engine, name: str) -> None:
    with contextlib.suppress(MissingError), engine.api_call(f"remove the network {name}") as api:
        api.remove_network(name)
