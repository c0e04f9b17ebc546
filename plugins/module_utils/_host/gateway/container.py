"""A gateway that runs in a container, on a host that need have neither Node nor OpenClaw."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ..._errors import SandboxError
from ..._facts.containers import Program
from ..._facts.gateway import GatewayContainer, GatewayProcess, GatewayState, ReloadEvent
from ..._openclaw.gateway_config import ENGINES, GatewayConfig
from ..._openclaw.paths import Paths, View, overlap
from ..._openclaw.times import SECOND
from ..._openclaw.variables import assignments
from .. import processes
from ..engine.engines import Engines
from ..processes import Coprocess, Finished
from ..stores import config_files
from .base import Gateway
from .cli import CLI_SECONDS, NotInstalledError, Package, find_default_image
from .engine_cli import EngineCli, Inspected

_SURVEY_SECONDS = 60
_SERVICE_LABEL = "com.docker.compose.service"
_PORT_OPTION = re.compile(r"--port[ =](\d+)")
# Its arguments are the scripts that the container's command names.
_SURVEY = r"""
echo "home=$HOME"
for file in "$@" "$(command -v openclaw)" openclaw.mjs /app/openclaw.mjs; do
    file=$(readlink -f -- "$file") || continue
    for folder in "${file%/*}" "${file%/*/*}"; do
        grep -qs '"name": *"openclaw"' "$folder/package.json" || continue
        echo "folder=$folder"
        echo "version=$(grep -o '"version": *"[^"]*"' "$folder/package.json" | head -n 1)"
        echo "installed=$(stat -c %Z "$folder/package.json")"
        echo "image=$(grep -hs 'DEFAULT_SANDBOX_IMAGE = ' "$folder"/dist/constants-*js | head -n 1)"
        break 2
    done
done
for engine in docker podman; do
    command -v $engine >/dev/null && echo "has-$engine=" && $engine version >/dev/null && echo "reaches-$engine="
done
exit 0
"""
_READY = "fetch(`http://127.0.0.1:${process.argv[1]}/readyz`).then(({ status }) => console.log(status))"


class ContainerGateway(Gateway):
    def __init__(self, cli: EngineCli, container: Inspected, version: str | None) -> None:
        self._cli, self._container = cli, container
        if container.status not in ("running", "created", "exited", "stopped"):
            raise SandboxError(
                f"The gateway's container {container.name} is {container.status}, so we cannot look into it. "
                f"See `{cli.backend} logs {container.name}`, and mend or stop it."
            )
        scripts = [word for word in container.command if word.endswith((".js", ".mjs"))]
        done = cli.execute(container, ["sh", "-c", _SURVEY, "sh", *scripts], {}, _SURVEY_SECONDS)
        if done.status:
            raise SandboxError(f"Cannot run sh in the container {container.name}: {done.quoted(())} Check the name.")
        self._survey = assignments(done.output.splitlines())
        view = View(container.mounts, f"/proc/{container.pid}/root")
        super().__init__(
            Paths.of({**container.env, "HOME": self._survey["home"] or "/"}, os.path.exists, view), version
        )

    def look(self, port: int) -> GatewayState:
        [container] = self._cli.inspect(self._container.id)
        self._container = container
        if container.status in ("paused", "restarting"):
            problem = f"Its container {container.name} is {container.status}. Mend or stop it."
            return GatewayState(problem=problem, failing=container.status == "restarting")
        if not container.running:
            return GatewayState()
        if not processes.is_alive(container.pid):
            return GatewayState(problem=f"The processes of its container {container.name} are hidden. Run as root.")
        option = _PORT_OPTION.search(" ".join(container.command))
        port = int(option[1]) if option else port
        listening = port in processes.listeners(container.pid).values()
        return GatewayState(
            GatewayProcess(container.pid, container.started, container.started, port, listening, container.env)
        )

    def container(self) -> GatewayContainer:
        socket = self._cli.socket
        return GatewayContainer(
            name=self._container.name,
            service=self._container.labels.get(_SERVICE_LABEL, "openclaw-gateway"),
            programs=frozenset(engine for engine in ENGINES if f"has-{engine}" in self._survey),
            engines=frozenset(engine for engine in ENGINES if f"reaches-{engine}" in self._survey),
            socket=socket,
            socket_group=os.stat(socket).st_gid if socket and os.path.exists(socket) else None,
        )

    def package(self) -> Package:
        if "folder" not in self._survey:
            raise NotInstalledError(
                f"OpenClaw is not installed in the container {self._container.name}, as far as its command, its PATH "
                "and /app show. Check openclaw_gateway_container."
            )
        installed_at, default_image = int(self._survey["installed"]) * SECOND, find_default_image(self._survey["image"])
        return Package(self._survey["folder"], self._survey["version"], installed_at, default_image)

    def environment(self, process: GatewayProcess | None) -> dict[str, str]:
        return {**os.environ, **config_files.file_variables(self.paths), **self.paths.env}

    def engines(self, docker_host: str | None, variables: Mapping[str, str]) -> Engines:
        """Its sandboxes are its siblings."""
        return Engines(self._cli.address, os.environ, contained=True)

    def engine_program(self, process: GatewayProcess | None, name: str) -> Program:
        """The host needs none for it. What the container lacks is in `container`."""
        return Program.FOUND

    def programs(self, process: GatewayProcess | None) -> set[str]:
        folders = [*self._container.env.get("PATH", "").split(os.pathsep), self.own_package()]
        return {
            os.path.realpath(mount.source)
            for mount in self._container.mounts
            if mount.is_bind and any(overlap(mount.target, folder) for folder in folders if folder)
        }

    def execute(
        self, process: GatewayProcess | None, command: Sequence[str], env: Mapping[str, str | None], seconds: int
    ) -> Finished:
        return self._cli.execute(self._container, command, env, seconds)

    def openclaw(self, process: GatewayProcess | None, arguments: Sequence[str], env: Mapping[str, str]) -> Finished:
        command = ["node", f"{self.package().folder}/openclaw.mjs", *arguments]
        return self.execute(process, command, {"NO_COLOR": "1", **env}, CLI_SECONDS)

    def start_node(self, process: GatewayProcess, arguments: Sequence[str], env: Mapping[str, str]) -> Coprocess:
        return self._cli.start_coprocess(self._container, ["node", *arguments], env)

    def reload_events(self, process: GatewayProcess, config: GatewayConfig, changed: int) -> tuple[ReloadEvent, ...]:
        visible = os.access(f"/proc/{process.pid}/root", os.R_OK)  # Or we would read the host's own logs.
        return super().reload_events(process, config, changed) if visible else ()

    def is_starting(self, process: GatewayProcess) -> bool:
        done = self.execute(process, ["node", "-e", _READY, str(process.port)], {}, _SURVEY_SECONDS)
        return done.output.strip() == "503"

    def restart_in_its_own_way(self, seconds: int, *, renew_groups: bool) -> Finished:
        return self._cli.run("restart", self._container.id, seconds=seconds)
