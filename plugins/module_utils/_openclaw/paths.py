"""Where OpenClaw keeps its files, and where those lie on the host.

A gateway in a container has other paths for them than the host. Names that begin with `own` are the gateway's, which go
into its config, scope keys and hashes. All others are the host's, and `View` alone maps one to the other.
"""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .._errors import SandboxError
from .releases import Release


def inside(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def overlap(left: str, right: str) -> bool:
    return inside(left, right) or inside(right, left)


def lineage(path: str) -> Iterator[str]:
    """A path and every folder above it."""
    yield path
    while path not in ("/", ""):
        path = posixpath.dirname(path)
        yield path


def absolute(path: str, home: str) -> str:
    """Expand `~` and normalise without resolving links. A gateway service starts in its home."""
    path = path.strip()
    if inside(path, "~"):
        path = home + path[1:]
    return "/" + posixpath.normpath(posixpath.join(home, path)).lstrip("/")


class Mount(NamedTuple):
    """One of the mounts of a gateway's container."""

    source: str
    target: str
    writable: bool = True
    is_bind: bool = True


@dataclass(frozen=True)
class View:
    """A gateway's view of the files. By default it is the host's own.

    For a gateway in a container, `root` is where the host sees whatever no mount covers.
    """

    mounts: tuple[Mount, ...] = ()
    root: str = ""

    def mount_of(self, own: str) -> Mount | None:
        """The deepest mount that holds one of the gateway's paths."""
        holding = [mount for mount in self.mounts if inside(own, mount.target)]
        return max(holding, key=lambda mount: len(mount.target), default=None)

    def is_shared(self, own: str) -> bool:
        """Whether the path is one of the host's folders, and not the container's own or in a volume."""
        mount = self.mount_of(own)
        return not self.root or (mount is not None and mount.is_bind)

    def on_host(self, own: str) -> str:
        mount = self.mount_of(own)
        if mount and mount.is_bind:
            return _moved(own, mount.target, mount.source)
        return self.root + own

    def own_names(self, path: str) -> list[str]:
        """Each path by which the gateway reaches this one of the host."""
        if not self.root:
            return [path]
        names = (_moved(path, mount.source, mount.target) for mount in self.mounts if inside(path, mount.source))
        return [name for name in names if self.on_host(name) == path]

    def mounts_below(self, own: str) -> list[Mount]:
        return sorted(
            (mount for mount in self.mounts if mount.target != own and inside(mount.target, own)),
            key=lambda mount: mount.target,
        )


def _moved(path: str, old: str, new: str) -> str:
    return posixpath.normpath(posixpath.join(new, path[len(old) :].lstrip("/")))


@dataclass(frozen=True)
class Paths:
    """`env` and `home` are the gateway's own."""

    env: Mapping[str, str]
    home: str
    own_state: str
    own_config: str
    view: View = field(default_factory=View)

    @classmethod
    def of(cls, env: Mapping[str, str], exists: Callable[[str], bool], view: View | None = None) -> Paths:
        env = {name: value.strip() for name, value in env.items() if value.strip()}
        home, seen = absolute(env.get("OPENCLAW_HOME", "~"), env["HOME"]), view or View()

        def chosen(variable: str, folder: str, *names: str) -> str:
            candidates = [posixpath.join(folder, name) for name in names]
            present = (path for path in candidates if exists(seen.on_host(path)))
            return absolute(env.get(variable) or next(present, candidates[0]), home)

        state = chosen("OPENCLAW_STATE_DIR", home, ".openclaw", ".clawdbot")
        return cls(env, home, state, chosen("OPENCLAW_CONFIG_PATH", state, "openclaw.json", "clawdbot.json"), seen)

    @cached_property
    def state(self) -> str:
        return self.view.on_host(self.own_state)

    @cached_property
    def config(self) -> str:
        return self.view.on_host(self.own_config)

    def locate(self, text: str) -> str:
        """Where a path that the config names lies on the host."""
        return self.view.on_host(absolute(text, self.home))

    def locate_store(self, text: str) -> str:
        """The same for a store, which must not be taken for empty because we cannot see it."""
        if not self.view.is_shared(absolute(text, self.home)):
            raise SandboxError(f"The gateway's container keeps {text} to itself. Bind a folder of the host there.")
        return self.locate(text)

    @property
    def own_sandboxes(self) -> str:
        return f"{self.own_state}/sandboxes"

    @property
    def own_skills_workspaces(self) -> str:
        return f"{self.own_state}/sandbox/skills-workspaces"

    @cached_property
    def sandboxes(self) -> str:
        return self.view.on_host(self.own_sandboxes)

    @cached_property
    def skills_workspaces(self) -> str:
        return self.view.on_host(self.own_skills_workspaces)

    @property
    def database(self) -> str:
        return self.view.on_host(f"{self.own_state}/state/openclaw.sqlite")

    def own_default_workspace(self, release: Release) -> str:
        profile = self.env.get("OPENCLAW_PROFILE", "default")
        suffix = "" if profile.lower() == "default" else f"-{profile}"
        if release.workspace_variable and "OPENCLAW_WORKSPACE_DIR" in self.env:
            return absolute(self.env["OPENCLAW_WORKSPACE_DIR"], self.home)
        if not release.workspace_follows_state:
            return absolute(f"~/.openclaw/workspace{suffix}", self.home)
        if "OPENCLAW_STATE_DIR" in self.env:
            return f"{self.own_state}/workspace"
        return absolute(f"~/.openclaw{suffix}/workspace", self.home)
