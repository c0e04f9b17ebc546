"""A gateway that runs as a process of this host."""

from __future__ import annotations

import contextlib
import os
import shutil
import socket
from collections.abc import Mapping, Sequence
from functools import cached_property

from ..._facts.containers import Program
from ..._facts.gateway import Bystanders, GatewayProcess, GatewayState, Service
from ..._openclaw.paths import Paths, absolute
from .. import processes
from ..identity import has_root
from ..processes import Coprocess, Finished
from ..stores import config_files
from . import discovery, services
from .base import Gateway
from .cli import NotInstalledError, OpenClawCli, Package

# What OpenClaw puts around its PATH when it starts.
_PATH_BEFORE = ("/usr/bin", "/bin")
_PATH_AFTER = ("/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "~/.local/bin", "~/.local/share/pnpm", "~/.bun/bin")


class LocalGateway(Gateway):
    """`service_path` is the operator's word on the PATH that it will start with."""

    def __init__(self, paths: Paths, version: str | None, program: str | None, service_path: str | None) -> None:
        super().__init__(paths, version)
        self._program = program
        self._service_path = service_path
        self._last_seen: GatewayProcess | None = None

    @cached_property
    def _cli(self) -> OpenClawCli | None:
        return OpenClawCli.find(self._program, os.environ)

    def look(self, port: int) -> GatewayState:
        state = discovery.find_gateway(self.paths, port)
        self._last_seen = state.process or self._last_seen
        return state

    def container(self) -> None:
        return None

    def _installed_cli(self) -> OpenClawCli:
        if self._cli:
            return self._cli
        raise NotInstalledError(
            f"OpenClaw is not installed for the user with the home {self.paths.home}. Install it (the "
            "openclaw.installer collection does), or check openclaw_user. If it lies elsewhere, set "
            "openclaw_sandbox_bin. If the gateway runs in a container, set openclaw_gateway_container."
        )

    def package(self) -> Package:
        return self._installed_cli().package

    def engine_program(self, process: GatewayProcess | None, name: str) -> Program:
        if shutil.which(name, path=os.pathsep.join(self._search_path(process))):
            return Program.FOUND
        ours = shutil.which(name, path=self._command_environment().get("PATH"))
        return Program.OFF_PATH if ours else Program.MISSING

    def environment(self, process: GatewayProcess | None) -> dict[str, str]:
        live = process.environment if process else {}
        return {**config_files.file_variables(self.paths), **live, **os.environ}

    def programs(self, process: GatewayProcess | None) -> set[str]:
        found = [*self._search_path(process), self.package_folder()]
        if self._cli:
            found += [self._cli.path, os.path.dirname(self._cli.path)]
        return {os.path.realpath(path) for path in found if path and os.path.isabs(path)}

    def _search_path(self, process: GatewayProcess | None) -> list[str]:
        """Our own PATH says nothing of the one that a stopped gateway will get, so it plays no part."""
        own = (process.environment.get("PATH") if process else None) or self._service_path or ""
        node = shutil.which("node", path=self._cli.env["PATH"]) if self._cli else None
        beside_node = [os.path.dirname(os.path.realpath(node))] if node else []
        after = [absolute(folder, self.paths.env["HOME"]) for folder in _PATH_AFTER]
        return list(filter(None, dict.fromkeys((*beside_node, *_PATH_BEFORE, *own.split(os.pathsep), *after))))

    def execute(
        self, process: GatewayProcess | None, command: Sequence[str], env: Mapping[str, str | None], seconds: int
    ) -> Finished:
        live = process.environment if process and process.environment else os.environ
        variables: dict[str, str | None] = {
            "HOME": self.paths.env["HOME"],
            **config_files.file_variables(self.paths),
            **live,
            **env,
        }
        variables["PATH"] = os.pathsep.join(self._search_path(process))
        if command[0] == "node":
            command = [self._find_node(), *command[1:]]
        return processes.run(command, {name: value for name, value in variables.items() if value is not None}, seconds)

    def _find_node(self) -> str:
        """It may be a version manager's shim, which goes by its own name."""
        return (self._cli and shutil.which("node", path=self._cli.env["PATH"])) or "node"

    def start_node(self, process: GatewayProcess, arguments: Sequence[str], env: Mapping[str, str]) -> Coprocess:
        variables = {**self.environment(process), **self._installed_cli().env, **env}
        return Coprocess([self._find_node(), *arguments], variables)

    def is_starting(self, process: GatewayProcess) -> bool:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", process.port), 10) as connection:
            connection.sendall(b"GET /readyz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            return connection.recv(12).endswith(b" 503")
        return False

    def openclaw(self, process: GatewayProcess | None, arguments: Sequence[str], env: Mapping[str, str]) -> Finished:
        cli, live = self._installed_cli(), process.environment if process else {}
        return cli.run(*arguments, env={**live, **cli.env, **env})  # Its token may be known to its service alone.

    def _command_environment(self) -> Mapping[str, str]:
        return self._cli.env if self._cli else self.paths.env

    def _service(self) -> Service | None:
        return self._last_seen.service if self._last_seen else services.idle_service(self.paths)

    def bystanders(self, service: Service) -> Bystanders:
        return services.bystanders(service, discovery.gateway_pids()) if service.of_user else Bystanders()

    def restart_needs_root(self, *, renew_groups: bool) -> bool:
        service = self._service()
        return service is not None and (renew_groups or not service.of_user) and not has_root()

    def restart_in_its_own_way(self, seconds: int, *, renew_groups: bool) -> Finished:
        service = self._service()
        if service and service.of_user and renew_groups:
            return services.restart_users_manager(service, seconds, running=self._last_seen is not None)
        if service:
            return services.restart(service, seconds)
        cli = self._installed_cli()
        return processes.run([cli.path, "gateway", "restart"], cli.env, seconds)
