"""After the load: sees the earlier turns out, and replaces each drifted container as soon as it is free."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .._errors import SandboxError, listed
from .._facts.snapshot import Sandbox, Snapshot
from .._facts.stores import Marker
from .._host import files
from .._host.stores.marker import clear_marker, read_marker, write_marker
from .._openclaw.includes import ConfigDocument
from .._policy.rollout_plan import RolloutPlan, gets_successor
from .._policy.work import earlier_turns, needs_turns, work_in
from .activate import Patience
from .create import Order, create_containers
from .installation import Installation
from .read import SandboxReader
from .remove import BusyError, failed, remove_unless_busy, sweep_drafts
from .wait import LATER_OR_FORCE, watch


def settle(
    installation: Installation, document: ConfigDocument, plan: RolloutPlan, patience: Patience
) -> list[Sandbox]:
    """Clears the marker once no earlier turn is left. Returns the sandboxes that were replaced."""
    paths, marker = installation.paths, read_marker(installation.paths)
    awaiting = plan.awaits_earlier_turns
    if awaiting and patience.force:
        installation.warn("With force, turns that began under the earlier config were not waited for. They keep it.")
        awaiting = False
    earlier = marker.earlier_turns if marker else None
    changed = files.last_change(document.sources)

    def asks(snapshot: Snapshot) -> bool:
        return awaiting or (not patience.force and needs_turns(snapshot, snapshot.drifted))

    replaced: dict[str, Sandbox] = {}
    unfinished = None
    for reader, snapshot in watch(installation, document, patience.wait, asks):
        if awaiting and snapshot.turns and not snapshot.turns.problem:
            earlier = earlier_turns(snapshot.turns, earlier, changed)
            awaiting = bool(earlier)
        if not awaiting:
            clear_marker(paths)
        elif earlier:
            write_marker(paths, replace(marker or Marker(gateway_ran=True), earlier_turns=earlier))
        free = [sandbox for sandbox in snapshot.drifted if patience.force or not work_in(snapshot, [sandbox])]
        failures = _replace(reader, snapshot, free, force=patience.force)
        replaced.update((sandbox.name, sandbox) for sandbox in free if sandbox.name not in failures)
        work = [f"{name}: {error}" for name, error in failures.items()]
        if not patience.force:
            work += work_in(snapshot, snapshot.drifted)
        unfinished = _unfinished(snapshot, earlier if awaiting else (), work, patience.wait)
        if not unfinished:
            return sorted(replaced.values(), key=lambda sandbox: sandbox.name)
    raise SandboxError(unfinished or "", changed=plan.activates or bool(replaced))


def _unfinished(snapshot: Snapshot, earlier: Sequence[str] | None, work: Sequence[str], seconds: int) -> str | None:
    """What keeps the run from being green. `earlier` is None until the gateway has listed its turns."""
    problem = snapshot.turns and snapshot.turns.problem
    if problem and earlier != ():
        return (
            "The config is in force for new turns, but whether earlier ones still run under the old config is "
            f"unknown. {problem}\nMend that and run again, or set openclaw_sandbox_force to go on without knowing."
        )
    if earlier:
        return (
            f"The config is in force for new turns, but after {seconds} seconds these sessions are still in a turn "
            f"that may have begun under the old one:{listed(earlier)}\n"
            "Run again when they end, raise openclaw_sandbox_wait, or set openclaw_sandbox_force not to wait."
        )
    if work:
        return f"The config is in force, but not in every sandbox:{listed(work)}\n{LATER_OR_FORCE}"
    return None


def _replace(
    reader: SandboxReader, snapshot: Snapshot, drifted: Sequence[Sandbox], *, force: bool
) -> dict[str, SandboxError]:
    """Returns those that have become busy, by name. Any other failure is an error."""
    if not drifted:
        return {}
    sweep_drafts(reader, snapshot)
    orders = [
        Order(layout, sandbox, sandbox.last_used)
        for sandbox in drifted
        if (layout := gets_successor(snapshot, sandbox))
    ]
    failures = create_containers(reader, orders, stopped=False, force=force)
    done = {order.layout.name for order in orders} - failures.keys()
    # Where the successor failed, the old container must go all the same: it does not meet the profile.
    failures = {name: error for name, error in failures.items() if not isinstance(error, BusyError)}
    failures.update(remove_unless_busy(reader, [each for each in drifted if each.name not in done], force=force))
    if not all(isinstance(error, BusyError) for error in failures.values()):
        raise failed(
            "The config is in force, but not in every sandbox. Mend this, and run again:", failures, changed=True
        )
    return failures
