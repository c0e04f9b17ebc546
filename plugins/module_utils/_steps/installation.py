"""The OpenClaw installation that a module works on."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .._errors import SandboxError, listed
from .._facts.gateway import GatewayState
from .._facts.record import RolloutRecord
from .._host.engine.engines import Engines
from .._host.gateway.base import Gateway
from .._host.locks import folder_lock
from .._host.stores import config_files
from .._host.stores.record import read_record
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.includes import ConfigDocument
from .._openclaw.paths import Paths
from .._openclaw.releases import NEWEST, Release
from .._openclaw.schema import problems
from .._openclaw.values import get
from .._openclaw.variables import declared, expand

_OTHER_RUN_SECONDS = 600
_DEFAULT_PORT = 18789


@dataclass(frozen=True)
class Installation:
    """Reads each fact when it is first needed, and keeps it. `afresh` gives a view that has read nothing yet."""

    gateway: Gateway
    check_mode: bool
    warn: Callable[[str], None]
    docker_host: str | None = None
    sure_of_release: bool = False  # Whether knowing the running release is worth a call to the gateway.

    def afresh(self) -> Installation:
        return replace(self)

    @property
    def paths(self) -> Paths:
        return self.gateway.paths

    def exclusively(self) -> contextlib.AbstractContextManager[None]:
        """Waits for other runs on this gateway."""
        folder = os.path.dirname(self.paths.config)
        return folder_lock(folder, _OTHER_RUN_SECONDS) if os.path.isdir(folder) else contextlib.nullcontext()

    @cached_property
    def document(self) -> ConfigDocument:
        return config_files.load(self.paths)

    @cached_property
    def record(self) -> RolloutRecord:
        return read_record(self.paths)

    @cached_property
    def gateway_state(self) -> GatewayState:
        state = self.gateway.look(self.port)
        if not state.process:
            return state
        release = self.gateway.running_release(state.process, self.record.load, sure=self.sure_of_release)
        return replace(state, release=release)

    @cached_property
    def release(self) -> Release:
        """The release that runs or, failing that, the one that is installed."""
        running, installed = self.gateway_state.release, self.gateway.installed_release()
        release = running if running and running.version != installed.version else installed
        if not release.known:
            self.warn(f"OpenClaw {release.version} is newer than this collection knows. It is treated as {NEWEST}.")
        return release

    @cached_property
    def variables(self) -> dict[str, str]:
        return self.gateway.environment(self.gateway_state.process)

    @cached_property
    def engines(self) -> Engines:
        return self.gateway.engines(self.docker_host, self.variables)

    @property
    def engine_variables(self) -> dict[str, str]:
        """What leads an engine's CLI to the engine that the operator has named. A container has its own way there."""
        if not self.docker_host or self.gateway.container():
            return {}
        return dict.fromkeys(("DOCKER_HOST", "CONTAINER_HOST"), self.engines.address("docker"))

    def config(self, document: ConfigDocument | None = None) -> GatewayConfig:
        """The config as OpenClaw would see it: the one on disk, or else `document`."""
        document = document or self.document
        found = problems(document.value, self.release)
        if found:
            raise SandboxError(f"{document.file} is invalid. Correct it:{listed(found)}")
        return self.config_of(document.value)

    def config_of(self, value: dict[str, Any]) -> GatewayConfig:
        """The same for settings that are only compared with, and need not be valid on this release."""
        return GatewayConfig(expand(value, {**declared(value), **self.variables}), self.paths, self.release)

    @cached_property
    def port(self) -> int:
        ports = [self.gateway.environment(None).get("OPENCLAW_GATEWAY_PORT")]
        with contextlib.suppress(SandboxError):  # Whoever needs the config itself meets this error again.
            ports.append(get(self.document.value, "gateway", "port"))
        return next((int(str(port)) for port in ports if str(port).isdigit()), _DEFAULT_PORT)
