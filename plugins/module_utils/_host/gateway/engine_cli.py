"""Reaches the gateway's own container through the engine's CLI, which a host has before anything is installed."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..._errors import SandboxError
from ..._openclaw.create_call import env_file_text
from ..._openclaw.labels import SANDBOX_LABEL
from ..._openclaw.paths import Mount
from ..._openclaw.variables import assignments
from .. import processes
from ..clock import from_iso
from ..engine.address import socket_path
from ..identity import has_root
from ..processes import Coprocess, Finished

_SECONDS = 30
_HELPER_LABEL = "openclaw_ops.sandbox.helper"
_ONE_OFF_LABEL = "com.docker.compose.oneoff"


def _time(text: str) -> int:
    """The engines give up to nine digits of a second, and Python 3.9 takes three."""
    return from_iso(re.sub(r"\.\d+", lambda digits: digits[0].ljust(4, "0")[:4], text))


@dataclass(frozen=True)
class Inspected:
    """A container as the engine shows it."""

    id: str
    name: str
    status: str
    pid: int
    started: int
    image: str
    image_id: str
    command: tuple[str, ...]
    user: str
    groups: tuple[str, ...]
    workdir: str
    labels: Mapping[str, str]
    env: Mapping[str, str] = field(repr=False)
    mounts: tuple[Mount, ...]
    user_namespace: str

    @classmethod
    def of(cls, details: Mapping[str, Any]) -> Inspected:
        config, state, host_config = details["Config"], details["State"], details["HostConfig"]
        mounts = [
            Mount(each.get("Source") or "", each["Destination"], each["RW"], each["Type"] == "bind")
            for each in details.get("Mounts") or ()
        ]
        return cls(
            id=details["Id"],
            name=details["Name"].lstrip("/"),
            status=state["Status"],
            pid=state["Pid"],
            started=_time(state["StartedAt"]) if state["Pid"] else 0,
            image=config["Image"],
            image_id=details["Image"],
            command=tuple(word for part in (details["Path"], *(details["Args"] or ())) for word in part.split()),
            user=config["User"],
            groups=tuple(host_config.get("GroupAdd") or ()),
            workdir=config["WorkingDir"] or "/",
            labels=config.get("Labels") or {},
            env=assignments(config.get("Env") or ()),
            mounts=tuple(mounts),
            user_namespace=host_config.get("UsernsMode") or "",
        )

    @property
    def running(self) -> bool:
        return self.status == "running"

    @property
    def may_be_gateway(self) -> bool:
        passing = SANDBOX_LABEL in self.labels or _HELPER_LABEL in self.labels
        if passing or self.labels.get(_ONE_OFF_LABEL) == "True":
            return False
        return "gateway" in self.command or "openclaw" in " ".join((self.image, *self.command)).lower()


@dataclass(frozen=True)
class EngineCli:
    backend: str
    address: str

    @property
    def socket(self) -> str | None:
        return socket_path(self.address)

    def _build_environment(self) -> dict[str, str]:
        env = dict(processes.SYSTEM_ENVIRONMENT if has_root() else os.environ)
        if self.backend == "docker":
            env["DOCKER_HOST"] = self.address
        elif os.path.exists(self.socket or ""):
            env["CONTAINER_HOST"] = self.address
        return env

    def run(self, *arguments: str, seconds: int = _SECONDS) -> Finished:
        return processes.run([self.backend, *arguments], self._build_environment(), seconds)

    def start_coprocess(self, container: Inspected, command: Sequence[str], env: Mapping[str, str]) -> Coprocess:
        options = ["--interactive", *(f"--env={name}={value}" for name, value in env.items())]
        return Coprocess([self.backend, "exec", *options, container.id, *command], self._build_environment())

    def _answer(self, *arguments: str) -> str:
        done = self.run(*arguments)
        if done.status and not done.output.strip(" []\n"):  # One of several containers may have gone meanwhile.
            raise SandboxError(f"{self.backend} at {self.address}: {done.quoted(())}")
        return done.output

    def inspect(self, *names: str) -> list[Inspected]:
        answer = self._answer("inspect", "--type=container", "--", *names)
        return [Inspected.of(details) for details in json.loads(answer)]

    def all_but_sandboxes(self) -> list[Inspected]:
        others = self._ids() - self._ids(f"--filter=label={SANDBOX_LABEL}")
        return self.inspect(*others) if others else []

    def _ids(self, *filters: str) -> set[str]:
        return set(self._answer("ps", "--all", "--quiet", *filters).split())

    def execute(
        self, container: Inspected, command: Sequence[str], env: Mapping[str, str | None], seconds: int
    ) -> Finished:
        """Run a program in the container or, while that is stopped, in a passing copy with the same mounts."""
        unset = [word for name, value in env.items() if value is None for word in ("-u", name)]
        settings = [f"{name}={value}" for name, value in env.items() if value is not None]
        if container.running:
            return self.run("exec", container.id, "env", *unset, *settings, *command, seconds=seconds)
        options = [f"--user={container.user}", f"--userns={container.user_namespace}", f"--workdir={container.workdir}"]
        options += [f"--group-add={group}" for group in container.groups]
        options += ["--rm", "--network=none", f"--label={_HELPER_LABEL}", f"--volumes-from={container.id}"]
        with tempfile.NamedTemporaryFile("w") as variables:
            variables.write(env_file_text(container.env))
            variables.flush()
            options += [f"--env-file={variables.name}", "--entrypoint=env"]
            return self.run("run", *options, container.image_id, *unset, *settings, *command, seconds=seconds)
