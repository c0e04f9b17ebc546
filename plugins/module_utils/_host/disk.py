"""The folders behind sandboxes: reads the facts that go into a container, and makes what it mounts."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence

from .._errors import SandboxError
from .._openclaw.contents import SEEDS
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.mounts import DiskFacts, mirror_is_mounted, skill_sources
from .._openclaw.names import trimmed
from .._openclaw.paths import inside
from .._openclaw.releases import Release
from .._openclaw.routing import SandboxLayout
from .._openclaw.words import Access
from . import files


def read_disk(config: GatewayConfig, layouts: Sequence[SandboxLayout], more_paths: Sequence[str] = ()) -> DiskFacts:
    owners = {}
    for folder in {layout.mounted for layout in layouts}:
        with contextlib.suppress(OSError):
            status = os.stat(folder)
            owners[folder] = f"{status.st_uid}:{status.st_gid}"
    agents = {**config.agents, **{layout.agent.id: layout.agent for layout in layouts}}.values()
    paths = {config.paths.state, config.paths.config, *more_paths, *(layout.mounted for layout in layouts)}
    paths.update(path for agent in agents for path in (agent.workspace, *agent.bind_sources))
    skills = {(source, layout.mounted) for layout in layouts for source in skill_sources(layout)}
    profiles = {agent.docker["seccompProfile"] for agent in agents if agent.docker.get("seccompProfile")}
    return DiskFacts(
        user=f"{os.geteuid()}:{os.getegid()}",
        owners=owners,
        real={path: os.path.realpath(path) for path in paths},
        skill_folders=frozenset(source for source, root in skills if _is_folder_in(source, root)),
        seccomp={profile: _compact_json(config.paths.locate(profile)) for profile in profiles},
    )


def _is_folder_in(path: str, root: str) -> bool:
    """An agent can put a link here, and the engine would mount whatever it points to."""
    return os.path.isdir(path) and not os.path.islink(path) and inside(os.path.realpath(path), os.path.realpath(root))


def _compact_json(path: str) -> str | None:
    try:
        profile = files.read_object(path, files.MIB)
    except SandboxError:
        return None
    return None if profile is None else json.dumps(profile, separators=(",", ":"))


def make_folders(config: GatewayConfig, layout: SandboxLayout) -> None:
    """Make every folder that the container mounts, or the engine would, as root. OpenClaw fills them."""
    agent = layout.agent
    with files.wrap_os_errors(f"create the folders of {layout.name}"):
        os.makedirs(layout.mounted, exist_ok=True)
        if agent.access is Access.RO:
            os.makedirs(agent.workspace, exist_ok=True)
        if mirror_is_mounted(layout, config.release):
            if os.path.islink(layout.skills):
                raise SandboxError(f"{layout.skills} is a link, and we mount no link that an agent made. Remove it.")
            os.makedirs(layout.skills, exist_ok=True)


def list_prompt_files(workspace: str, release: Release) -> list[str]:
    """Return the files of `workspace` that OpenClaw puts into the system prompt, and that have content."""
    return [name for name in (*SEEDS, *release.memory_files) if _has_content(f"{workspace}/{name}")]


def _has_content(path: str) -> bool:
    """A file that is too large to read, or unreadable, counts as having content."""
    with contextlib.suppress(SandboxError):
        return bool(trimmed(files.read_text(path, files.MIB) or ""))
    return True
