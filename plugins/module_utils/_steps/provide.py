"""Plans and applies the provisioning of sandboxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._errors import SandboxError
from .._facts.containers import Container
from .._facts.snapshot import Sandbox, Snapshot
from .._host.clock import now
from .._host.disk import read_disk
from .._host.engine import containers
from .._host.threads import parallel_attempts
from .._openclaw.labels import HASH_LABEL
from .._openclaw.routing import SandboxLayout
from .._policy.provision_plan import Action, ProvisionPlan, Step, plan_provision
from .create import Order, create_containers, record_for
from .read import SandboxReader
from .remove import failed, preview_removal, sweep_drafts
from .results import describe_sandbox, diff_of_lists, directory_of


def provide(
    reader: SandboxReader, snapshot: Snapshot, layouts: Sequence[SandboxLayout], *, force: bool
) -> dict[str, Any]:
    """Bring these sandboxes into being, and return the task's result."""
    plan = plan_provision(replace(snapshot, disk=read_disk(reader.config, layouts)), layouts, force=force)
    if plan.left_stopped and plan.changes:
        reader.installation.warn(
            f"Containers are left stopped, since {plan.left_stopped}. OpenClaw starts or replaces each on first use."
        )
    if reader.installation.check_mode:
        preview_removal(reader, [step.old for step in plan.changes if step.old and step.makes_container])
    elif plan.changes:
        sweep_drafts(reader, snapshot)
        failures = _apply(reader, plan, force=force)
        if failures:
            raise failed("Some sandboxes could not be provided:", failures, changed=len(failures) < len(plan.changes))
        snapshot = reader.complete_snapshot()
    current = {sandbox.name: sandbox for sandbox in snapshot.sandboxes}
    return {
        "changed": bool(plan.changes),
        "sandboxes": [_result(snapshot, plan, step, current.get(step.layout.name)) for step in plan.steps],
        "diff": diff_of_lists((), (f"{step.action} {step.layout.name}" for step in plan.changes), "sandboxes"),
    }


def _apply(reader: SandboxReader, plan: ProvisionPlan, *, force: bool) -> dict[str, SandboxError]:
    orders = [Order(step.layout, step.old) for step in plan.changes if step.makes_container]
    failures = create_containers(reader, orders, stopped=bool(plan.left_stopped), force=force)
    kept, records = [], []
    for step in plan.changes:
        if step.makes_container or not (step.old and step.old.container):
            continue
        container = step.old.container
        kept.append((step, container))
        if step.action is not Action.STOPPED and not step.old.record:
            records.append(record_for(reader, step.layout, container.labels.get(HASH_LABEL), container.created, now()))
    if records:
        reader.registry.update(put=records)

    def switch(pair: tuple[Step, Container]) -> None:
        step, container = pair
        action = containers.stop if step.action is Action.STOPPED else containers.start
        action(reader.engines[container.backend], container.id, container.name)

    for (_step, container), error in zip(kept, parallel_attempts(switch, kept)):
        if error:
            failures[container.name] = error
    return failures


def _result(snapshot: Snapshot, plan: ProvisionPlan, step: Step, sandbox: Sandbox | None) -> dict[str, Any]:
    layout = step.layout
    planned = {
        "name": layout.name,
        "scope_key": layout.scope_key,
        "agent": layout.agent.id,
        "directory": directory_of(layout),
    }
    described = describe_sandbox(snapshot, sandbox) if sandbox else planned
    note = f"Left stopped, since {plan.left_stopped}." if plan.left_stopped and not described.get("running") else None
    return {**described, "action": step.action, "note": note}
