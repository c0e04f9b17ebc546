"""The connection to Docker or Podman, with errors that an operator can act on."""

from __future__ import annotations

import contextlib
import http.client
import os
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from ..._errors import SandboxError
from ..._openclaw.secrets import masked
from ..locks import folder_lock
from .address import socket_path

try:
    import docker
    import docker.auth
    import docker.utils
    import requests
    import urllib3
except Exception as error:  # noqa: BLE001 (a broken install raises anything)
    IMPORT_PROBLEM: str | None = f"{type(error).__name__}: {error}"
else:
    IMPORT_PROBLEM = None

_SECONDS = 60
_FIRST_ANSWER_SECONDS = 15
_SAFE_EXITS_FROM = 23


class MissingError(SandboxError):
    """The engine has no such container or image."""


class ConflictError(SandboxError):
    """The name is taken, or the container is not in the state that the call needs."""


class Engine:
    def __init__(self, backend: str, address: str, env: Mapping[str, str]) -> None:
        if IMPORT_PROBLEM:
            raise SandboxError(
                f"{sys.executable} cannot import the docker package ({IMPORT_PROBLEM}). "
                "Install or reinstall the system's python3-docker; the host role installs it."
            )
        self.backend = backend
        self.address = address
        self._clients = threading.local()  # A client's connection pools are not safe to share.
        self._hung = False
        try:
            self._options: dict[str, Any] = {
                **docker.utils.kwargs_from_env(environment={**env, "DOCKER_HOST": address})
            }
            client = docker.APIClient(**self._options, version="auto", timeout=_FIRST_ANSWER_SECONDS)
            self._options["version"] = client.api_version
            about = client.version()
        except (docker.errors.DockerException, OSError) as error:
            raise SandboxError(f"Cannot reach {backend} at {address}: {self._diagnosis(error)}") from None
        self.is_podman = any("Podman" in part["Name"] for part in about.get("Components", ()))
        self.version = str(about.get("Version"))
        major = self.version.partition(".")[0]
        self.exits_may_deadlock = not self.is_podman and major.isdigit() and int(major) < _SAFE_EXITS_FROM
        self._exit_lock = threading.Lock()
        self._shared_lock = os.path.dirname(socket_path(address) or "") or None
        if not self.is_podman:
            self._check_not_deadlocked(client)

    def _check_not_deadlocked(self, client: Any) -> None:
        """A deadlocked Docker still lists containers, but no longer its networks."""
        try:
            client.networks()
        except requests.Timeout:
            raise SandboxError(
                f"Docker at {self.address} did not list its networks within {_FIRST_ANSWER_SECONDS} seconds, so it "
                "cannot start containers. Restart its service."
            ) from None
        except docker.errors.APIError:  # A proxy in front of the socket may forbid the call. That is an answer too.
            return
        except OSError as error:
            raise SandboxError(f"Cannot reach {self.backend} at {self.address}: {self._diagnosis(error)}") from None

    @contextlib.contextmanager
    def exiting(self) -> Iterator[None]:
        """Hold this around a call that ends a container, so that on Docker before 23 no two end at once.

        Containers that exit at the same moment can deadlock those releases (moby issue 46661). The lock on the
        socket's folder extends this to the runs of other gateways that share the engine.
        """
        with contextlib.ExitStack() as held:
            if self.exits_may_deadlock:
                held.enter_context(self._exit_lock)
            if self.exits_may_deadlock and self._shared_lock:
                try:
                    held.enter_context(folder_lock(self._shared_lock, _FIRST_ANSWER_SECONDS, pause=0.002))
                except SandboxError:  # Any user can hold that lock, and must not be able to stop this run with it.
                    self._shared_lock = None
            yield

    def _diagnosis(self, error: Exception) -> str:
        path = socket_path(self.address)
        if path and not os.path.exists(path):
            start = "`systemctl --user enable --now podman.socket`" if self.backend == "podman" else "its service"
            return f"there is no such socket. Install {self.backend} and start {start}, as the host role does."
        if path and not os.access(path, os.W_OK):
            return (
                f"permission denied for uid {os.geteuid()}. Give that user a rootless engine, or set "
                "openclaw_sandbox_join_docker_group, which makes it as powerful as root."
            )
        if "http+docker" in str(error):
            return f"docker {docker.__version__} does not work with this requests package. Upgrade it to 7.1 or later."
        return f"{error}. Check that the engine runs and answers."

    @contextlib.contextmanager
    def api_call(self, action: str, seconds: int | None = None) -> Iterator[Any]:
        """Yields this thread's docker.APIClient. After one timeout every call fails at once, which bounds the run."""
        if self._hung:
            raise SandboxError(f"Cannot {action}: {self.backend} has stopped answering. Restart it.")
        if not hasattr(self._clients, "client"):
            self._clients.client = docker.APIClient(**self._options)
            self._clients.client.trust_env = False
        self._clients.client.timeout = seconds or _SECONDS
        try:
            yield self._clients.client
        except docker.errors.APIError as error:
            kind = {404: MissingError, 409: ConflictError}.get(error.status_code or 0, SandboxError)
            raise kind(f"Cannot {action}: {error.explanation}") from None
        except (
            docker.errors.StreamParseError,
            http.client.HTTPException,
            requests.exceptions.ChunkedEncodingError,
            urllib3.exceptions.HTTPError,
        ):
            raise SandboxError(
                f"Cannot {action}: the answer of {self.backend} was cut off. See its log, and run again."
            ) from None
        except (docker.errors.DockerException, OSError) as error:
            self._hung = self._hung or isinstance(error, requests.Timeout)
            raise SandboxError(f"Cannot {action}: {error}. Check that {self.backend} runs and answers.") from None


def check_credentials(image: str | None) -> None:
    """Raises if the user's credential helper fails for this image's registry or, without an image, for any."""
    try:
        stored: Any = docker.auth.load_config()
        if image:
            stored.resolve_authconfig(docker.auth.split_repo_name(image)[0])
        else:
            stored.get_all_credentials()
    except Exception as error:  # noqa: BLE001 (a helper's faults come as many kinds of exception)
        raise SandboxError(
            f"Docker's credential helper does not work for this user: {masked(str(error), ())}. "
            "Install or repair it, or take credsStore and credHelpers out of ~/.docker/config.json."
        ) from None
