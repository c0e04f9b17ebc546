"""Tells this gateway's sandboxes from the other containers on its engine, and joins them with its records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._facts.containers import UNFINISHED, Container, Kind
from .._facts.snapshot import Leftover, Sandbox
from .._facts.stores import RegistryEntry
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.labels import CREATED_LABEL, HASH_LABEL, KNOWN_LABELS
from .._openclaw.names import SHARED, ScopeKey, slugs_ever
from .._openclaw.paths import inside
from .._openclaw.routing import layout_of, route
from .._openclaw.times import MINUTE
from .._openclaw.words import Mode, Scope


def is_ours(config: GatewayConfig, container: Container, record: RegistryEntry | None, real: Mapping[str, str]) -> bool:
    """A name proves nothing: before 2026.8.1, every gateway gave its main agent's container the same one."""
    if not container.is_sandbox:
        return False
    if _mounts_its_directory_here(config, container, real):
        return True
    if record and _made_together(container, record):
        return True
    if _mounts_another_gateways_directory(container):
        return False
    # Gateways may share a workspace or a custom root, so those count only with a record or the right name.
    if not (record or _has_expected_name(config, container)):
        return False
    users = config.agents.values() if container.scope_key == SHARED else [config.owner(container.scope_key)]
    return any(_mounts(container, folder, real) for agent in users for folder in (agent.workspace, agent.root))


def is_known_kind(config: GatewayConfig, container: Container, record: RegistryEntry | None) -> bool:
    """Whether one of this gateway's containers is a sandbox or its browser. Later releases label other kinds alike."""
    suffixes = (SHARED, *slugs_ever(container.scope_key, []))
    has_sandbox_name = container.name.endswith(suffixes) or _has_expected_name(config, container)
    has_new_label = any(name.startswith("openclaw.") and name not in KNOWN_LABELS for name in container.labels)
    return has_sandbox_name and (record is not None or not has_new_label)


def _mounts(container: Container, folder: str, real: Mapping[str, str]) -> bool:
    return any(inside(bind.source, at) for bind in container.binds for at in (folder, real.get(folder, folder)))


def _mounts_its_directory_here(config: GatewayConfig, container: Container, real: Mapping[str, str]) -> bool:
    """Only the sandbox's own directory counts: another gateway may bind a folder of ours to read from it."""
    roots = {config.paths.sandboxes, config.paths.skills_workspaces}
    roots |= {real.get(root, root) for root in roots}
    if container.scope_key == SHARED and any(bind.source in roots for bind in container.binds):
        return True
    names = slugs_ever(container.scope_key, [])
    return any(_mounts(container, f"{root}/{name}", real) for root in roots for name in names)


def _mounts_another_gateways_directory(container: Container) -> bool:
    roots = ("/sandbox/skills-workspaces/", "/.openclaw/sandboxes/")
    return any(root in f"{bind.source}/" for bind in container.binds for root in roots)


def _has_expected_name(config: GatewayConfig, container: Container) -> bool:
    layout = layout_of(config, config.owner(container.scope_key), ScopeKey.of(container.scope_key).bare)
    return container.name.removesuffix(UNFINISHED) == layout.name


def _made_together(container: Container, record: RegistryEntry) -> bool:
    """A gateway that merely found the container records it afterwards. Its maker starts the record just before."""
    created = container.labels.get(CREATED_LABEL, "")
    same_hash = container.labels.get(HASH_LABEL) == record.entry.get("configHash")
    return same_hash and created.isdigit() and 0 <= int(created) - record.created < MINUTE


def join(config: GatewayConfig, containers: Sequence[Container], records: Sequence[RegistryEntry]) -> list[Sandbox]:
    unmatched = {(record.backend, record.name): record for record in records}
    sandboxes = []
    for each in containers:
        record = unmatched.pop((each.backend, each.name), None)
        sandboxes.append(
            Sandbox(each.name, each.kind, each.backend, each.scope_key, _agent(config, each.scope_key), each, record)
        )
    sandboxes += [
        Sandbox(each.name, each.kind, each.backend, each.scope_key, _agent(config, each.scope_key), None, each)
        for each in unmatched.values()
    ]
    return sorted((_with_layout(config, sandbox) for sandbox in sandboxes), key=lambda sandbox: sandbox.name)


def sharers(config: GatewayConfig) -> list[Agent]:
    return [agent for agent in config.agents.values() if agent.scope is Scope.SHARED and agent.mode is not Mode.OFF]


def _agent(config: GatewayConfig, scope_key: str) -> Agent:
    if scope_key == SHARED:
        return next(iter(sharers(config)), config.owner(scope_key))
    return config.owner(scope_key)


def _with_layout(config: GatewayConfig, sandbox: Sandbox) -> Sandbox:
    agent, key = sandbox.agent, sandbox.parsed_key
    if sandbox.name.endswith(UNFINISHED):
        return replace(sandbox, outdated=Leftover.UNFINISHED)
    if agent.id not in config.agents:
        return replace(sandbox, outdated=Leftover.AGENT_REMOVED)
    if sandbox.kind is Kind.BROWSER and not agent.settings["browser"]["enabled"]:
        return replace(sandbox, outdated=Leftover.BROWSER_DISABLED)
    if key.scope is Scope.ISOLATED:
        return sandbox
    main_on_host = key.scope is Scope.SESSION and not route(config, f"agent:{agent.id}:main", None).sandboxed
    if agent.mode is Mode.OFF or (main_on_host and key.bare in ("global", f"agent:{agent.id}:main")):
        return replace(sandbox, outdated=Leftover.NOT_SANDBOXED)
    if key.scope != agent.scope:
        return replace(sandbox, outdated=Leftover.EARLIER_SCOPE)
    layout = layout_of(config, agent, key.bare)
    by_key_alone = sandbox.kind is Kind.BROWSER or not sandbox.managed
    if layout.scope_key != sandbox.scope_key or not (by_key_alone or layout.name == sandbox.name):
        return replace(sandbox, outdated=Leftover.EARLIER_NAMING)
    return sandbox if by_key_alone else replace(sandbox, layout=layout)
