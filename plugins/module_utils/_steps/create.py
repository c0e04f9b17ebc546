"""Creates containers that OpenClaw adopts as its own."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import SandboxError
from .._facts.containers import UNFINISHED, Kind
from .._facts.snapshot import Sandbox
from .._facts.stores import RegistryEntry
from .._host.clock import now
from .._host.disk import make_folders, read_disk
from .._host.engine import containers
from .._host.engine.client import ConflictError
from .._host.engine.containers import SETUP_SECONDS
from .._host.gateway.engine_calls import GatewaysEngine
from .._host.threads import parallel_attempts
from .._openclaw.labels import CREATED_LABEL
from .._openclaw.names import sha256
from .._openclaw.routing import SandboxLayout
from .._openclaw.secrets import masked
from .._openclaw.spec import ContainerSpec, spec_of
from .read import SandboxReader
from .remove import batches, remove_unless_busy


@dataclass(frozen=True)
class Order:
    """A container to make. It takes the place of `old`, and counts as last used at `last_used`, or else now."""

    layout: SandboxLayout
    old: Sandbox | None = None
    last_used: int | None = None


@dataclass(frozen=True)
class _Draft:
    order: Order
    spec: ContainerSpec
    id: str
    created: int

    @property
    def name(self) -> str:
        return self.spec.layout.name

    @property
    def backend(self) -> str:
        return self.spec.layout.agent.backend

    def record(self, reader: SandboxReader) -> RegistryEntry:
        last_used = self.order.last_used or self.created
        return record_for(reader, self.spec.layout, self.spec.hashes[0], self.created, last_used)


def record_for(
    reader: SandboxReader, layout: SandboxLayout, config_hash: str | None, created: int, last_used: int
) -> RegistryEntry:
    entry: dict[str, Any] = {
        "containerName": layout.name,
        "backendId": layout.agent.backend,
        "runtimeLabel": layout.name,
        "sessionKey": layout.scope_key,
        "workspaceDir": layout.own_mounted,
        "createdAtMs": created,
        "lastUsedAtMs": last_used,
        "image": layout.agent.docker["image"],
        "configLabelKind": "Image",
        "configHash": config_hash,
    }
    if layout.agent.backend == "podman":
        url = reader.installation.variables.get("CONTAINER_HOST")
        if url:
            entry["backendTarget"] = {"key": f"socket:{sha256(url)[:32]}", "globalArgs": ["--url", url]}
        else:
            entry["backendTarget"] = {"key": "local", "globalArgs": []}
    return RegistryEntry(Kind.CONTAINER, layout.name, entry)


def create_containers(
    reader: SandboxReader, orders: Sequence[Order], *, stopped: bool, force: bool
) -> dict[str, SandboxError]:
    """Each container is finished under another name before the old one goes. Returns what failed, by name."""
    failures: dict[str, SandboxError] = {}
    for batch in batches(orders):
        drafts = []
        for order, outcome in zip(batch, parallel_attempts(lambda order: _draft(reader, order, stopped), batch)):
            if isinstance(outcome, SandboxError):
                failures[order.layout.name] = outcome
            else:
                drafts.append(outcome)
        olds = [draft.order.old for draft in drafts if draft.order.old]
        failures.update(remove_unless_busy(reader, olds, force=force))
        ready = [draft for draft in drafts if draft.name not in failures]
        failures.update(_publish(reader, ready, stopped))
        parallel_attempts(lambda draft: _discard(reader, draft), [draft for draft in drafts if draft.name in failures])
    return failures


def _draft(reader: SandboxReader, order: Order, stopped: bool) -> _Draft:
    layout, created = order.layout, now()
    make_folders(reader.config, layout)
    spec = spec_of(reader.config, layout, read_disk(reader.config, [layout]))
    draft = _Draft(order, spec, _create(reader, spec, created), created)
    try:
        _finish(reader, draft, stopped)
    except SandboxError:
        _discard(reader, draft)
        raise
    return draft


def _create(reader: SandboxReader, spec: ContainerSpec, created: int) -> str:
    installation, backend = reader.installation, spec.layout.agent.backend
    name, labels = spec.layout.name + UNFINISHED, {**spec.labels, CREATED_LABEL: str(created)}
    if not (reader.engines[backend].is_podman or installation.gateway.container()):
        return containers.create(reader.engines[backend], name, spec, labels)
    # Podman's API has other defaults than its CLI: it drops limits, and hands on its service's proxy variables. And a
    # gateway in a container has a CLI with settings of its own.
    process = installation.gateway_state.process
    engine = GatewaysEngine(installation.gateway, process, backend, installation.engine_variables)
    try:
        return engine.create(spec, name, labels, installation.paths.state)
    except SandboxError as error:
        words = masked(str(error), reader.config.secrets)
        raise SandboxError(f"Cannot create a container from {spec.image}: {words}") from None


def _finish(reader: SandboxReader, draft: _Draft, stopped: bool) -> None:
    spec, engine, name = draft.spec, reader.engines[draft.backend], draft.name
    if not (spec.setup.strip() or draft.order.old):
        return
    containers.start(engine, draft.id, name)  # The old container goes only for one that is known to start.
    if spec.setup.strip():  # OpenClaw never runs it in a container that it adopts.
        command = ["/bin/sh", "-lc", spec.setup]
        status, output = containers.execute(engine, draft.id, command, "setupCommand", SETUP_SECONDS)
        if status:
            raise SandboxError(f"setupCommand ended with status {status}: {masked(output, reader.config.secrets)}")
    if stopped:
        containers.stop(engine, draft.id, name)


def _publish(reader: SandboxReader, drafts: Sequence[_Draft], stopped: bool) -> dict[str, SandboxError]:
    """The record comes first, so that no container ever runs under its real name without one."""
    records = {draft.name: draft.record(reader) for draft in drafts}

    def launch(draft: _Draft) -> None:
        engine = reader.engines[draft.backend]
        try:
            containers.rename(engine, draft.id, draft.name)
        except ConflictError:  # A turn got there first, and OpenClaw has made this sandbox itself.
            _discard(reader, draft)
        else:
            if not stopped:
                containers.start(engine, draft.id, draft.name)

    try:
        if records and not stopped:
            reader.registry.update(put=list(records.values()))
    except SandboxError as error:
        return dict.fromkeys(records, error)
    failures = {name: error for name, error in zip(records, parallel_attempts(launch, drafts)) if error}
    if failures and not stopped:
        with contextlib.suppress(SandboxError):  # The next prune clears a record without a container.
            reader.registry.update(drop=[records[name] for name in failures])
    return failures


def _discard(reader: SandboxReader, draft: _Draft) -> None:
    """A draft has served no turn, so it needs none of the care that `remove_sandboxes` takes."""
    containers.remove(reader.engines[draft.backend], draft.id, draft.name)
