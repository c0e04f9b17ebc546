"""sandbox_container: makes, starts, replaces and removes sandboxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import SandboxError
from .._facts.snapshot import Snapshot
from .._policy.provision_plan import Action, layouts_named, plan_removal, sandboxes_named
from .._policy.work import needs_turns
from .._steps.installation import Installation
from .._steps.provide import provide
from .._steps.read import SandboxReader
from .._steps.remove import failed, preview_removal, remove_unless_busy
from .._steps.results import describe_sandbox, diff_of_lists


@dataclass(frozen=True)
class ProvisionOptions:
    agents: list[str] | None
    sessions: list[str] | None
    state: str
    force: bool


def provision(installation: Installation, options: ProvisionOptions) -> dict[str, Any]:
    if options.agents is None and options.sessions is None:
        raise SandboxError("Name the sandboxes with agents or sessions.")
    agents, sessions = options.agents or [], options.sessions or []
    with installation.exclusively():
        reader = SandboxReader(installation)
        snapshot = reader.complete_snapshot()
        if options.state == "absent":
            return _absent(reader, snapshot, agents, sessions, force=options.force)
        layouts = layouts_named(snapshot, agents, sessions)
        names = {layout.name for layout in layouts}
        if not options.force and needs_turns(snapshot, [each for each in snapshot.drifted if each.name in names]):
            snapshot = reader.complete_snapshot(with_turns=True)
        return provide(reader, snapshot, layouts, force=options.force)


def _absent(
    reader: SandboxReader, snapshot: Snapshot, agents: Sequence[str], sessions: Sequence[str], *, force: bool
) -> dict[str, Any]:
    if not force and needs_turns(snapshot, sandboxes_named(snapshot, agents, sessions)):
        snapshot = reader.complete_snapshot(with_turns=True)
    going = plan_removal(snapshot, agents, sessions, force=force)
    if reader.installation.check_mode:
        preview_removal(reader, going)
    else:
        failures = remove_unless_busy(reader, going, force=force)
        if failures:
            raise failed("Some sandboxes were not removed:", failures, changed=len(failures) < len(going))
    return {
        "changed": bool(going),
        "sandboxes": [{**describe_sandbox(snapshot, sandbox), "action": Action.REMOVED} for sandbox in going],
        "diff": diff_of_lists((sandbox.name for sandbox in going), (), "sandboxes"),
    }
