"""What OpenClaw refuses: in the config, and later when it creates a container."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .paths import inside, overlap
from .releases import Release
from .values import get
from .variables import REFERENCE

_SYSTEM_PATHS = (
    "/etc",
    "/private/etc",
    "/proc",
    "/sys",
    "/dev",
    "/root",
    "/boot",
    "/run",
    "/var/run",
    "/private/var/run",
)
_HOME_SECRETS = (".aws", ".cargo", ".config", ".docker", ".gnupg", ".netrc", ".npm", ".ssh")
_RESERVED_TARGETS = ("/workspace", "/agent")
_ENV_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


class Bind(NamedTuple):
    source: str
    target: str
    read_only: bool

    @classmethod
    def parse(cls, text: str) -> Bind:
        source, target, options = (*text.split(":", 2), "", "")[:3]
        return cls(posixpath.normpath(source), posixpath.normpath(target), "ro" in options.split(","))

    def __str__(self) -> str:
        return f"{self.source}:{self.target}:{'ro' if self.read_only else 'rw'}"


def forbidden(block: dict[str, Any]) -> Iterator[str]:
    """What makes a well-formed sandbox block invalid."""
    for section in ("docker", "browser"):
        network = get(block, section, "network", default="").strip().lower()
        if network == "host":
            yield f"{section}.network cannot be host. Use none or a bridge network."
        if network.startswith("container:") and not get(block, "docker", "dangerouslyAllowContainerNamespaceJoin"):
            yield f"{section}.network cannot join another container. Use none or a bridge network."
        for index, bind in enumerate(get(block, section, "binds", default=())):
            if not (bind.strip().startswith("/") or REFERENCE.match(bind)):
                yield f"{section}.binds[{index}] must start with an absolute path, as in /srv/data:/data:ro."
    for key in ("seccompProfile", "apparmorProfile"):
        if get(block, "docker", key, default="").strip().lower() == "unconfined":
            yield f"docker.{key} cannot be unconfined. Name a profile, or leave the key out."


def bind_refusal(
    text: str,
    docker: Mapping[str, Any],
    *,
    release: Release,
    homes: Sequence[str],
    roots: Sequence[str],
    real: Mapping[str, str],
) -> tuple[str, str] | None:
    """Why OpenClaw would not mount this bind, and the fix. `roots` are the sandbox's folders; `real` resolves links."""
    bind = Bind.parse(text)
    blocked = blocked_paths(release, homes)
    touches = overlap if release.blocks_parents else inside
    allowed = [*roots, *(real.get(root, root) for root in roots)]
    for source in (bind.source, real[bind.source]):
        hit = next((path for path in blocked if source == "/" or touches(source, path)), None)
        if hit:
            return f"it exposes {hit}", "Bind a folder that holds only the agent's data."
        if not (docker.get("dangerouslyAllowExternalBindSources") or any(inside(source, root) for root in allowed)):
            return "it lies outside the workspace", "Remove it, or set docker.dangerouslyAllowExternalBindSources."
    reserved = any(inside(bind.target, target) for target in _RESERVED_TARGETS)
    if reserved and not docker.get("dangerouslyAllowReservedContainerTargets"):
        return "its target is reserved", f"Mount it outside {' and '.join(_RESERVED_TARGETS)}."
    return None


def env_refusals(env: Mapping[str, str], release: Release) -> Iterator[tuple[str, str, str]]:
    if not release.env_by_file:
        return
    for name, value in env.items():
        if not _ENV_NAME.fullmatch(name.strip()):
            yield name, "its name may hold only letters, digits and underscores", "Rename it."
        elif "\n" in value or "\r" in value:
            yield name, "its value has a line break", "Put it on one line."


def blocked_paths(release: Release, homes: Sequence[str]) -> list[str]:
    """The host paths that OpenClaw never binds."""
    if not release.blocks_home_secrets:
        return list(_SYSTEM_PATHS)
    return [*_SYSTEM_PATHS, *(posixpath.join(home, name) for home in homes for name in _HOME_SECRETS)]
