"""Finds the plugins that were installed beside OpenClaw."""

from __future__ import annotations

import contextlib
import glob
import os

from ..._errors import SandboxError
from ..._facts.stores import InstalledPlugins
from ..._openclaw.gateway_config import GatewayConfig
from ..._openclaw.includes import Source
from ..._openclaw.values import get, items
from .. import files

_MANIFEST = "openclaw.plugin.json"
# Where OpenClaw's installer puts a plugin's folder, below the state directory.
_FOLDERS = (
    "extensions/*",
    "git/*/repo",
    *(f"npm/{project}node_modules/{name}" for project in ("", "projects/*/") for name in ("*", "@*/*")),
)


def plugin_folders(config: GatewayConfig) -> list[str]:
    patterns = [f"{glob.escape(config.paths.state)}/{folder}" for folder in _FOLDERS]
    for _index, path in items(get(config.value, "plugins", "load", "paths")):
        folder = glob.escape(config.paths.locate(str(path)))
        patterns += [folder, f"{folder}/*"]
    return [os.path.dirname(found) for pattern in patterns for found in glob.glob(f"{pattern}/{_MANIFEST}")]


def read_plugins(config: GatewayConfig) -> InstalledPlugins:
    manifests = [f"{folder}/{_MANIFEST}" for folder in plugin_folders(config)]
    backends: set[str] = set()
    for manifest in manifests:
        with contextlib.suppress(SandboxError):  # OpenClaw does not load a plugin whose manifest is broken.
            declared_by_it = Source.parse(manifest, files.read_text(manifest, 4 * files.MIB) or "").value
            names = (*items(get(declared_by_it, "cliBackends")), *items(get(declared_by_it, "setup", "cliBackends")))
            backends.update(str(name).lower() for _index, name in names)
    return InstalledPlugins(bool(manifests), frozenset(backends))
