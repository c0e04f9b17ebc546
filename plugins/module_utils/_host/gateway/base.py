"""The one interface through which the collection sees and moves a gateway."""

from __future__ import annotations

import contextlib
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..._errors import SandboxError
from ..._facts.containers import Program
from ..._facts.gateway import (
    Bystanders,
    ConfigAnswer,
    GatewayContainer,
    GatewayProcess,
    GatewayState,
    ReloadEvent,
    Service,
    Turn,
    Turns,
)
from ..._facts.record import ConfirmedLoad
from ..._openclaw.gateway_config import GatewayConfig
from ..._openclaw.paths import Paths
from ..._openclaw.releases import Release, release_of
from ..._openclaw.spec import SECRET_NAME
from ..._openclaw.times import DAY, MINUTE, SECOND
from .. import processes
from ..engine.engines import Engines
from ..processes import Coprocess, Finished
from ..stores.chats import stored_turns
from . import client_script, logs, validation
from .cli import CLI_SECONDS, NotInstalledError, Package, json_in

_CALL_SECONDS = 60
_RESTART_SECONDS = 300
_PAGE = 1000
_MAX_PAGES = 20
_LONGEST_TURN = 2 * DAY  # OpenClaw's default timeout. A turn updates its session as it begins.


class Gateway(ABC):
    """`version` is the operator's word on its release."""

    def __init__(self, paths: Paths, version: str | None) -> None:
        self.paths = paths
        self._version = version
        self._told: dict[int, Release | None] = {}  # What each start of the gateway said its release was.
        self._client: Coprocess | None = None

    @abstractmethod
    def look(self, port: int) -> GatewayState:
        """The gateway as it is now, less its release. `port` is the one that its config names."""

    @abstractmethod
    def container(self) -> GatewayContainer | None:
        """The container that it runs in, if any."""

    @abstractmethod
    def package(self) -> Package:
        """The OpenClaw that the next start would run. Raises if there is none."""

    @abstractmethod
    def environment(self, process: GatewayProcess | None) -> dict[str, str]:
        """The gateway's variables, as far as they can be known."""

    @abstractmethod
    def engine_program(self, process: GatewayProcess | None, name: str) -> Program:
        """Whether the host has an engine's program where the gateway needs it."""

    @abstractmethod
    def programs(self, process: GatewayProcess | None) -> set[str]:
        """The real paths on this host from which the gateway runs code."""

    @abstractmethod
    def execute(
        self, process: GatewayProcess | None, command: Sequence[str], env: Mapping[str, str | None], seconds: int
    ) -> Finished:
        """Run a program as the gateway would, with `env` on top of its variables. None unsets one."""

    @abstractmethod
    def openclaw(self, process: GatewayProcess | None, arguments: Sequence[str], env: Mapping[str, str]) -> Finished:
        """Run OpenClaw's CLI."""

    @abstractmethod
    def start_node(self, process: GatewayProcess, arguments: Sequence[str], env: Mapping[str, str]) -> Coprocess:
        """Start Node beside the running gateway, with the variables that OpenClaw's CLI would get."""

    @abstractmethod
    def is_starting(self, process: GatewayProcess) -> bool:
        """Whether it listens, and says that it is not ready. A channel that is down looks the same."""

    @abstractmethod
    def restart_in_its_own_way(self, seconds: int, *, renew_groups: bool) -> Finished:
        """Restart or start it through whatever runs it.

        With `renew_groups`, it gets its user's present groups, and one that is stopped stays so.
        """

    def engines(self, docker_host: str | None, variables: Mapping[str, str]) -> Engines:
        return Engines(docker_host, variables)

    def bystanders(self, service: Service) -> Bystanders:
        """What else would stop if the gateway were given new groups."""
        return Bystanders()

    def restart_needs_root(self, *, renew_groups: bool) -> bool:
        """Whether we lack the rights for `restart_in_its_own_way`."""
        return False

    def installed_release(self) -> Release:
        release = release_of(self._version or self.package().version)
        with contextlib.suppress(NotInstalledError):
            return replace(release, default_image=self.package().default_image or release.default_image)
        return release

    def own_package(self) -> str | None:
        """The installed release's folder, as the gateway sees it."""
        with contextlib.suppress(NotInstalledError):
            return self.package().folder
        return None

    def package_folder(self) -> str | None:
        own = self.own_package()
        return own and self.paths.view.on_host(own)

    def running_release(self, process: GatewayProcess, last: ConfirmedLoad | None, *, sure: bool) -> Release | None:
        """The release that runs, or None if that cannot be told. To be `sure` may cost a call."""
        installed = self.installed_release()
        if self._version:
            return installed
        if last and last.gateway_start == process.started:
            return release_of(last.release)
        presumed = installed if self.package().installed_at <= process.launched else None
        # A service may start another copy of OpenClaw than the one that we find, unless it was seen not to.
        trusted = last.release == installed.version if last else not sure
        if presumed and trusted:
            return presumed
        return self._ask_release(process) or presumed

    def _ask_release(self, process: GatewayProcess) -> Release | None:
        if process.listening and process.started not in self._told:
            self._told[process.started] = None
            with contextlib.suppress(SandboxError):  # The oldest releases do not say.
                version = self.call(process, "status", {}, ()).get("runtimeVersion")
                self._told[process.started] = release_of(str(version))
        return self._told.get(process.started)

    def config_issues(self, release: Release, value: dict[str, Any]) -> list[str] | None:
        """What OpenClaw objects to in a config that is not live yet. None if there is no OpenClaw to ask."""
        with contextlib.suppress(NotInstalledError):
            self.package()
            return validation.issues(partial(self.openclaw, None), self.paths, release, value)
        return None

    def reload_events(self, process: GatewayProcess, config: GatewayConfig, changed: int) -> tuple[ReloadEvent, ...]:
        """What this gateway logged about the change that was made to its config at that time."""
        return logs.reload_events(process, config, changed)

    def call(
        self, process: GatewayProcess, method: str, parameters: Mapping[str, Any], secrets: Collection[str]
    ) -> dict[str, Any]:
        """Call the running gateway. An error hides the `secrets`."""
        done = self._send_request(process, method, parameters)
        answer = json_in(done.output)
        if done.status or answer is None:
            variables = self.environment(process).items()
            credentials = [value for name, value in variables if SECRET_NAME.search(name) and value]
            raise SandboxError(
                f"The gateway did not answer {method}: {done.quoted([*secrets, *credentials])}\n"
                "Check that `openclaw gateway call health` works for its user, with openclaw_environment set."
            )
        return answer

    def _send_request(self, process: GatewayProcess, method: str, parameters: Mapping[str, Any]) -> Finished:
        env = {"OPENCLAW_CONFIG_PATH": self.paths.own_config, "OPENCLAW_GATEWAY_PORT": str(process.port)}
        package, timeout = self.own_package(), str(_CALL_SECONDS * SECOND)
        if not (package and self.installed_release().has_sdk):
            options = ["--json", "--timeout", timeout, "--params", json.dumps(parameters)]
            return self.openclaw(process, ["gateway", "call", method, *options], env)
        if not self._client:
            arguments = ["--input-type=module", "--eval", client_script.SCRIPT, package, timeout]
            self._client = self.start_node(process, arguments, env)
        done = self._client.request(json.dumps([method, parameters]), CLI_SECONDS)
        if done.status:
            self._close_client()
        return done

    def _close_client(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def restart(self, command: str | None, secrets: Collection[str], *, renew_groups: bool = False) -> None:
        """Restart or start the gateway, with the operator's shell command if there is one. It may not be up yet."""
        self._close_client()  # It has the variables of the present start.
        if command:
            done = processes.run(["/bin/sh", "-c", command], self._command_environment(), _RESTART_SECONDS)
        else:
            done = self.restart_in_its_own_way(_RESTART_SECONDS, renew_groups=renew_groups)
        if done.status:
            raise SandboxError(f"The restart command ended with status {done.status}: {done.quoted(secrets)}")

    def _command_environment(self) -> Mapping[str, str]:
        return os.environ

    def config_answer(self, process: GatewayProcess, config: GatewayConfig) -> ConfigAnswer | None:
        """The gateway's own account of its config, if it gives one."""
        try:
            answer = self.call(process, "config.get", {}, config.secrets)
        except SandboxError:
            return None
        applied = answer.get("appliedConfigHash")
        if applied is None:
            return None
        return ConfigAnswer(
            applied == answer.get("configRevisionHash"), answer.get("parsed"), answer.get("sourceConfig") or {}
        )

    def turns(self, state: GatewayState, config: GatewayConfig) -> Turns:
        if not state.process:
            return Turns(problem=state.problem)
        if state.release and not state.release.reports_active_turns:
            return Turns(listable=False)
        try:
            rows = self._sessions(state.process, state.release, config.secrets)
        except SandboxError as error:
            if state.release and state.release.version == self.installed_release().version:
                return Turns(problem=str(error))
            return Turns(stored_turns(config, state.process.started), problem=str(error), stored=True)
        active = [row for row in rows if _is_in_turn(row, state.process, state.release)]
        return Turns(tuple(Turn(row["key"], row.get("startedAt")) for row in active))

    def _sessions(self, process: GatewayProcess, release: Release | None, secrets: Collection[str]) -> list[Any]:
        parameters: dict[str, Any] = {"includeGlobal": True, "includeUnknown": True, "limit": _PAGE}
        if release and release.lists_active_only:
            parameters["activeOnly"] = True
        else:
            parameters["activeMinutes"] = _LONGEST_TURN // MINUTE
        rows = []
        for _page in range(_MAX_PAGES):
            answer = self.call(process, "sessions.list", parameters, secrets)
            if not isinstance(answer.get("sessions"), list):
                raise SandboxError("The gateway's answer to sessions.list has no sessions. Check openclaw_sandbox_bin.")
            rows += answer["sessions"]
            if not answer.get("hasMore"):
                return rows
            parameters["offset"] = len(rows)
        raise SandboxError(f"The gateway lists over {len(rows):,} recent sessions. Run `openclaw sessions cleanup`.")


def _is_in_turn(row: Mapping[str, Any], process: GatewayProcess, release: Release | None) -> bool:
    if row.get("hasActiveRun"):
        return True
    if release and release.flags_every_turn:
        return False
    # A gateway that was killed leaves this status behind, so it counts only from the present start on.
    return bool(row.get("status") == "running" and (row.get("startedAt") or 0) >= process.started)
