"""Finds the installed OpenClaw and runs its CLI."""

from __future__ import annotations

import glob
import json
import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..._errors import SandboxError
from .. import files, processes

CLI_SECONDS = 120
_USER_FOLDERS = (
    ".local/bin",
    ".local/share/pnpm",
    ".local/share/pnpm/bin",
    ".npm-global/bin",
    ".openclaw/bin",
    ".bun/bin",
    ".volta/bin",
    ".nvm/versions/node/*/bin",
)
_SYSTEM_FOLDERS = ("/usr/local/bin", "/usr/bin", "/home/linuxbrew/.linuxbrew/bin")
_SHIM_TARGET = re.compile(rb"""[\s"'](\$basedir)?(/[^\s"']*/openclaw)/(?:openclaw\.mjs|dist/\w+\.js)""")
_DEFAULT_IMAGE = re.compile(r'DEFAULT_SANDBOX_IMAGE = "([^"]+)"')


class NotInstalledError(SandboxError):
    """There is no OpenClaw where we looked."""


class Package(NamedTuple):
    folder: str | None  # None behind a wrapper that does not say where it lies.
    version: str
    installed_at: int
    default_image: str | None = None  # None if the code does not name it where we look.


@dataclass(frozen=True)
class OpenClawCli:
    path: str
    env: Mapping[str, str]

    @classmethod
    def find(cls, given: str | None, env: Mapping[str, str]) -> OpenClawCli | None:
        home = glob.escape(env["HOME"])
        folders = [found for name in _USER_FOLDERS for found in sorted(glob.glob(f"{home}/{name}"), reverse=True)]
        search = os.pathsep.join(filter(None, (env.get("PATH"), *folders, *_SYSTEM_FOLDERS)))
        path = shutil.which(given or "openclaw", path=search)
        if given and not path:
            raise SandboxError(
                f"openclaw_bin (openclaw_sandbox_bin) is {given}, which this user cannot run. Correct the path."
            )
        # The Node beside the program is the one that it was installed with.
        return cls(path, {**env, "PATH": os.pathsep.join((os.path.dirname(path), search))}) if path else None

    @cached_property
    def package(self) -> Package:
        """The npm package, found through npm's link or pnpm's shim."""
        real = Path(self.path).resolve()
        with files.wrap_os_errors(f"read {real}"), real.open("rb") as file:
            shim = _SHIM_TARGET.search(file.read(8192))
        folders = list(real.parents)[:2]
        if shim:
            base = str(real.parent) if shim[1] else ""
            folders.insert(0, Path(base + os.fsdecode(shim[2])))
        for folder in folders:
            manifest = files.read_object(str(folder / "package.json"), files.MIB) or {}
            if manifest.get("name") == "openclaw":
                installed_at = files.last_change([self.path, f"{folder}/package.json"])
                bundles = (files.read_text(str(path), 16 * files.MIB) for path in folder.glob("dist/constants-*js"))
                default_image = find_default_image("".join(filter(None, bundles)))
                return Package(str(folder), str(manifest.get("version")), installed_at, default_image)
        return Package(None, self.run("--version").output, files.last_change([self.path]))

    def run(self, *arguments: str, env: Mapping[str, str] | None = None) -> processes.Finished:
        return processes.run([self.path, *arguments], {**self.env, "NO_COLOR": "1", **(env or {})}, CLI_SECONDS)


def find_default_image(source_code: str) -> str | None:
    match = _DEFAULT_IMAGE.search(source_code)
    return match[1] if match else None


def json_in(output: str) -> dict[str, Any] | None:
    """The object that a `--json` command printed, among whatever its plugins logged."""
    for start in re.finditer(r"^\{", output, re.MULTILINE):
        try:
            return dict(json.JSONDecoder().raw_decode(output, start.start())[0])
        except ValueError:
            continue
    return None
