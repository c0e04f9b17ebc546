"""The config that a rollout, or its undoing, gives a host."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from .._errors import SandboxError
from .._facts.record import ChangeState, Terms
from .._facts.snapshot import Snapshot
from .._host import files
from .._host.stores.marker import read_marker
from .._host.stores.registry.formats import open_registry, stale_files
from .._json5.editor import edited
from .._openclaw.includes import ConfigDocument
from .._openclaw.settings import Settings, put_back
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.variables import expand
from .._policy.backend import DockerStanding, chooses_podman
from .._policy.edits import edits_for
from .._policy.escapes import escapes
from .._policy.groups import RestartTerms
from .._policy.hand_edits import hand_edit_findings, settings_without
from .._policy.profiles import PROFILES, Profile, profile_with
from .._policy.recipe import ImageRequest, ImageSource
from .._policy.request import Request
from .._policy.rollout_plan import Intent
from .._policy.transition import check_downgrade, escape_removals
from .._policy.undo import undo_edits
from .compare import INVENTORY_OPTIONS, Comparison, InventoryOptions, edits_left_alone, looseness_of
from .defaults import check_no_work_is_left
from .installation import Installation
from .read import SandboxReader
from .write import ConfigChange

RECIPE_OPTIONS: dict[str, dict[str, Any]] = {
    "source": {"type": "str", "choices": [source.value for source in ImageSource]},
    "base": {"type": "str"},
    "packages": {"type": "list", "elements": "str"},
    "path": {"type": "str"},
    "force": {"type": "bool", "default": False},
}
PROFILE_OPTIONS: dict[str, dict[str, Any]] = {
    **INVENTORY_OPTIONS,
    "profile": {"type": "str", "choices": list(PROFILES)},
    "undo": {"type": "str"},
    "escapes": {"type": "str", "choices": ["refuse", "keep", "remove"], "default": "refuse"},
    "allow_downgrade": {"type": "bool", "default": False},
    "join_docker_group": {"type": "bool", "default": False},
    "force": {"type": "bool", "default": False},
    "restart_command": {"type": "str"},
    "images": {
        "type": "list",
        "elements": "dict",
        "options": {"name": {"type": "str", "required": True}, **RECIPE_OPTIONS},
    },
}


@dataclass(frozen=True)
class ProfileOptions(InventoryOptions):
    undo: str | None
    escapes: str
    allow_downgrade: bool
    join_docker_group: bool
    force: bool
    restart_command: str | None
    images: list[dict[str, Any]] | None

    @property
    def image_requests(self) -> list[ImageRequest]:
        return [ImageRequest(**options) for options in self.images or ()]


@dataclass(frozen=True)
class Proposal:
    """A change to the config, with the terms and the settings that the record is to hold afterwards."""

    change: ConfigChange
    intent: Intent
    terms: Terms
    settings: Settings = field(repr=False)


def propose(installation: Installation, options: ProfileOptions) -> Proposal:
    """Raises if the settings are wrong, or would weaken the host."""
    if options.undo:
        return _propose_undo(installation, options)
    if not options.profile:
        raise SandboxError("No profile is named. Set openclaw_sandbox_profile, or run the playbook of a profile.")
    before, profile = installation.document, PROFILES[options.profile]
    comparison = Comparison(installation, profile, options, partial(_default_backend, installation, options))
    profile, request, backend = comparison.profile, comparison.request, comparison.default_backend
    if not options.allow_downgrade:
        check_downgrade(expand(get(before.value, *DEFAULT_SANDBOX, "mode"), installation.variables), profile)
    reverted = before.edit(put_back(before.value, comparison.reverted))
    change = _checked(installation, reverted.edit(edits_for(reverted.value, request)))
    if comparison.scope_defaults and change.texts:
        check_no_work_is_left(installation, change.after.value, comparison.scope_defaults)
    if options.exclusive and change.texts and not options.allow_downgrade:
        _check_removals(installation, comparison, change)
    edits = comparison.hand_edits
    loosening = comparison.loosening_edits(_snapshot(installation, change)) if edits else {}
    if options.escapes == "remove":
        change = _checked(installation, change.after.edit(put_back(change.after.value, loosening)))
        edits, loosening = [each for each in edits if each not in loosening], {}
        findings = list(escapes(_snapshot(installation, change), profile, comparison.exempt))
        change = _checked(installation, change.after.edit(escape_removals(change.after.value, findings, request)))
    intent = replace(
        _intent(installation, change, profile, comparison.exempt, options),
        chosen_backend=backend,
        hand_edits=tuple(hand_edit_findings(change.after.value, edits, loosening)),
        reverted=tuple(hand_edit_findings(before.value, comparison.reverted, {}, reverts=True)),
        scope_note=comparison.scope_note if change.texts else None,
    )
    terms = Terms(
        profile.name, tuple(sorted(comparison.exempt)), backend or comparison.chosen_backend, profile.allowances
    )
    return Proposal(change, intent, terms, settings_without(change.after.value, loosening))


def _propose_undo(installation: Installation, options: ProfileOptions) -> Proposal:
    before, last = installation.document, installation.record.rollout
    if not (last and last.change):
        raise SandboxError("No rollout has changed this host's config, so there is nothing to undo. Leave it out.")
    interrupted = last.change.state is ChangeState.UNDOING or read_marker(installation.paths) is not None
    change = _checked(installation, before.edit(undo_edits(last.change, before.value, interrupted=interrupted)))
    snapshot = _snapshot(installation, change)
    profile = profile_with(snapshot.config.defaults["mode"])
    if not options.allow_downgrade:
        held_to = PROFILES.get(last.terms.profile or "", profile)
        now, then = (
            looseness_of(installation, snapshot, document.value, held_to, last.terms.exempt)
            for document in (before, change.after)
        )
        then.check_not_beyond(now, f"Undoing the run {last.change.run}")
    # What was there before need not have met any profile, so it is held to its own mode alone.
    terms, own_mode = last.change.earlier_terms, profile._replace(sandbox={"mode": profile.mode.value})
    own_mode = own_mode._replace(allowances=terms.allowances)
    intent = replace(_intent(installation, change, own_mode, frozenset(terms.exempt), options), keep_escapes=True)
    left_alone = edits_left_alone(installation, change.after.value, Request())
    return Proposal(change, intent, terms, settings_without(change.after.value, left_alone))


def _checked(installation: Installation, after: ConfigDocument) -> ConfigChange:
    change = ConfigChange(installation.document, after)
    change.check(installation)
    return change


def _snapshot(installation: Installation, change: ConfigChange) -> Snapshot:
    return SandboxReader(installation, change.after).snapshot()


def _check_removals(installation: Installation, comparison: Comparison, change: ConfigChange) -> None:
    present, snapshot = change.before.value, _snapshot(installation, change)
    merged = comparison.looseness(snapshot, edited(present, edits_for(present, comparison.merging)))
    step = "Removing the keys that the inventory does not name"
    comparison.looseness(snapshot, change.after.value).check_not_beyond(merged, step)


def _intent(
    installation: Installation, change: ConfigChange, profile: Profile, exempt: frozenset[str], options: ProfileOptions
) -> Intent:
    previous = None
    if change.texts:
        with contextlib.suppress(SandboxError):  # The change may repair a config that is invalid.
            previous = installation.config()
    restarts = RestartTerms(options.join_docker_group, options.force, bool(options.restart_command))
    return Intent(profile, exempt, options.escapes == "keep", bool(change.texts), previous, restarts)


def _default_backend(installation: Installation, options: ProfileOptions) -> str | None:
    """None leaves OpenClaw's own default."""
    has_right = installation.engines.has_right_to_docker()
    standing = DockerStanding(
        has_right=has_right,
        joining=options.join_docker_group,
        has_sandboxed=not has_right and _has_sandboxed(installation),
        gateway_in_container=installation.gateway.container() is not None,
    )
    releases = (installation.release, installation.gateway.installed_release())
    return "podman" if chooses_podman(standing, releases, installation.gateway_state.process) else None


def _has_sandboxed(installation: Installation) -> bool:
    paths, release = installation.paths, installation.release
    roots: Sequence[str] = (paths.sandboxes, paths.skills_workspaces)
    with contextlib.suppress(SandboxError):  # The change may repair a config that is invalid.
        roots = installation.config().all_roots
    return bool(
        open_registry(paths, release).records() or stale_files(paths, release) or any(map(files.children, roots))
    )
