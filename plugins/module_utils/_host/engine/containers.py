"""Reads and changes containers on an engine."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from ..._facts.containers import Container, ContainerSetup, ContainerState, Volume
from ..._openclaw.flags import Flags
from ..._openclaw.mounts import SHARE_MOUNT
from ..._openclaw.paths import inside
from ..._openclaw.security import Bind
from ..._openclaw.spec import ContainerSpec
from ..._openclaw.variables import assignments
from .. import processes
from ..threads import call_with_deadline
from .activity import commands_in
from .client import Engine, MissingError

SETUP_SECONDS = 900
_ESCAPE = re.compile(r"\\([0-7]{3})")  # As /proc writes a space in a path.


def list_all(engine: Engine) -> list[Container]:
    with engine.api_call("list the containers") as api:
        listing = api.containers(all=True)
    return [
        Container(
            backend=engine.backend,
            on_podman=engine.is_podman,
            id=item["Id"],
            name=min(item["Names"] or [""], key=len).lstrip("/"),
            image=item["Image"],
            command=item.get("Command") or "",
            state=_state(item["State"]),
            created=item["Created"] * 1000,
            labels=item.get("Labels") or {},
            binds=_binds(item),
            volumes=_volumes(item),
            image_id=item.get("ImageID") or "",
        )
        for item in listing
    ]


def _state(word: str) -> ContainerState:
    if word == "paused":
        return ContainerState.PAUSED
    return ContainerState.RUNNING if word in ("running", "restarting") else ContainerState.STOPPED


def _setup(details: Mapping[str, Any]) -> ContainerSetup:
    config, bindings = details["Config"], (details["HostConfig"].get("PortBindings") or {}).values()
    return ContainerSetup(
        image_id=details["Image"],
        image=config["Image"],
        user=config["User"],
        workdir=config["WorkingDir"],
        env=assignments(config.get("Env") or ()),
        flags=Flags.of(details["HostConfig"]),
        published_on=tuple(sorted({each.get("HostIp") or "0.0.0.0" for ports in bindings for each in ports or ()})),
    )


def _binds(item: Mapping[str, Any]) -> tuple[Bind, ...]:
    mounts = [mount for mount in item.get("Mounts") or () if mount["Type"] == "bind"]
    return tuple(Bind(mount["Source"], mount["Destination"], not mount["RW"]) for mount in mounts)


def _volumes(item: Mapping[str, Any]) -> tuple[Volume, ...]:
    mounts = [mount for mount in item.get("Mounts") or () if mount["Type"] == "volume"]
    return tuple(Volume(mount["Name"], mount["Destination"]) for mount in mounts)


def examine(engine: Engine, container: Container) -> Container | None:
    """The container as it is now, with its setup and commands. None if it is gone."""
    with contextlib.suppress(MissingError):
        with engine.api_call(f"inspect {container.name}") as api:
            details = api.inspect_container(container.id)
        state = _state(details["State"]["Status"])
        commands = commands_in(engine, container, details) if state is ContainerState.RUNNING else ()
        setup = _setup(details)
        if engine.is_podman:
            setup = replace(setup, kept_capabilities=_kept_capabilities(engine, container))
        container = replace(container, state=state, binds=_binds(details), volumes=_volumes(details))
        shared_roots = _read_shared_roots(container, details["State"]["Pid"])
        return replace(container, setup=setup, commands=commands, shared_roots=shared_roots)
    return None


def _read_shared_roots(container: Container, pid: int) -> dict[str, str]:
    """A bind follows its source's inode. The kernel shows that inode's present path, or that it is deleted."""
    targets = {bind.target for bind in container.binds if inside(bind.target, SHARE_MOUNT)}
    table = processes.read_proc_file(pid, "mountinfo") if targets else ""
    if container.id not in table:  # It is stopped, or `pid` is of another namespace.
        return {}
    rows = [
        [_ESCAPE.sub(lambda match: chr(int(match[1], 8)), cell) for cell in row.split(" ")]
        for row in table.splitlines()
    ]
    return {row[4]: row[3] for row in rows if row[4] in targets}


def _kept_capabilities(engine: Engine, container: Container) -> frozenset[str]:
    """Podman's Docker API shows only how they differ from its defaults, so this asks its own."""
    with engine.api_call(f"inspect {container.name}") as api:
        answer = api.get(f"{api.base_url}/v4.0.0/libpod/containers/{container.id}/json", timeout=api.timeout)
        if answer.status_code == HTTPStatus.NOT_FOUND:
            raise MissingError(f"{container.name} is gone.")
        answer.raise_for_status()
        return frozenset(name.removeprefix("CAP_") for name in answer.json().get("BoundingCaps") or ())


def create(engine: Engine, name: str, spec: ContainerSpec, labels: Mapping[str, str]) -> str:
    """Create a sandbox's container, and return its id."""
    with engine.api_call(f"create a container from {spec.image}") as api:
        made = api.create_container(
            spec.image,
            ["sleep", "infinity"],
            name=name,
            user=spec.user,
            working_dir=spec.workdir,
            environment=spec.env,
            labels=dict(labels),
            host_config=dict(spec.host_config),
        )
    return str(made["Id"])


def start(engine: Engine, identifier: str, name: str) -> None:
    with engine.api_call(f"start {name}") as api:
        api.start(identifier)


def stop(engine: Engine, identifier: str, name: str) -> None:
    with engine.exiting(), engine.api_call(f"stop {name}") as api:
        api.stop(identifier, timeout=0)


def rename(engine: Engine, identifier: str, name: str) -> None:
    with engine.api_call(f"name the container {name}") as api:
        api.rename(identifier, name)


def remove_stopped(engine: Engine, identifier: str, name: str) -> None:
    """Remove a container and its anonymous volumes. Raises ConflictError if it runs."""
    with contextlib.suppress(MissingError), engine.api_call(f"remove {name}") as api:
        api.remove_container(identifier, v=True, force=False)


def remove(engine: Engine, identifier: str, name: str) -> None:
    """Its anonymous volumes go with it."""
    with contextlib.suppress(MissingError):
        if engine.exits_may_deadlock:
            stop(engine, identifier, name)
        with engine.api_call(f"remove {name}") as api:
            api.remove_container(identifier, v=True, force=True)


def execute(engine: Engine, identifier: str, command: Sequence[str], what: str, seconds: int) -> tuple[int, str]:
    """Run a command, and return its status and the end of its output."""

    def run() -> tuple[int, str]:
        with engine.api_call(f"run {what}") as api:
            execution, tail = api.exec_create(identifier, list(command)), b""
            for chunk in api.exec_start(execution, stream=True):
                tail = (tail + chunk)[-65536:]
            return api.exec_inspect(execution)["ExitCode"], tail.decode(errors="replace").strip()

    return call_with_deadline(seconds, what, run)
