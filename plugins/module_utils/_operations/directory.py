"""sandbox_directory: makes, exports and trashes sandbox directories."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import SandboxError, listed, reporting_change
from .._facts.snapshot import Snapshot
from .._host import archive
from .._host.clock import now
from .._host.stores import trash
from .._openclaw.paths import inside
from .._openclaw.words import Access, plural
from .._policy.carry import carry_paths, checked_targets
from .._policy.directory_plan import Selection, check_removal
from .._policy.provision_plan import layouts_named
from .._policy.work import needs_turns, work_in
from .._steps.carry import carry, forget_directory, make_directory, plan_carry
from .._steps.installation import Installation
from .._steps.read import SandboxReader
from .._steps.remove import failed, preview_removal, remove_unless_busy
from .._steps.results import diff_of_lists
from .._steps.wait import LATER_OR_FORCE, watch


@dataclass(frozen=True)
class DirectoryOptions:
    agents: list[str] | None
    sessions: list[str] | None
    state: str
    carry: list[str] | None
    dest: str | None
    wait: int
    force: bool

    def check(self) -> None:
        if self.agents is None and self.sessions is None:
            raise SandboxError("Name the directories with agents or sessions.")
        if self.carry and self.state != "present":
            raise SandboxError("carry goes with state present alone. Drop one of the two.")
        if (self.state, bool(self.dest)) in (("exported", False), ("present", True)):
            raise SandboxError("dest is needed for state exported, and may be given for state absent. Correct it.")


def directory(installation: Installation, options: DirectoryOptions) -> dict[str, Any]:
    options.check()
    with installation.exclusively():
        reader = SandboxReader(installation)
        snapshot = reader.complete_snapshot()
        selection = Selection.of(snapshot, options.agents or [], options.sessions or [])
        if options.state == "present":
            return _present(installation, snapshot, selection, carry_paths(options.carry))
        selection = selection.with_senders(snapshot)
        if options.state == "absent":
            return _absent(reader, snapshot, selection, options)
        existing = _existing(snapshot, selection)
        if not existing:
            raise SandboxError("These have no sandbox directory, so there is nothing to export. See sandbox_info.")
        return {**_export(installation, snapshot, existing, options.dest or ""), "directories": existing}


def _existing(snapshot: Snapshot, selection: Selection) -> list[str]:
    """A link in the place of a directory is not followed. A root itself may be one."""
    roots = snapshot.config.roots
    return [
        path
        for path in selection.directories(snapshot)
        if os.path.isdir(path) and (path in roots or not os.path.islink(path))
    ]


def _present(
    installation: Installation, snapshot: Snapshot, selection: Selection, paths: Sequence[str]
) -> dict[str, Any]:
    layouts = list(
        {each.directory: each for each in layouts_named(snapshot, selection.agents, selection.sessions)}.values()
    )
    for layout in layouts:
        if layout.agent.access is Access.RW:
            raise SandboxError(
                f"Agent {layout.agent.id} has workspaceAccess rw, and so no sandbox directory. Leave it out."
            )
    carriages = plan_carry(installation, checked_targets(snapshot.config, layouts), paths) if paths else []
    missing = [layout.directory for layout in layouts if not os.path.isdir(layout.directory)]
    if not installation.check_mode:
        with reporting_change():
            for path in missing:
                make_directory(installation.paths, path)
            carriages = [carry(installation, each) for each in carriages]
    copies = [f"{each.layout.directory}/{path}" for each in carriages for path in each.paths]
    return {
        "changed": bool(missing or carriages),
        "directories": [layout.directory for layout in layouts],
        "carried": [each.result() for each in carriages],
        "diff": diff_of_lists((), [*missing, *copies], "directories"),
    }


def _export(installation: Installation, snapshot: Snapshot, directories: Sequence[str], dest: str) -> dict[str, Any]:
    folder = os.path.realpath(os.path.dirname(os.path.abspath(dest)))
    if os.path.isdir(dest) or any(inside(folder, os.path.realpath(root)) for root in snapshot.config.roots):
        raise SandboxError(f"dest is {dest}. Give the path of a file, outside the folders that sandboxes work in.")
    real = [os.path.realpath(path) if path in snapshot.config.roots else path for path in directories]
    packed, changed = archive.export(real, dest, write=not installation.check_mode)
    if packed.left_out:
        count = packed.left_out_count
        installation.warn(f"The archive leaves out {count} {plural('file', count)}:{listed(packed.left_out)}")
    result = {"changed": changed, "dest": dest, "files": packed.files, "left_out": packed.left_out}
    return {**result, "diff": diff_of_lists((), [dest] if changed else [], "archives")}


def _absent(
    reader: SandboxReader, snapshot: Snapshot, selection: Selection, options: DirectoryOptions
) -> dict[str, Any]:
    installation = reader.installation
    _trashes(snapshot, selection)  # What will be refused need not be waited for.
    if not options.force:
        reader, snapshot = _wait(installation, selection, options.wait)
    trashes, sandboxes = _trashes(snapshot, selection), selection.sandboxes(snapshot)
    exported = _export(installation, snapshot, list(trashes), options.dest) if options.dest and trashes else {}
    names = [sandbox.name for sandbox in sandboxes]
    if installation.check_mode:
        preview_removal(reader, sandboxes)
    else:
        with reporting_change():
            failures = remove_unless_busy(reader, sandboxes, force=options.force)
            if failures:
                raise failed(
                    "The directory stays, since its sandbox does:", failures, changed=len(failures) < len(names)
                )
            _trash(reader, selection, snapshot)
    return {
        **exported,
        "changed": bool(trashes or sandboxes),
        "directories": list(trashes),
        "containers": names,
        "diff": diff_of_lists([*names, *trashes], (), "sandboxes"),
    }


def _trashes(snapshot: Snapshot, selection: Selection) -> dict[str, str]:
    """The trash for each directory. Raises unless they may all go."""
    state = snapshot.config.paths.state
    trashes = {
        path: os.path.realpath(trash.trash_for(os.path.dirname(path), state)) for path in _existing(snapshot, selection)
    }
    check_removal(snapshot, selection, trashes)
    return trashes


def _wait(installation: Installation, selection: Selection, seconds: int) -> tuple[SandboxReader, Snapshot]:
    work: list[str] = []
    looks = watch(
        installation, installation.document, seconds, lambda seen: needs_turns(seen, selection.sandboxes(seen))
    )
    for reader, snapshot in looks:
        work = work_in(snapshot, selection.sandboxes(snapshot))
        if work and installation.check_mode:
            installation.warn(f"A real run would wait for this:{listed(work)}")
        if not work or installation.check_mode:
            return reader, snapshot
    raise SandboxError(f"Work is still running after the wait, so nothing was changed:{listed(work)}\n{LATER_OR_FORCE}")


def _trash(reader: SandboxReader, selection: Selection, before: Snapshot) -> None:
    if any(sandbox.container for sandbox in selection.sandboxes(reader.complete_snapshot())):
        raise SandboxError("A new turn has made its sandbox again, so the directory stays. Run again.")
    paths, trashes = reader.installation.paths, _trashes(before, selection)
    for path in selection.directories(before):
        if path in trashes:
            trash.put(path, trashes[path], now())
        forget_directory(paths, path)
