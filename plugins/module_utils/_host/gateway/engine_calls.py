"""Calls the engine's CLI as the gateway does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..._errors import SandboxError
from ..._facts.gateway import GatewayProcess
from ..._openclaw.create_call import create_arguments, env_file_text
from ..._openclaw.spec import ContainerSpec
from .. import files
from .base import Gateway

_SECONDS = 60


@dataclass(frozen=True)
class GatewaysEngine:
    """`env` goes on top of the gateway's variables."""

    gateway: Gateway
    process: GatewayProcess | None
    backend: str
    env: Mapping[str, str]

    def run(self, *arguments: str, seconds: int = _SECONDS) -> str:
        """Returns the output. An error has the engine's words unmasked."""
        done = self.gateway.execute(self.process, [self.backend, *arguments], self.env, seconds)
        if done.status:
            words = f"{done.errors}{done.output}".strip()
            raise SandboxError(words or f"{self.backend} ended with status {done.status}.")
        return done.output

    def create(self, spec: ContainerSpec, name: str, labels: Mapping[str, str], folder: str) -> str:
        """Returns the container's id. The gateway must see `folder`, which holds its variables meanwhile."""
        with files.temporary(f"{folder}/.ansible-env-{name}", env_file_text(spec.env).encode()) as path:
            own = self.gateway.paths.view.own_names(path)[0]
            return self.run(*create_arguments(spec, name, labels, own)).strip()
