"""Agent ids, scope keys, slugs and container names."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from .._json5.parser import SPACE
from .releases import Release
from .words import Scope

SHARED = "shared"
_QUALIFIED_SLUG = re.compile(r"workspace-[0-9a-f]{32}")
SANDBOX_NAME = re.compile(rf"{_QUALIFIED_SLUG.pattern}|[a-z0-9._-]{{1,32}}-[0-9a-f]{{8}}")

_MAX_NAME = 63
_QUALIFIER = re.compile(r":workspace:[0-9a-f]{32}\Z", re.IGNORECASE)
_VALID_ID = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")
_ISOLATED = re.compile(r"(?:principal|required-session):[0-9a-f]{32}")


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def trimmed(text: str) -> str:
    return text.strip(SPACE)


def agent_id(text: str) -> str:
    text = trimmed(text).lower()
    return text if _VALID_ID.fullmatch(text) else re.sub(r"[^a-z0-9_-]+", "-", text).strip("-")[:64] or "main"


def agent_in(key: str) -> str | None:
    """The agent that a session key or scope key names, if it names one."""
    parts = [part for part in trimmed(key).split(":") if part]
    return agent_id(parts[1]) if len(parts) > 1 and parts[0].lower() == "agent" else None


class ScopeKey(NamedTuple):
    """A scope key taken apart. `bare` is the key without its workspace's hash."""

    scope: Scope
    bare: str

    @classmethod
    def of(cls, scope_key: str) -> ScopeKey:
        bare = _QUALIFIER.sub("", scope_key)
        parts = bare.split(":", 2)
        if bare == SHARED:
            return cls(Scope.SHARED, bare)
        if parts[0] == "agent" and len(parts) == 2:
            return cls(Scope.AGENT, bare)
        if _ISOLATED.fullmatch(parts[-1]):
            return cls(Scope.ISOLATED, bare)
        return cls(Scope.SESSION, bare)


def qualified(key: str, workspace: str) -> str:
    return f"{key}:workspace:{sha256(workspace)[:32]}"


def slug(scope_key: str) -> str:
    key = trimmed(scope_key) or "session"
    return f"workspace-{sha256(key)[:32]}" if _QUALIFIER.search(key) else f"{_readable(key)}-{sha256(key)[:8]}"


def is_qualified_slug(name: str) -> bool:
    return _QUALIFIED_SLUG.fullmatch(name) is not None


def slugs_ever(key: str, workspaces: list[str]) -> set[str]:
    """Every directory name that some release has given this unqualified scope key."""
    sha1 = hashlib.sha1(key.encode(errors="surrogatepass"), usedforsecurity=False).hexdigest()
    return {f"{_readable(key)}-{sha1[:8]}", slug(key), *(slug(qualified(key, path)) for path in workspaces)}


def _readable(key: str) -> str:
    return re.sub(r"[^a-z0-9._-]+", "-", key.lower()).strip("-")[:32] or "session"


def container_name(prefix: str, scope_key: str, release: Release) -> str:
    ending = SHARED if scope_key == SHARED else slug(scope_key)
    name = prefix + ending
    if len(name) <= _MAX_NAME or not release.workspace_in_scope_key:
        return name[:_MAX_NAME]
    digest = f"-{sha256(name)[:12]}"
    tail = f"-{ending}{digest}" if _QUALIFIER.search(scope_key) else digest
    return name[: _MAX_NAME - len(tail)] + tail
