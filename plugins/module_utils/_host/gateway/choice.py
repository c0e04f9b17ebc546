"""Decides which gateway a module works on, and as which user."""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..._errors import SandboxError, listed
from ..._openclaw.compose import compose_lines
from ..._openclaw.gateway_config import ENGINES
from ..._openclaw.paths import Paths, inside
from .. import processes
from ..engine.engines import Engines
from ..identity import Owner, acting_as, borrow_access, has_root, home_of, owner_of
from ..passage import passage_to
from . import discovery
from .base import Gateway
from .cli import OpenClawCli
from .container import ContainerGateway
from .engine_cli import EngineCli, Inspected
from .local import LocalGateway


@dataclass(frozen=True)
class Whereabouts:
    """What the operator has said of the gateway."""

    env: Mapping[str, str]
    docker_host: str | None = None
    program: str | None = None
    version: str | None = None
    container: str | None = None


@contextlib.contextmanager
def reaching_gateway(given: Whereabouts) -> Iterator[Gateway]:
    """Within the block, a module that began as root acts as the owner of the gateway's files."""
    os.environ.update(given.env)
    paths = Paths.of(os.environ, os.path.exists)
    owner = owner_of(paths.state if os.path.exists(paths.state) else paths.config)
    contained = _named(given, given.container, paths) if given.container else _found(given, paths, owner)
    if contained:
        owner = owner_of(contained.paths.state, by_name=False)
    folders = [mount.source for mount in contained.paths.view.mounts if mount.is_bind] if contained else []
    with passage_to(folders, owner), acting_as(owner):
        os.environ.update(given.env)  # What was given beats what came with the new user.
        os.environ.setdefault("XDG_RUNTIME_DIR", _runtime_folder())
        if contained:
            borrow_access(contained.container().socket or "")
            yield contained
        else:
            yield LocalGateway(
                Paths.of(os.environ, os.path.exists), given.version, given.program, given.env.get("PATH")
            )


def _runtime_folder() -> str:
    return f"/run/user/{os.geteuid()}"


def _engine_clis(given: Whereabouts) -> list[EngineCli]:
    variables = {"XDG_RUNTIME_DIR": _runtime_folder(), **os.environ}
    if has_root():  # Root does not go where another user's Docker context leads.
        variables["HOME"] = home_of("root")
    engines = Engines(given.docker_host, variables)
    search = processes.SYSTEM_ENVIRONMENT["PATH"] if has_root() else None
    return [EngineCli(backend, engines.address(backend)) for backend in ENGINES if shutil.which(backend, path=search)]


def _named(given: Whereabouts, name: str, paths: Paths) -> ContainerGateway:
    answers = []
    for cli in _engine_clis(given):
        try:
            [container] = cli.inspect(name.strip())
        except SandboxError as error:
            answers.append(str(error))
            continue
        gateway = ContainerGateway(cli, container, given.version)
        _check_shared(gateway)
        if "OPENCLAW_STATE_DIR" in given.env and not _same_state(gateway, paths):
            raise SandboxError(
                f"The container {name} keeps its state in {gateway.paths.state}, and not in {paths.state}. Correct "
                "openclaw_gateway_container or OPENCLAW_STATE_DIR."
            )
        return gateway
    raise SandboxError(
        f"The container {name} cannot be found. Check openclaw_gateway_container, and that openclaw_user may use its "
        f"engine:{listed(answers or ['This host has neither a docker nor a podman program.'])}"
    )


def _found(given: Whereabouts, paths: Paths, owner: Owner | None) -> ContainerGateway | None:
    """The container that has this state directory. A host with an OpenClaw of its own may have left one behind."""
    on_host = given.program or OpenClawCli.find(None, {**os.environ, **({"HOME": owner.home} if owner else {})})
    if on_host and not discovery.runs_in_some_container():
        return None
    states = (paths.state, os.path.realpath(paths.state))
    holders = [
        (cli, container)
        for cli, container in _containers(given)
        if container.may_be_gateway
        and (container.pid or not on_host)
        and any(inside(state, mount.source) for state in states for mount in container.mounts if mount.source)
    ]
    # Compose has a second service with the same image and mounts, for OpenClaw's CLI.
    holders = [(cli, container) for cli, container in holders if "gateway" in container.command] or holders
    holders = [(cli, container) for cli, container in holders if container.pid] or holders
    gateways = [ContainerGateway(cli, container, given.version) for cli, container in holders]
    gateways = [gateway for gateway in gateways if _same_state(gateway, paths)]
    if len(gateways) > 1:
        names = " and ".join(sorted(gateway.container().name for gateway in gateways))
        raise SandboxError(f"The containers {names} all use {paths.state}. Set openclaw_gateway_container.")
    for gateway in gateways:
        _check_shared(gateway)
    return gateways[0] if gateways else None


def _containers(given: Whereabouts) -> Iterator[tuple[EngineCli, Inspected]]:
    """An engine that does not answer has none. If the gateway runs there all the same, it is unknown."""
    clis: list[EngineCli] = []
    with contextlib.suppress(SandboxError):
        clis = _engine_clis(given)
    seen = set()
    for cli in clis:
        if cli.socket and not os.path.exists(cli.socket):
            continue
        with contextlib.suppress(SandboxError):
            for container in cli.all_but_sandboxes():
                if container.id not in seen:  # Both programs may lead to one engine.
                    seen.add(container.id)
                    yield cli, container


def _same_state(gateway: ContainerGateway, paths: Paths) -> bool:
    own = gateway.paths.own_state
    mount = gateway.paths.view.mount_of(own)
    return mount is not None and os.path.realpath(mount.source + own[len(mount.target) :]) == os.path.realpath(
        paths.state
    )


def _check_shared(gateway: ContainerGateway) -> None:
    paths, container = gateway.paths, gateway.container()
    if not (paths.view.is_shared(paths.own_state) and paths.view.is_shared(os.path.dirname(paths.own_config))):
        lines = compose_lines(container.service, volumes=[f"/srv/openclaw:{paths.own_state}"])
        raise SandboxError(
            f"The container {container.name} keeps its state in a named volume or in itself, from where OpenClaw "
            f"cannot mount a sandbox's folder. Nothing was changed. Copy it to the host with `docker cp --archive "
            f"{container.name}:{paths.own_state} /srv/openclaw`, and bind that:\n{lines}"
        )
