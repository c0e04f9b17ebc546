"""What OpenClaw and this collection have stored on a host."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._errors import SandboxError
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.routing import ChatSettings, canonical_key
from .._openclaw.times import END_OF_TIME
from .containers import Kind


class RegistryEntry(NamedTuple):
    """A row of OpenClaw's registry."""

    kind: Kind
    name: str
    entry: Mapping[str, Any]

    @property
    def scope_key(self) -> str:
        return str(self.entry.get("sessionKey") or "")

    @property
    def backend(self) -> str:
        return str(self.entry.get("backendId") or "docker")

    @property
    def created(self) -> int:
        return _time(self.entry.get("createdAtMs"))

    @property
    def last_used(self) -> int:
        return _time(self.entry.get("lastUsedAtMs"))


def _time(value: Any) -> int:
    """OpenClaw counts a time that makes no sense as 0."""
    return int(value) if type(value) in (int, float) and 0 <= value < END_OF_TIME else 0


@dataclass(frozen=True)
class StoredChats:
    """Every stored session, by agent and key. With a `problem`, they are unknown."""

    by_key: Mapping[tuple[str, str], ChatSettings] = field(default_factory=dict)
    problem: str | None = None

    def find(self, config: GatewayConfig, key: str) -> ChatSettings | None:
        """The chat that a session key leads to. OpenClaw stores most keys in lower case."""
        agent, stored = config.owner(key).id, canonical_key(config, key)
        return self.by_key.get((agent, stored)) or self.by_key.get((agent, stored.lower()))

    def check_read(self) -> None:
        if self.problem:
            raise SandboxError(self.problem)


@dataclass(frozen=True)
class Job:
    """An enabled job of OpenClaw's scheduler."""

    id: str
    agent: str | None
    in_main_session: bool
    runs_command: bool  # Its payload or its trigger is a command, which the gateway runs itself.
    exec_host: str | None  # Where its turn's commands go, unless the config names a host.
    models: tuple[str, ...]


@dataclass(frozen=True)
class StoredJobs:
    """With a `problem`, they are unknown."""

    jobs: tuple[Job, ...] = ()
    problem: str | None = None


@dataclass(frozen=True)
class InstalledPlugins:
    """The plugins that do not come with OpenClaw."""

    any: bool = False
    cli_backends: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Marker:
    """A rollout has begun to put a config in force, and has not finished."""

    backups: tuple[str, ...] = ()  # The files as they were before it.
    gateway_ran: bool = False
    restarting: bool = False  # If the gateway is down now, it is because of us.
    earlier_turns: tuple[str, ...] | None = None  # Once they are listed, the sessions that it still waits for.
