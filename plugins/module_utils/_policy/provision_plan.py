"""What it takes to bring sandboxes into being, or to remove them on request."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .._errors import SandboxError, listed
from .._facts.containers import Kind
from .._facts.snapshot import Sandbox, Snapshot
from .._openclaw.gateway_config import ENGINES, Agent
from .._openclaw.routing import SandboxLayout, layout_of, main_layout, route
from .._openclaw.spec import refusals, spec_of
from .._openclaw.values import dotted
from .._openclaw.words import Mode, Scope, Word
from .contained import container_faults
from .work import work_in


class Action(Word):
    CREATED = "created"
    REPLACED = "replaced"
    STARTED = "started"
    REGISTERED = "registered"
    STOPPED = "stopped"
    REMOVED = "removed"


class Step(NamedTuple):
    """Without an `action`, all is well."""

    layout: SandboxLayout
    old: Sandbox | None
    action: Action | None

    @property
    def makes_container(self) -> bool:
        return self.action in (Action.CREATED, Action.REPLACED)


@dataclass(frozen=True)
class ProvisionPlan:
    steps: tuple[Step, ...]
    left_stopped: str | None  # Why new containers are not started.

    @property
    def changes(self) -> list[Step]:
        return [step for step in self.steps if step.action]


def has_own_sandbox(agent: Agent) -> bool:
    """Under session scope, only the main session's sandbox is known ahead of a message."""
    return agent.mode is Mode.ALL or (agent.mode is Mode.NON_MAIN and agent.scope is not Scope.SESSION)


def why_stopped(snapshot: Snapshot) -> str | None:
    """Why new containers are left stopped. OpenClaw starts or replaces a stopped one, but may refuse a running one."""
    release = snapshot.config.release
    if not release.hash_verified:
        return f"the config hash of OpenClaw {release.version} is not verified"
    return snapshot.registry_problem


def layouts_named(snapshot: Snapshot, agents: Sequence[str], sessions: Sequence[str]) -> list[SandboxLayout]:
    """The sandboxes of these agents and sessions. One that has none is an error."""
    config, layouts = snapshot.config, []
    for agent in map(config.configured, agents):
        if not has_own_sandbox(agent):
            raise SandboxError(
                f"Agent {agent.id} has mode {agent.mode} and scope {agent.scope}, so no sandbox is its own."
            )
        layouts.append(main_layout(config, agent))
    for key in sessions:
        snapshot.chats.check_read()
        config.configured(config.owner(key).id)
        found = route(config, key, snapshot.chats.find(config, key))
        if not found.layout:
            raise SandboxError(f"The config gives the session {key} no sandbox: {found.reason}. Leave it out.")
        layouts.append(found.layout)
    return layouts


def plan_provision(snapshot: Snapshot, layouts: Sequence[SandboxLayout], *, force: bool) -> ProvisionPlan:
    """Refuses the whole request if any part of it cannot be done."""
    existing = {sandbox.name: sandbox for sandbox in snapshot.sandboxes if sandbox.kind is Kind.CONTAINER}
    left_stopped = why_stopped(snapshot)
    steps: dict[str, Step] = {}
    for layout in layouts:
        old = existing.get(layout.name)
        step = steps.setdefault(layout.name, Step(layout, old, _action(old, may_run=not left_stopped)))
        if step.layout.scope_key != layout.scope_key:
            raise SandboxError(f"Two sandboxes would both be named {layout.name}. Shorten docker.containerPrefix.")
    problems = [problem for step in steps.values() for problem in _obstacles(snapshot, step, force)]
    if problems:
        raise SandboxError(f"Nothing was changed:{listed(list(dict.fromkeys(problems)))}")
    return ProvisionPlan(tuple(steps.values()), left_stopped)


def _action(old: Sandbox | None, *, may_run: bool) -> Action | None:
    if not (old and old.container):
        return Action.CREATED
    if old.drift:
        return Action.REPLACED
    if not old.running:
        return Action.STARTED if may_run else None
    if old.record:
        return None
    if may_run:
        return Action.REGISTERED
    return None if old.commands else Action.STOPPED


def _obstacles(snapshot: Snapshot, step: Step, force: bool) -> Iterator[str]:
    layout, agent, old = step.layout, step.layout.agent, step.old
    if agent.backend not in ENGINES:
        yield f"Agent {agent.id} uses the {agent.backend} backend, whose sandboxes only OpenClaw can make."
        return
    if layout.name in snapshot.foreign_names or (old and old.scope_key != layout.scope_key):
        yield f"The name {layout.name} belongs to another gateway or session. Change docker.containerPrefix."
    if old and old.paused and not step.makes_container:
        yield f"{old.name} is paused, perhaps on purpose. Unpause it, or remove it with state absent and force."
    if not step.makes_container:
        return
    if snapshot.registry_problem and not snapshot.config.release.known:
        yield f"The registry of this release is unknown, since {snapshot.registry_problem}. Start the gateway once."
    yield from map(str, container_faults(snapshot, [agent]))
    for path, message, fix in refusals(snapshot.config, layout, snapshot.disk):
        yield f"{dotted(path)}: {message} {fix}"
    if not spec_of(snapshot.config, layout, snapshot.disk).resolved:
        yield f"Agent {agent.id}'s docker settings use a ${{VAR}} that is not set here. Add it to openclaw_environment."
    if snapshot.images[agent.backend, agent.docker["image"]] is None:
        yield f"{agent.backend} has no image {agent.docker['image']}. Run the host role or sandbox_image."
    if old and not force:
        yield from _in_the_way(snapshot, [old])


def _in_the_way(snapshot: Snapshot, sandboxes: Sequence[Sandbox]) -> list[str]:
    return [f"{work} Wait, or set force." for work in work_in(snapshot, sandboxes)]


def sandboxes_named(snapshot: Snapshot, agents: Sequence[str], sessions: Sequence[str]) -> list[Sandbox]:
    """Every sandbox of these agents, and those of these sessions, as far as we can remove them."""
    config = snapshot.config
    named = {agent.id: agent for agent in map(config.configured, agents)}
    keys = {main_layout(config, agent).scope_key for agent in named.values()}
    keys |= {layout_of(config, route(config, key, None).agent, key).scope_key for key in sessions}
    chosen = []
    for sandbox in snapshot.sandboxes:
        agents_own = sandbox.agent.id in named and sandbox.parsed_key.scope is not Scope.SHARED
        can_forget = not snapshot.registry_problem and sandbox.name not in snapshot.foreign_names
        if (agents_own or sandbox.scope_key in keys) and sandbox.managed and (sandbox.container or can_forget):
            chosen.append(sandbox)
    return chosen


def plan_removal(snapshot: Snapshot, agents: Sequence[str], sessions: Sequence[str], *, force: bool) -> list[Sandbox]:
    chosen = sandboxes_named(snapshot, agents, sessions)
    work = _in_the_way(snapshot, chosen)
    if work and not force:
        raise SandboxError(f"Nothing was changed:{listed(work)}")
    return chosen
