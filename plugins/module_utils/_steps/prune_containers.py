"""The engine's half of a prune: containers, those that were set aside, and replaced images."""

from __future__ import annotations

import contextlib
from dataclasses import replace

from .._errors import SandboxError
from .._facts.snapshot import Sandbox, Snapshot
from .._host.clock import now
from .._host.engine import containers, images
from .._host.engine.client import ConflictError
from .._policy.expiry import ContainerRules, judge_container
from .._policy.prune_plan import ContainerDecision, PrunePlan
from .._policy.reasons import Reason
from .._policy.recipe import RECIPE_LABEL
from .._policy.work import sessions_in
from .prune_result import Item, ItemKind, PruneResult
from .read import SandboxReader
from .remove import Removal, remove_sandboxes, would_set_aside
from .results import recovery_commands, set_aside_note


def prune_containers(
    reader: SandboxReader, snapshot: Snapshot, plan: PrunePlan, rules: ContainerRules, result: PruneResult
) -> None:
    result.kept += [Item(ItemKind.CONTAINER, name, Reason.UNKNOWN_KIND) for name in snapshot.unknown_kinds]
    going = {}
    for sandbox, verdict in plan.containers:
        if not verdict.remove:
            result.kept.append(_item(snapshot, sandbox, verdict.reason))
            continue
        going[sandbox.name] = ContainerDecision(sandbox, verdict)
        if sandbox.record and snapshot.registry_problem:
            result.kept.append(Item(ItemKind.RECORD, sandbox.name, Reason.REGISTRY_READ_ONLY))

    def spare(fresh: Sandbox) -> Reason | None:
        # A turn that began after the gateway listed its turns has stamped the record.
        if fresh.last_used > snapshot.now and not rules.force:
            return Reason.RECENTLY_USED
        verdict = judge_container(replace(snapshot, now=now()), fresh, rules)
        return None if verdict.remove else verdict.reason

    sandboxes = [decision.sandbox for decision in going.values()]
    if reader.installation.check_mode:
        removals = [Removal(sandbox, set_aside=would_set_aside(reader, sandbox)) for sandbox in sandboxes]
    else:
        removals = remove_sandboxes(reader, sandboxes, spare)
    for sandbox, spared, error, aside in removals:
        if spared or error:
            result.kept.append(replace(_item(snapshot, sandbox, spared or Reason.FAILED), error=error))
            continue
        item = _item(snapshot, sandbox, going[sandbox.name].verdict.reason)
        if aside:
            item = replace(item, set_aside=aside.name, recover=recovery_commands(aside))
            reader.installation.warn(set_aside_note(aside))
        result.removed.append(item)


def _item(snapshot: Snapshot, sandbox: Sandbox, reason: Reason) -> Item:
    return Item(
        ItemKind.CONTAINER if sandbox.container else ItemKind.RECORD,
        sandbox.name,
        reason,
        commands=sandbox.commands or None,
        sessions=sessions_in(snapshot, sandbox) or None,
        problem=snapshot.turns.problem if snapshot.turns and reason is Reason.TURNS_UNKNOWN else None,
    )


def prune_set_aside(reader: SandboxReader, plan: PrunePlan, result: PruneResult) -> None:
    for aside, verdict, to_trash in plan.set_aside:
        item, container = Item(ItemKind.CONTAINER, aside.name, verdict.reason), aside.container
        if not verdict.remove:
            result.kept.append(replace(item, recover=recovery_commands(aside)))
            continue
        engine = reader.engines[container.backend]
        try:
            if not reader.installation.check_mode and to_trash:
                containers.rename(engine, container.id, replace(aside, trashed=True, time=now()).name)
            elif not reader.installation.check_mode:
                containers.remove_stopped(engine, container.id, container.name)
        except ConflictError:  # Someone has started it since the plan.
            result.kept.append(replace(item, reason=Reason.BUSY))
        except SandboxError as error:
            result.kept.append(replace(item, reason=Reason.FAILED, error=str(error)))
        else:
            result.removed.append(replace(item, trashed=to_trash))


def prune_images(reader: SandboxReader, result: PruneResult) -> None:
    """Remove the images that we built and have since replaced, where no container is left that uses them."""
    gone = {item.name for item in result.removed if not (item.set_aside or item.trashed)}
    for engine in reader.engines.connected:
        replaced = images.replaced(engine, RECIPE_LABEL)
        in_use = {each.image_id for each in containers.list_all(engine) if each.name not in gone} if replaced else ()
        for image in sorted(replaced.difference(in_use)):
            with contextlib.suppress(ConflictError):  # It has come into use.
                if not reader.installation.check_mode:
                    images.untag(engine, image)
                result.removed.append(Item(ItemKind.IMAGE, image, Reason.REPLACED))
