"""Finds out whether files lie in a container itself, or in its anonymous volumes."""

from __future__ import annotations

import contextlib
import tarfile
from collections.abc import Generator, Iterable, Mapping
from typing import Any

from ..._errors import SandboxError
from ..._facts.containers import Container, ContainerSetup
from ..._openclaw.paths import lineage
from ..._openclaw.values import get
from .. import files
from . import trials
from .client import Engine

_DELETED = 2
# What the engines make in every container, as mount points.
_ENGINES_OWN = (
    *("/sbin/docker-init", "/usr/sbin/docker-init", "/usr/bin/docker-init", "/run/podman-init", "/dev/init"),
    *("/etc/hosts", "/etc/hostname", "/etc/resolv.conf", "/etc/mtab", "/run/.containerenv", "/run/secrets"),
    *("/dev", "/proc", "/sys"),
)


def may_hold_writes(container: Container) -> bool:
    return bool(container.volumes) or (container.setup is not None and not container.setup.flags.read_only_root)


def holds_writes(engine: Engine, container: Container) -> bool:
    """For a container that has been examined. Any doubt counts as a write, and so does what setupCommand wrote."""
    setup = container.setup
    if not (setup and may_hold_writes(container)):
        return False
    try:
        in_root = not setup.flags.read_only_root and _root_has_changed(engine, container, setup)
        return in_root or any(_volume_has_changed(engine, container, setup, each.target) for each in container.volumes)
    except (SandboxError, tarfile.TarError):
        return True


def _root_has_changed(engine: Engine, container: Container, setup: ContainerSetup) -> bool:
    with engine.api_call(f"list the changes in {container.name}") as api:
        changes = api.diff(container.id) or ()
    mounted = [mount.target for mount in container.binds] + [volume.target for volume in container.volumes]
    mounted += [entry.partition(":")[0] for entry in setup.flags.tmpfs]
    if container.on_podman:  # It gives the container's user a name.
        mounted += ["/etc/passwd", "/etc/group"]
    expected = {folder for path in (*mounted, setup.workdir, *_ENGINES_OWN) for folder in lineage(path.rstrip("/"))}
    return any(change["Kind"] != _DELETED and change["Path"] not in expected for change in changes)


def _volume_has_changed(engine: Engine, container: Container, setup: ContainerSetup, path: str) -> bool:
    """A volume begins with what the image has at its path."""
    with trials.throwaway(engine, setup.image_id, "", {"NetworkMode": "none"}) as pristine:
        original = set(_contents(engine, pristine, path))
    with contextlib.closing(_contents(engine, container.id, path)) as present:
        return not all(entry in original for entry in present)


def _contents(engine: Engine, identifier: str, path: str) -> Generator[tuple[object, ...], None, None]:
    """Each file's name, kind and size come before its content, so that a large new file is never read."""
    with engine.api_call(f"read {path} in a container") as api:
        url, query = f"{api.base_url}/v{api.api_version}/containers/{identifier}/archive", {"path": path}
        with api.get(url, params=query, stream=True, timeout=api.timeout) as answer:
            answer.raise_for_status()
            answer.raw.decode_content = True
            with tarfile.open(fileobj=answer.raw, mode="r|") as archive:
                for member in archive:
                    yield member.name, member.type, member.size, member.linkname
                    content = archive.extractfile(member) if member.isfile() else None
                    if content:
                        yield member.name, files.digest(content)


def sizes(engine: Engine, containers: Iterable[Container]) -> dict[str, int]:
    """What each container's own files and volumes take, by its id, as the engine counts it."""
    with engine.api_call("measure the containers") as api:
        url = f"{api.base_url}/v{api.api_version}/system/df"
        response = api.get(url, params={"verbose": "1"}, timeout=api.timeout)
        response.raise_for_status()
        usage = response.json()
    layers = {item["Id"]: item.get("SizeRw") or 0 for item in _get_usage_items(usage, "Container")}
    volumes = {item["Name"]: max(item["UsageData"]["Size"], 0) for item in _get_usage_items(usage, "Volume")}
    totals = {}
    for container in containers:
        if container.id not in layers:
            raise SandboxError(f"{engine.backend} did not report the size of {container.name}. Run again.")
        totals[container.id] = layers[container.id] + sum(volumes.get(volume.name, 0) for volume in container.volumes)
    return totals


def _get_usage_items(usage: Mapping[str, Any], kind: str) -> list[Any]:
    """Docker's API 1.52 moved `Containers` to `ContainerUsage.Items`, and 1.53 dropped the earlier field."""
    return list(get(usage, f"{kind}Usage", "Items") or usage.get(f"{kind}s") or ())
