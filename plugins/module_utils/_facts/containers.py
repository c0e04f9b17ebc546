"""What can be seen on an engine."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .._openclaw.flags import Flags
from .._openclaw.labels import BROWSER_LABEL, SANDBOX_LABEL, SCOPE_KEY_LABEL
from .._openclaw.names import sha256
from .._openclaw.security import Bind
from .._openclaw.words import Word

UNFINISHED = ".new"  # Ends the name of a container while we build it, so that OpenClaw cannot adopt it half-made.
_SET_ASIDE = re.compile(r"(.+)\.(kept|trash)-(\d{1,14})-([0-9a-f]{8})")


class Kind(Word):
    CONTAINER = "container"
    BROWSER = "browser"


class ContainerState(Word):
    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"


@dataclass(frozen=True)
class ContainerSetup:
    """What a container was created with."""

    image_id: str
    image: str
    user: str
    workdir: str
    env: Mapping[str, str] = field(repr=False)
    flags: Flags
    published_on: tuple[str, ...] = ()  # The host's addresses on which it publishes ports.
    kept_capabilities: frozenset[str] = frozenset()  # Read on Podman alone.


class Volume(NamedTuple):
    """No setting gives a sandbox one, so it comes from the image's `VOLUME`."""

    name: str
    target: str


@dataclass(frozen=True)
class Container:
    """Any container on the engine. `setup` and `commands` are read only for this gateway's own."""

    backend: str
    on_podman: bool  # The docker backend too may lead to Podman.
    id: str
    name: str
    image: str
    command: str
    state: ContainerState
    created: int
    labels: Mapping[str, str]
    binds: tuple[Bind, ...]
    setup: ContainerSetup | None = None
    commands: tuple[str, ...] = ()  # The programs at work. Their arguments may hold secrets, and are not kept.
    volumes: tuple[Volume, ...] = ()
    image_id: str = ""
    shared_roots: Mapping[str, str] = field(default_factory=dict)  # What each mount below /shared shows, by target.

    @property
    def is_sandbox(self) -> bool:
        return self.labels.get(SANDBOX_LABEL) == "1"

    @property
    def is_at_rest(self) -> bool:
        """Whether it is set aside and stopped, so that its mounts no longer count."""
        return self.state is ContainerState.STOPPED and SetAside.of(self) is not None

    @property
    def kind(self) -> Kind:
        return Kind.BROWSER if self.labels.get(BROWSER_LABEL) == "1" else Kind.CONTAINER

    @property
    def scope_key(self) -> str:
        return self.labels.get(SCOPE_KEY_LABEL, "")


@dataclass(frozen=True)
class SetAside:
    """A stopped container that is kept for the files in it. Labels cannot change, so its name holds all of this.

    Format 1 is `<former name>.kept-<time>-<gateway>`, or `.trash-` in the place of `.kept-`. The time, in
    milliseconds, is that of its last use or of its trashing. `gateway` begins the SHA-256 of the config's path.
    """

    container: Container
    former_name: str
    trashed: bool
    time: int
    gateway: str

    @classmethod
    def of(cls, container: Container) -> SetAside | None:
        found = _SET_ASIDE.fullmatch(container.name) if container.is_sandbox else None
        return cls(container, found[1], found[2] == "trash", int(found[3]), found[4]) if found else None

    @staticmethod
    def mark_of(config_path: str) -> str:
        return sha256(config_path)[:8]

    @property
    def name(self) -> str:
        return f"{self.former_name}.{'trash' if self.trashed else 'kept'}-{self.time}-{self.gateway}"


class Image(NamedTuple):
    id: str
    labels: Mapping[str, str]
    env: tuple[str, ...]
    user: str


class ImageFacts(NamedTuple):
    """What decides whether an image is due, and whether it can be got."""

    present: Image | None
    has_base: bool = False
    in_archive: frozenset[str] | None = None  # The ids that a load would give it. None if there is no such file.


class Program(Word):
    """Where the engine's program is, through which OpenClaw reaches the engine."""

    FOUND = "found"
    OFF_PATH = "off-path"  # We find it, and the gateway does not.
    MISSING = "missing"


class EngineLimits(NamedTuple):
    """The `docker.*` limits that an engine discards for lack of a cgroup controller, and its host's memory in bytes."""

    unenforced: frozenset[str]
    total_memory: int


@dataclass(frozen=True)
class EngineState:
    address: str
    socket: str | None
    program: Program
    has_client: bool  # Our Python has the docker package.
    version: str | None = None
    read_problem: str | None = None  # Why we could not list its containers.
    absent_socket: bool = False
    user_lacks_group: bool = False  # The socket takes a group that the user is not in, whatever this login still has.
    gateway_lacks_group: bool = False  # A process keeps the groups that it started with.
    unenforced_limits: frozenset[str] = frozenset()  # Read only where the config has a limit.

    @property
    def problem(self) -> str | None:
        """Why a gateway that started now could not use it."""
        if self.user_lacks_group and not self.absent_socket:
            return (
                f"The gateway's user is not in the group of {self.socket}, so a gateway that starts now gets "
                "permission denied. Use rootless Podman, or set openclaw_sandbox_join_docker_group, which makes that "
                "user as powerful as root."
            )
        if self.program is Program.OFF_PATH:
            return (
                "The engine's program is not on the gateway's PATH. Link it into /usr/local/bin, or add its folder to "
                "PATH in the service and in openclaw_environment."
            )
        if self.program is Program.MISSING and not self.read_problem:
            return "The gateway has no program with which to reach its engine. Install it, as the host role does."
        return self.read_problem
