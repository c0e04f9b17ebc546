"""The rollout record: what earlier rollouts have left on a host, and what they saw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .._openclaw.settings import Difference, Settings
from .._openclaw.words import Word
from .gateway import Evidence
from .proof import Proof

PROFILE_NAMES = ("personal", "team", "production")


@dataclass(frozen=True)
class ConfirmedLoad:
    """We saw that one start of the gateway had loaded one config."""

    gateway_start: int
    config_hash: str
    settings_hash: str  # Of the governing settings alone.
    release: str
    by: Evidence
    time: int


@dataclass(frozen=True)
class Allowances:
    """What the inventory accepts although a profile would not."""

    public_memory: tuple[str, ...] = ()  # Agent ids.
    sharing: tuple[tuple[str, ...], ...] = ()  # The keys that it names, of those that let senders share state.
    share: tuple[str, ...] = ()  # Workspace paths.


@dataclass(frozen=True)
class Terms:
    """What a rollout held the host to. There is no profile once the host's first rollout is undone."""

    profile: str | None = None
    exempt: tuple[str, ...] = ()
    chosen_backend: str | None = None
    allowances: Allowances = field(default_factory=Allowances)


class ChangeState(Word):
    MADE = "made"
    UNDOING = "undoing"
    UNDONE = "undone"


@dataclass(frozen=True)
class Change:
    """What one run changed in the config. The ids of runs sort by time."""

    run: str
    time: int
    keys: tuple[Difference, ...] = field(repr=False)
    earlier_terms: Terms
    state: ChangeState = ChangeState.MADE


@dataclass(frozen=True)
class LastRollout:
    """`settings` are as it left them, less any hand edit that it did not accept. `change` may be an earlier run's."""

    time: int
    terms: Terms
    settings: Settings = field(repr=False)
    change: Change | None = None


@dataclass(frozen=True)
class RolloutRecord:
    load: ConfirmedLoad | None = None
    proof: Proof | None = None
    rollout: LastRollout | None = None
    carried: Mapping[str, Sequence[str]] = field(default_factory=dict)  # The workspace's paths, by sandbox directory.
