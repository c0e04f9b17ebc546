"""Why a prune removes or keeps a thing. The values are stable: operators filter on them."""

from __future__ import annotations

from typing import NamedTuple

from .._openclaw.words import Word


class Reason(Word):
    # Containers and records that go
    IDLE = "idle"
    AGED = "aged"
    DRIFTED = "drifted"
    NO_CONTAINER = "no-container"
    UNFINISHED = "unfinished"
    # Containers and records that stay
    BUSY = "busy"
    PAUSED = "paused"
    TURNS_UNKNOWN = "turns-unknown"
    RECENTLY_USED = "recently-used"
    NOT_EXPIRED = "not-expired"
    UNMANAGED_BACKEND = "unmanaged-backend"
    UNKNOWN_KIND = "unknown-kind"
    NAME_TAKEN = "name-taken"
    REGISTRY_READ_ONLY = "registry-read-only"
    # Directories that go
    NOTHING_WRITTEN = "nothing-written"
    EXPIRED = "expired"
    TRASH_EXPIRED = "trash-expired"
    OVER_BUDGET = "over-budget"
    # Directories that stay
    MOUNTED = "mounted"
    IN_CONFIG = "in-config"
    MAYBE_SHARED_FILES = "maybe-shared-files"
    UNREADABLE = "unreadable"
    AGENT_HOME = "agent-home"
    HOLDS_WORK = "holds-work"
    TRASH_IS_MOUNTED = "trash-is-mounted"
    IN_TRASH = "in-trash"
    # Images that go
    REPLACED = "replaced"

    FAILED = "failed"


class Verdict(NamedTuple):
    remove: bool
    reason: Reason
