"""Carries paths of the workspace into sandbox directories, each path once."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .._errors import SandboxError, listed
from .._host import copying, files
from .._host.stores import attestations
from .._host.stores.record import read_record, update_record
from .._openclaw.contents import STATE_FILES
from .._openclaw.paths import Paths, inside
from .._openclaw.routing import SandboxLayout
from .._openclaw.words import Scope
from .._policy.carry import is_covered
from .installation import Installation


@dataclass(frozen=True)
class Carriage:
    """What is due for one directory. `earlier` is what it got before, and may have deleted since."""

    layout: SandboxLayout
    paths: tuple[str, ...]
    earlier: tuple[str, ...]
    files: int | None = None  # How many were copied. A preview does not count them.

    def result(self) -> dict[str, Any]:
        return {
            "agent": self.layout.agent.id,
            "directory": self.layout.directory,
            "paths": self.paths,
            "files": self.files,
        }


def plan_carry(installation: Installation, layouts: Sequence[SandboxLayout], paths: Sequence[str]) -> list[Carriage]:
    """One list may serve many agents, so a path that a workspace lacks is no error."""
    carriages, lacking = [], set(paths)
    for layout in layouts:
        workspace, directory = layout.agent.workspace, layout.directory
        earlier = tuple(installation.record.carried.get(directory, ())) if os.path.isdir(directory) else ()
        due = tuple(path for path in paths if not is_covered(path, earlier) and copying.reaches(workspace, path))
        lacking -= {path for path in paths if path in due or is_covered(path, earlier)}
        if any(
            inside(os.path.realpath(directory), os.path.normpath(f"{os.path.realpath(workspace)}/{path}"))
            for path in due
        ):
            raise SandboxError(f"{directory} lies in what is to be carried into it. Carry less, or move workspaceRoot.")
        if due:
            carriages.append(Carriage(layout, due, earlier))
    if lacking and layouts:
        installation.warn(
            f"No workspace has these, or a link lies on the way, so they are not carried:{listed(sorted(lacking))}"
        )
    exposed = [each.layout.agent.id for each in carriages if each.layout.agent.scope is Scope.AGENT]
    if exposed:
        installation.warn(f"Under agent scope, every sender's session sees the carried copies: {', '.join(exposed)}.")
    return carriages


def carry(installation: Installation, carriage: Carriage) -> Carriage:
    paths, layout = installation.paths, carriage.layout
    make_directory(paths, layout.directory)
    workspace, skipped = layout.agent.workspace, {*carriage.earlier, *STATE_FILES}
    count = sum(copying.copy_missing(workspace, layout.directory, path, skipped) for path in carriage.paths)
    update_record(paths, carried={**read_record(paths).carried, layout.directory: [*carriage.earlier, *carriage.paths]})
    return replace(carriage, files=count)


def make_directory(paths: Paths, directory: str) -> None:
    """OpenClaw refuses an empty directory where it remembers a full one."""
    if not os.path.isdir(directory):
        forget_directory(paths, directory)
        with files.wrap_os_errors(f"create {directory}"):
            os.makedirs(directory)


def forget_directory(paths: Paths, directory: str) -> None:
    attestations.forget(paths, directory)
    carried = read_record(paths).carried
    if directory in carried:
        update_record(paths, carried={name: done for name, done in carried.items() if name != directory})
