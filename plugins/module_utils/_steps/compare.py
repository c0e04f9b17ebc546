"""Compares a host's config with the inventory, and with the rollout record."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from .._facts.record import Allowances
from .._facts.snapshot import Snapshot
from .._host.disk import read_disk
from .._json5.editor import KeyPath, edited
from .._openclaw.names import agent_id
from .._openclaw.routing import main_layout
from .._openclaw.schema import governing_paths, problems, roster, split_governing_path
from .._openclaw.settings import Difference, changed_keys, put_back
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.words import Mode
from .._policy.backend import names_backend
from .._policy.completion import with_code_mode, with_others_removed, with_profile
from .._policy.edits import edits_for
from .._policy.escape_senders import SHARING_KEYS
from .._policy.exempt import exempt_ids
from .._policy.findings import Finding
from .._policy.hand_edits import hand_edits, loosening_edits, setting_drift
from .._policy.limits import match_swap
from .._policy.looseness import Looseness
from .._policy.profiles import Profile
from .._policy.request import Request
from .defaults import ProfileDefaults
from .installation import Installation
from .share import normalize_share_paths, plan_share

INVENTORY_OPTIONS: dict[str, dict[str, Any]] = {
    "sandbox": {"type": "dict"},
    "agents": {"type": "dict"},
    "session": {"type": "dict"},
    "tools": {"type": "dict"},
    "agent_tools": {"type": "dict"},
    "exclusive": {"type": "bool", "default": False},
    "exempt_agents": {"type": "list", "elements": "str"},
    "share": {"type": "list", "elements": "str"},
    "public_memory": {"type": "list", "elements": "str"},
    "manual_changes": {"type": "str", "choices": ["accept", "revert"], "default": "accept"},
}


@dataclass(frozen=True)
class InventoryOptions:
    """What the inventory says that a host should have."""

    profile: str | None
    sandbox: dict[str, Any] | None
    agents: dict[str, Any] | None
    session: dict[str, Any] | None
    tools: dict[str, Any] | None
    agent_tools: dict[str, Any] | None
    exclusive: bool
    exempt_agents: list[str] | None
    share: list[str] | None
    public_memory: list[str] | None
    manual_changes: str


NO_INVENTORY = InventoryOptions(None, None, None, None, None, None, False, None, None, None, "accept")


class Comparison:
    """One host against one profile with the inventory's settings. Raises if those are wrong.

    A rollout passes `select_backend`, and its request then has the profile's defaults for all unset keys. An audit
    adds no key to the config, so that the removal of one shows as a manual change.
    """

    def __init__(
        self,
        installation: Installation,
        profile: Profile,
        options: InventoryOptions,
        select_backend: Callable[[], str | None] | None = None,
    ) -> None:
        self._installation, self._options, self._is_rollout = installation, options, select_backend is not None
        self._present, self._last = installation.document.value, installation.record.rollout
        self.reverts = options.manual_changes == "revert"
        self.exempt = exempt_ids(options.exempt_agents, roster(self._present) or ["main"])
        given = Request(
            options.sandbox, options.agents or {}, options.session, options.tools, options.agent_tools or {}
        )
        self._given = given.tidied(installation.release)
        self.profile = profile._replace(allowances=self._build_allowances())
        self.reverted: list[Difference] = []
        if self._last and self.reverts and self._is_rollout:
            self.reverted = hand_edits(self._last.settings, self._present, self._present, self._build_named_request())
            self._present = edited(self._present, put_back(self._present, self.reverted))
        # A gateway that does not reload gets the new config by a restart, and then runs the installed release.
        release = installation.release if installation.release.reloads else installation.gateway.installed_release()
        request = with_profile(self._given, profile, self._present, self.exempt)
        self.merging = with_code_mode(request, self._present, release, isolate=profile.mode is not Mode.OFF)
        self.default_backend: str | None = None
        self.scope_defaults: dict[KeyPath, Any] = {}
        self.scope_note: str | None = None
        adds_defaults = profile.mode is not Mode.OFF and (self._is_rollout or options.exclusive)
        if select_backend and adds_defaults and not names_backend(self.merging, self.wanted):
            self.default_backend = select_backend()
            self._add_settings({(*DEFAULT_SANDBOX, "backend"): self.default_backend} if self.default_backend else {})
        if not problems(self.wanted, installation.release):  # The caller reports those.
            self._add_share()
            if adds_defaults:
                self._add_defaults()
            self._add_settings(match_swap(self._present, self.wanted, partial(self._given.names_path, self._present)))

    def _build_allowances(self) -> Allowances:
        """`share` edits the config, and so outlasts its variable as other settings do."""
        share = self._recorded_share if self._options.share is None else normalize_share_paths(self._options.share)
        keys = (
            (block, *key)
            for block in governing_paths(self._present)
            for key in SHARING_KEYS.get(block.rpartition(" ")[2], ())
        )
        public_memory = sorted({agent_id(name) for name in self._options.public_memory or () if name.strip()})
        return Allowances(tuple(public_memory), tuple(filter(self._given.names_key, keys)), share)

    @property
    def _recorded_share(self) -> tuple[str, ...]:
        return self._last.terms.allowances.share if self._last else ()

    def _add_share(self) -> None:
        if self._options.share is not None and self.profile.mode is not Mode.OFF:
            binds = plan_share(self._installation, self.wanted, self.profile.allowances.share, self._recorded_share)
            self._given = self._given.add_settings(self._present, binds)
            self._add_settings(binds)

    def _add_defaults(self) -> None:
        wanted = self.wanted

        def is_unset(path: KeyPath) -> bool:
            is_eligible = self._is_rollout or get(self._present, *path) is not None
            return is_eligible and get(wanted, *path) is None and not self._given.names_path(self._present, path)

        def is_new_limit(path: KeyPath) -> bool:
            """A limit that was removed by hand may have been stricter than the default."""
            recorded = self._last and get(self._last.settings, *split_governing_path(self._present, path))
            return self._options.exclusive or recorded is None

        defaults = ProfileDefaults(self._installation, wanted, is_unset)
        self.scope_defaults, self.scope_note = defaults.select_scopes(self.profile, self.exempt)
        self._add_settings({**defaults.select_image(), **defaults.select_limits(is_new_limit), **self.scope_defaults})

    def _add_settings(self, settings: Mapping[KeyPath, Any]) -> None:
        if settings:
            self.merging = self.merging.add_settings(self._present, settings)
            del self.wanted

    @property
    def request(self) -> Request:
        return self._exclusively(self.merging)

    def _exclusively(self, request: Request) -> Request:
        return with_others_removed(request, self._present, self.chosen_backend) if self._options.exclusive else request

    @cached_property
    def chosen_backend(self) -> str | None:
        """The backend that the config has because a rollout chose it. An older record does not say, so we ask anew."""
        if get(self._present, *DEFAULT_SANDBOX, "backend") != "podman" or "backend" in (self._given.sandbox or {}):
            return None
        last = self._installation.record.rollout
        is_noted = last is not None and last.terms.chosen_backend is not None
        return "podman" if is_noted or not self._installation.engines.has_right_to_docker() else None

    @cached_property
    def wanted(self) -> dict[str, Any]:
        wanted: dict[str, Any] = edited(self._present, edits_for(self._present, self.request))
        return wanted

    def _build_named_request(self) -> Request:
        return replace(self._given, sandbox={**self.profile.sandbox, **(self._given.sandbox or {})})

    @cached_property
    def _named(self) -> Request:
        """The keys that the operator has a word on, which excludes those that a profile only fills in."""
        return self._exclusively(self._build_named_request())

    @cached_property
    def hand_edits(self) -> list[Difference]:
        """Session keys count only where they are reverted."""
        edits = hand_edits(self._last.settings, self._present, self.wanted, self._named) if self._last else []
        return [edit for edit in edits if self.reverts or edit.section != "session"]

    def find_loosened_paths(self, snapshot: Snapshot) -> set[KeyPath]:
        """Return the keys that were loosened by hand although the inventory or the profile gives their values."""
        if not self._last or self.profile.mode is Mode.OFF:
            return set()
        corrected = set(changed_keys(self._present, self.wanted))
        edits = [
            edit
            for edit in hand_edits(self._last.settings, self._present, self._present, Request())
            if edit in corrected
        ]
        loosening = loosening_edits(self._present, edits, partial(self.looseness, snapshot)) if edits else {}
        return {edit.path_in(governing_paths(self._present)) for edit in loosening}

    def setting_drift(self) -> list[Finding]:
        return list(setting_drift(self._present, self.wanted, self._named, self.profile))

    def loosening_edits(self, snapshot: Snapshot) -> dict[Difference, list[str]]:
        """Under personal there is no sandbox to loosen."""
        if not self.hand_edits or self.profile.mode is Mode.OFF:
            return {}
        return loosening_edits(self.wanted, self.hand_edits, partial(self.looseness, snapshot))

    def looseness(self, snapshot: Snapshot, value: dict[str, Any]) -> Looseness:
        return looseness_of(self._installation, snapshot, value, self.profile, self.exempt)


def looseness_of(
    installation: Installation, snapshot: Snapshot, value: dict[str, Any], profile: Profile, exempt: Collection[str]
) -> Looseness:
    """How loose the snapshot's host would be under another config."""
    config = installation.config_of(value)
    disk = read_disk(config, [main_layout(config, agent) for agent in config.agents.values()], [snapshot.home])
    return Looseness.of(replace(snapshot, config=config, disk=disk), profile, exempt)


def edits_left_alone(installation: Installation, after: dict[str, Any], named: Request) -> Sequence[Difference]:
    """The hand edits that a change to `after` neither names nor touches."""
    last = installation.record.rollout
    return hand_edits(last.settings, installation.document.value, after, named) if last else ()
