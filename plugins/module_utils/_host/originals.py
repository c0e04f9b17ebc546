"""Tells OpenClaw's files in a sandbox directory from an agent's, by the places that OpenClaw copies from."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from .._errors import SandboxError
from .._openclaw import contents
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.paths import inside
from .._openclaw.values import get, items
from . import files
from .stores.plugins import plugin_folders
from .walk import Entry, open_file

_MAX_SIZE = 4 * files.MIB
_MAX_DEPTH = 6  # Skills may lie in groups.
_GIT_TEMPLATES = ("/usr/share/git-core/templates", "/usr/local/share/git-core/templates")


class Originals:
    """Without its original, a file counts as work. `package` is the installed release's folder."""

    def __init__(self, config: GatewayConfig, package: str | None) -> None:
        self._config = config
        self._packages = [package] if package else []
        self._workspaces = [agent.workspace for agent in config.agents.values()]
        self._roots = [os.path.realpath(root) for root in config.all_roots]
        self._digests: dict[str, set[bytes]] = {}

    def vouch_for(self, entry: Entry) -> bool:
        if entry.is_folder:
            return contents.is_own_folder(entry.path)
        content = _content(entry) if contents.may_be_own_file(entry.path) else None
        if content is None:
            return False
        if entry.path not in self._digests:
            self._digests[entry.path] = set(map(_digest, self._originals(entry.path)))
        return _digest(content) in self._digests[entry.path] or contents.is_generated(entry.path, content)

    def _originals(self, path: str) -> list[bytes]:
        paths = self._config.paths
        if path in contents.SEEDS:
            templates = [f"{at}/{name}/templates" for at in self._packages for name in ("docs/reference", "src/agents")]
            return [*self._read(self._workspaces, path), *map(contents.seed_from, self._read(templates, path))]
        if name := contents.git_template(path):
            return self._read(
                map(paths.locate, filter(None, (paths.env.get("GIT_TEMPLATE_DIR"), *_GIT_TEMPLATES))), name
            )
        if skill := contents.skill_file(path):
            return self._read((folder for name in skill[0] for folder in self._skills.get(name, ())), skill[1])
        return []

    def _read(self, folders: Iterable[str], name: str) -> list[bytes]:
        found = []
        for path in (f"{folder}/{name}" for folder in folders):
            real = os.path.realpath(path)
            if any(inside(real, root) for root in self._roots):  # It may be the very file in question.
                continue
            with contextlib.suppress(SandboxError):
                found.append(files.read(path, _MAX_SIZE))
        return [content for content in found if content is not None]

    @cached_property
    def _skills(self) -> dict[str, list[str]]:
        """Each skill's folder, by its name."""
        paths, state = self._config.paths, glob.escape(self._config.paths.state)
        named = [path for _index, path in items(get(self._config.value, "skills", "load", "extraDirs"))]
        named += ["~/.agents/skills", paths.env.get("OPENCLAW_BUNDLED_SKILLS_DIR")]
        roots = [paths.locate(str(path)) for path in named if path]
        roots += [f"{workspace}/{name}" for workspace in self._workspaces for name in ("skills", ".agents/skills")]
        roots += [*glob.glob(f"{state}/*skills"), *glob.glob(f"{state}/agents/*/agent/*skills")]
        roots += plugin_folders(self._config)
        for package in self._packages:
            roots += [f"{package}/{name}" for name in ("skills", "custodian-skills", "extensions", "dist/extensions")]
        found = defaultdict(list)
        for root in roots:
            for folder in _skill_folders(root, 0):
                found[os.path.basename(folder)].append(folder)
        return found


def _skill_folders(folder: str, depth: int) -> Iterator[str]:
    if os.path.isfile(f"{folder}/SKILL.md"):
        yield folder
    if depth >= _MAX_DEPTH or (depth and os.path.islink(folder)):
        return
    with contextlib.suppress(SandboxError):
        for child in files.children(folder):
            if child.is_dir() and child.name not in ("node_modules", ".git"):
                yield from _skill_folders(child.path, depth + 1)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _content(entry: Entry) -> bytes | None:
    if stat.S_ISREG(entry.status.st_mode) and entry.status.st_size <= _MAX_SIZE:
        with contextlib.suppress(OSError), open_file(entry) as file:
            return file.read(_MAX_SIZE + 1)
    return None
