"""A gateway's connections to its engines."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Collection, Mapping

from ..._errors import SandboxError
from ..._facts.containers import EngineState, Program
from ..._openclaw.gateway_config import ENGINES
from . import rights
from .address import engine_address, socket_path
from .client import IMPORT_PROBLEM, Engine


class Engines:
    """Connects to each backend's engine when it is first needed. `given` is an address that serves all backends."""

    def __init__(self, given: str | None, variables: Mapping[str, str], *, contained: bool = False) -> None:
        self._contained = contained  # A gateway in a container has rights of its own.
        self._given = given
        self._variables = variables
        self._connected: dict[str, Engine] = {}

    def address(self, backend: str) -> str:
        address = self._given or engine_address(backend, self._variables)
        return f"unix://{address}" if address.startswith("/") else address

    def __getitem__(self, backend: str) -> Engine:
        if backend not in self._connected:
            self._connected[backend] = Engine(backend, self.address(backend), self._variables)
        return self._connected[backend]

    @property
    def connected(self) -> list[Engine]:
        return list(self._connected.values())

    def sockets(self) -> set[str]:
        """The real path of each backend's socket."""
        paths = []
        for backend in ENGINES:
            with contextlib.suppress(SandboxError):  # An engine that is needed reports this when it is connected.
                paths.append(socket_path(self.address(backend)))
        return {os.path.realpath(path) for path in paths if path}

    def state(self, backend: str, groups: Collection[int], read_problem: str | None, program: Program) -> EngineState:
        """`groups` are the gateway's, where they are known."""
        address = ""
        with contextlib.suppress(SandboxError):  # That is the `read_problem` then.
            address = self.address(backend)
        socket = socket_path(address)
        return EngineState(
            address,
            socket,
            program,
            has_client=not IMPORT_PROBLEM,
            version=None if read_problem else self[backend].version,
            read_problem=read_problem,
            absent_socket=socket is not None and not os.path.exists(socket),
            user_lacks_group=not self._contained and not rights.user_may_use(socket),
            gateway_lacks_group=not rights.groups_may_use(socket, groups),
        )

    def has_right_to_docker(self) -> bool:
        """Whether someone has given the user a Docker, even one that is down."""
        return bool(self._given) or rights.has_right_to_docker(self._variables)
