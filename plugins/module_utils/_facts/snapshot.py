"""Everything read from a host in one pass, joined."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .._openclaw.audience import Senders, resolve_senders
from .._openclaw.channels import ChannelState
from .._openclaw.gateway_config import ENGINES, Agent, GatewayConfig
from .._openclaw.mounts import DiskFacts
from .._openclaw.names import ScopeKey
from .._openclaw.releases import Release
from .._openclaw.routing import SandboxLayout
from .._openclaw.times import HOT
from .._openclaw.words import Word
from .containers import Container, ContainerState, EngineState, Image, Kind, SetAside
from .directories import Storage
from .gateway import Bystanders, GatewayContainer, GatewayState, Load, Turns
from .proof import Proof
from .stores import InstalledPlugins, Marker, RegistryEntry, StoredChats, StoredJobs


class Drift(NamedTuple):
    setting: str
    wanted: object
    actual: object


class Leftover(Word):
    """Why no session comes to a sandbox any more."""

    UNFINISHED = "unfinished"
    AGENT_REMOVED = "agent-removed"
    NOT_SANDBOXED = "not-sandboxed"
    EARLIER_SCOPE = "earlier-scope"
    EARLIER_NAMING = "earlier-naming"
    BROWSER_DISABLED = "browser-disabled"


@dataclass(frozen=True)
class Sandbox:
    """A container, a record or both. `layout` is set if today's config would give its sessions this very sandbox."""

    name: str
    kind: Kind
    backend: str
    scope_key: str
    agent: Agent
    container: Container | None
    record: RegistryEntry | None
    layout: SandboxLayout | None = None
    outdated: Leftover | None = None
    drift: tuple[Drift, ...] = ()

    @property
    def parsed_key(self) -> ScopeKey:
        return ScopeKey.of(self.scope_key)

    @property
    def managed(self) -> bool:
        return self.backend in ENGINES

    @property
    def running(self) -> bool:
        return self.container is not None and self.container.state is ContainerState.RUNNING

    @property
    def paused(self) -> bool:
        return self.container is not None and self.container.state is ContainerState.PAUSED

    @property
    def commands(self) -> tuple[str, ...]:
        return self.container.commands if self.container else ()

    @property
    def created(self) -> int:
        if self.record:
            return self.record.created
        return self.container.created if self.container else 0

    @property
    def last_used(self) -> int:
        return self.record.last_used if self.record else self.created

    def is_hot(self, now: int) -> bool:
        return now - self.last_used < HOT


@dataclass(frozen=True)
class Snapshot:
    """The last parts cost a call to the gateway or a walk, and are None until a plan needs them."""

    now: int
    config: GatewayConfig
    gateway: GatewayState
    gateway_container: GatewayContainer | None
    home: str  # Of the host's user that we act as.
    marker: Marker | None
    proof: Proof | None  # The last that a rollout recorded.
    installed_release: Release
    host_programs: Collection[str]  # The real paths of OpenClaw's code, and of the folders on the gateway's PATH.
    chats: StoredChats
    jobs: StoredJobs
    plugins: InstalledPlugins
    sandboxes: Sequence[Sandbox]
    others: Sequence[Container]  # Every container that is not this gateway's sandbox.
    engines: Mapping[str, EngineState]  # By backend, those that have or had a part here.
    engine_sockets: Collection[str]  # The real paths of every engine's socket.
    images: Mapping[tuple[str, str], Image | None]  # By backend and name.
    registry_problem: str | None  # Why we cannot write to OpenClaw's registry.
    disk: DiskFacts
    directories: Mapping[str, Sequence[str]]  # The children that are named like sandboxes, by root.
    set_aside: Sequence[SetAside] = ()
    legacy_state: Sequence[str] = ()  # The files in sandbox directories over which OpenClaw refuses a turn.
    unknown_kinds: Sequence[str] = ()  # The names of those `others` that a newer release of this gateway has made.
    channel_state: ChannelState = field(default_factory=ChannelState)
    prompt_files: Mapping[str, Sequence[str]] = field(default_factory=dict)  # Those with content, by workspace.
    load: Load | None = None
    turns: Turns | None = None
    storage: Storage | None = None
    bystanders: Bystanders = field(default_factory=Bystanders)  # Read only for a gateway that lacks a group.

    @cached_property
    def senders(self) -> dict[str, Senders]:
        return resolve_senders(self.config, self.channel_state)

    @cached_property
    def current_sandboxes(self) -> dict[str, list[Sandbox]]:
        """The sandboxes that match the config, by agent id."""
        by_agent: dict[str, list[Sandbox]] = {}
        for sandbox in self.sandboxes:
            if sandbox.layout and not sandbox.drift:
                by_agent.setdefault(sandbox.agent.id, []).append(sandbox)
        return by_agent

    @cached_property
    def foreign_names(self) -> frozenset[str]:
        return frozenset(container.name for container in self.others)

    @cached_property
    def unread_engines(self) -> dict[str, str]:
        """Why each engine that we could not list is out of reach, by backend."""
        return {backend: engine.read_problem for backend, engine in self.engines.items() if engine.read_problem}

    @property
    def drifted(self) -> list[Sandbox]:
        return [sandbox for sandbox in self.sandboxes if sandbox.drift]
