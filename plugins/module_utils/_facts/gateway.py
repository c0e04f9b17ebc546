"""What can be seen of the gateway."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._openclaw.includes import ConfigDocument
from .._openclaw.releases import Release
from .._openclaw.times import SECOND
from .._openclaw.words import Word

_CONFIG_BEFORE_LOCK = 5 * SECOND  # A starting gateway reads its config first, and has its lock within a second.


class Status(Word):
    RUNNING = "running"
    STOPPED = "stopped"  # We looked, and found no process, listener or active service for this config.
    UNKNOWN = "unknown"


class Service(NamedTuple):
    """The systemd unit whose main process the gateway is."""

    unit: str
    of_user: bool  # The user's own manager runs it, and not the system's.


@dataclass(frozen=True)
class Bystanders:
    """What else stops with the user's service manager."""

    units: tuple[str, ...] = ()
    gateways: tuple[str, ...] = ()  # Those of the units that run another gateway,
    containers: tuple[str, ...] = ()  # and those that run containers.


@dataclass(frozen=True)
class GatewayContainer:
    """The container in which the gateway itself runs."""

    name: str
    service: str  # Its name in a Compose file.
    programs: frozenset[str]  # The engines' programs that it has,
    engines: frozenset[str]  # and the engines that they reach.
    socket: str | None  # The host's, with its group.
    socket_group: int | None


@dataclass(frozen=True)
class GatewayProcess:
    pid: int
    launched: int  # When the process began.
    started: int  # When the gateway took its lock. A restart within one process renews this.
    port: int
    listening: bool
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)
    groups: frozenset[int] = frozenset()
    neighbours: tuple[str, ...] = ()  # The configs of the same user's other running gateways.
    service: Service | None = None
    no_new_privileges: bool = False

    @property
    def read_config_after(self) -> int:
        """The earliest time at which this start can have read the config."""
        return min(self.started, max(self.launched, self.started - _CONFIG_BEFORE_LOCK))


@dataclass(frozen=True)
class GatewayState:
    """A running gateway has a `process`. An unknown one has a `problem`, which says what to set."""

    process: GatewayProcess | None = None
    problem: str | None = None
    release: Release | None = None  # The one that runs. None if nothing runs, or if it cannot be told.
    failing: bool = False  # It is unknown because whatever runs it keeps starting it anew.
    idle_service: Service | None = None  # The user's unit that would start a stopped one,
    idle_groups: frozenset[int] = frozenset()  # and the groups that it would get from the user's manager.

    @property
    def service(self) -> Service | None:
        return self.process.service if self.process else self.idle_service

    @property
    def groups(self) -> frozenset[int]:
        """Those that it has, or would start with. Empty if they are not known."""
        return self.process.groups if self.process else self.idle_groups

    @property
    def status(self) -> Status:
        if self.process:
            return Status.RUNNING
        return Status.UNKNOWN if self.problem else Status.STOPPED


class Turn(NamedTuple):
    session: str
    started: int | None


@dataclass(frozen=True)
class Turns:
    """The turns in progress. With a `problem` they are unknown, and an old release cannot list them at all."""

    active: tuple[Turn, ...] = ()
    problem: str | None = None
    listable: bool = True
    stored: bool = False  # An upgrade has taken the gateway's files away, so `active` comes from its stored sessions.


class Outcome(Word):
    """What a line of the gateway's log says of a changed config."""

    DETECTED = "detected"
    APPLIED = "applied"
    DEFERRED = "deferred"  # It takes a restart.
    REJECTED = "rejected"


class ReloadEvent(NamedTuple):
    time: int
    outcome: Outcome
    words: str


@dataclass(frozen=True)
class ConfigAnswer:
    """The gateway's own account of its config, with the secrets that it hides."""

    applied: bool  # It runs on the file that it describes, which may be an earlier one.
    file: Any  # The main file as written.
    resolved: dict[str, Any]  # With includes and variables.


class Evidence(Word):
    START = "start"
    ANSWER = "answer"
    LOG = "log"


class LoadState(Word):
    LOADED = "loaded"
    NOT_LOADED = "not-loaded"
    REJECTED = "rejected"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class LoadSigns:
    """All that bears on whether a running gateway has loaded the config on disk."""

    document: ConfigDocument
    changed: int  # When one of its files, or a link to one, last changed. No copy or restore can set this back.
    events: tuple[ReloadEvent, ...] = ()  # What the gateway logged about it since.
    answer: ConfigAnswer | None = None


@dataclass(frozen=True)
class Load:
    """Whether a running gateway has loaded the config on disk."""

    state: LoadState
    changed: int
    by: Evidence | None = None
    words: str = ""  # The gateway's last, from its log.
    recorded: bool = False  # The rollout record holds this very load.
    same_settings: bool = False  # It holds a load of the same governing settings, by this start of the gateway.
