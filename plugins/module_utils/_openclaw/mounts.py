"""The folders that OpenClaw mounts into a sandbox."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .gateway_config import Agent, GatewayConfig
from .paths import View, inside
from .releases import Release
from .routing import SandboxLayout
from .security import Bind
from .words import Access

AGENT_MOUNT = "/agent"
SHARE_MOUNT = "/shared"  # Ours: the parent of the workspace paths in the `share` option.
_SKILL_FOLDERS = ("skills", ".agents/skills")


@dataclass(frozen=True)
class DiskFacts:
    """The facts on disk that go into a container."""

    user: str  # The uid:gid that new folders get.
    owners: Mapping[str, str]
    real: Mapping[str, str]  # Paths with their links resolved.
    skill_folders: frozenset[str]
    seccomp: Mapping[str, str | None]  # Each profile's JSON; None where it cannot be read.


def build_share_bind(agent: Agent, path: str) -> Bind:
    return Bind(f"{agent.workspace}/{path}", f"{SHARE_MOUNT}/{path}", True)


def mirror_is_mounted(layout: SandboxLayout, release: Release) -> bool:
    """Whether the container mounts OpenClaw's copy of the skills, which OpenClaw makes before the container."""
    access = layout.agent.access
    return access in release.skill_mounts_under and (access is not Access.RW or release.materializes_skills)


def skill_sources(layout: SandboxLayout) -> list[str]:
    return [f"{layout.mounted}/{name}" for name in _SKILL_FOLDERS]


def own_skill_mounts(layout: SandboxLayout, release: Release, disk: DiskFacts) -> list[Bind]:
    if layout.agent.access not in release.skill_mounts_under:
        return []
    targets = {f"{layout.own_mounted}/{name}": name for name in _SKILL_FOLDERS}
    present = {own for own, source in zip(targets, skill_sources(layout)) if source in disk.skill_folders}
    if mirror_is_mounted(layout, release):
        targets.setdefault(layout.own_skills, ".openclaw/sandbox-skills/skills")
        present.add(layout.own_skills)
    workdir = layout.agent.docker["workdir"]
    return [Bind(path, posixpath.join(workdir, name), True) for path, name in targets.items() if path in present]


def own_binds(layout: SandboxLayout, release: Release) -> list[Bind]:
    """The working directory and, where the sandbox may read it, the agent's workspace."""
    agent = layout.agent
    managed = [Bind(layout.own_mounted, agent.docker["workdir"], agent.access in release.read_only_under)]
    if agent.access is Access.RO and layout.own_mounted != agent.own_workspace:
        managed.append(Bind(agent.own_workspace, AGENT_MOUNT, True))
    return managed


def binds(config: GatewayConfig, layout: SandboxLayout, disk: DiskFacts) -> list[str]:
    """Every bind, spelt and ordered as OpenClaw passes it to the engine."""
    release, custom = config.release, layout.agent.docker.get("binds", [])
    managed, skills = own_binds(layout, release), own_skill_mounts(layout, release, disk)
    if release.hashed_mounts != "all":
        return [*(_spelt(bind, release) for bind in managed), *custom, *(_spelt(bind, release) for bind in skills)]
    normal = [bind._replace(target=posixpath.normpath(bind.target)) for bind in managed + skills]
    protected = {bind.target for bind in normal[len(managed) :]}
    chosen = {Bind.parse(text).target: text for text in custom if Bind.parse(text).target not in protected}
    targets = [*(bind.target for bind in normal), *chosen]
    translated = [each for bind in normal for each in _translated(bind, config.paths.view, targets)]
    return list({**{bind.target: _spelt(bind, release) for bind in translated}, **chosen}.values())


def _translated(bind: Bind, view: View, targets: Sequence[str]) -> Iterator[Bind]:
    """The bind with the host's path, and then each mount of the gateway's container that shows within it."""
    yield bind._replace(source=view.on_host(bind.source))
    covered = [target for target in targets if target != bind.target and inside(target, bind.target)]
    for mount in view.mounts_below(bind.source):
        target = bind.target + mount.target[len(bind.source) :]
        if not any(inside(target, other) for other in covered):
            yield Bind(mount.source, target, bind.read_only or not mount.writable)


def _spelt(bind: Bind, release: Release) -> str:
    options = []
    if bind.read_only:
        options.append("ro")
    if release.mount_format:
        options.append("z")
    return f"{bind.source}:{bind.target}:{','.join(options)}" if options else f"{bind.source}:{bind.target}"
