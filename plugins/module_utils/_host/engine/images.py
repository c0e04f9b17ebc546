"""Builds, pulls and loads images."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Iterable
from typing import Any

from ..._errors import SandboxError
from ..._facts.containers import Image
from ..._openclaw.secrets import masked
from ..._openclaw.values import get
from .. import files
from ..threads import call_with_deadline
from .client import Engine, MissingError, check_credentials

_TRANSFER_SECONDS = 1800


def find(engine: Engine, name: str) -> Image | None:
    with contextlib.suppress(MissingError):
        with engine.api_call(f"inspect the image {name}") as api:
            details = api.inspect_image(name)
        config = details.get("Config") or {}
        return Image(
            details["Id"], config.get("Labels") or {}, tuple(config.get("Env") or ()), config.get("User") or ""
        )
    return None


def build(engine: Engine, tag: str, dockerfile: str, *, fresh: bool) -> None:
    def events(api: Any) -> Any:
        # An engine without a bridge gives a build no network at all.
        network = None if engine.is_podman or api.networks(names=["bridge"]) else "host"
        context = io.BytesIO(dockerfile.encode())
        return api.build(fileobj=context, tag=tag, nocache=fresh, forcerm=True, network_mode=network, decode=True)

    check_credentials(None)
    _transfer(engine, "build the image", events)


def pull(engine: Engine, name: str) -> None:
    check_credentials(name)
    _transfer(engine, f"pull {name}", lambda api: api.pull(name, stream=True, decode=True))


def load(engine: Engine, path: str) -> None:
    with files.wrap_os_errors(f"read {path}"), open(path, "rb") as archive:
        _transfer(engine, f"load {path}", lambda api: api.load_image(archive))


def _transfer(engine: Engine, action: str, events: Callable[[Any], Iterable[dict[str, Any]]]) -> None:
    def follow() -> None:
        log = ""
        with engine.api_call(action, _TRANSFER_SECONDS) as api:
            for event in events(api):
                log = (log + event.get("stream", ""))[-4000:]
                error = get(event, "errorDetail", "message") or event.get("error")
                if error:
                    raise SandboxError(f"Cannot {action}: {masked(log + error, ())}")

    call_with_deadline(_TRANSFER_SECONDS, f"The attempt to {action}", follow)


def tag(engine: Engine, identifier: str, name: str) -> None:
    repository, _colon, version = name.rpartition(":") if ":" in name.rpartition("/")[2] else (name, "", "latest")
    with engine.api_call(f"tag {name}") as api:
        api.tag(identifier, repository, version, force=True)


def untag(engine: Engine, name: str) -> None:
    with contextlib.suppress(MissingError), engine.api_call(f"remove the image {name}") as api:
        api.remove_image(name)


def replaced(engine: Engine, label: str) -> set[str]:
    """The images that have lost their name, and whose last step set this label. One built on such only inherits it."""
    with engine.api_call("list the images that have no name") as api:
        nameless = api.images(filters={"dangling": True, "label": label})
        return {each["Id"] for each in nameless if label in api.history(each["Id"])[0]["CreatedBy"]}
