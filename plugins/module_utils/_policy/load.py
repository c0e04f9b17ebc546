"""Whether a running gateway has loaded the config on disk. No sign against it is not enough."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any

from .._facts.gateway import ConfigAnswer, Evidence, GatewayProcess, Load, LoadSigns, LoadState, Outcome, ReloadEvent
from .._facts.record import ConfirmedLoad
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.names import sha256
from .._openclaw.schema import governing_settings
from .._openclaw.times import SECOND
from .._openclaw.values import get, leaves
from .._openclaw.variables import Unresolved

MEND_REJECTED = "Mend what it names, and restart the gateway."

_COMMIT = SECOND  # Some releases log a change just before they apply it, and after that only a failure.
_HIDDEN = "__OPENCLAW_REDACTED__"


def config_hash(value: dict[str, Any]) -> str:
    """Comments and layout do not count, and neither does the stamp that OpenClaw gives each of its writes."""
    return sha256(json.dumps({**value, "meta": None}, sort_keys=True))


def settings_hash(value: dict[str, Any]) -> str:
    return sha256(json.dumps(governing_settings(value), sort_keys=True))


def reloads(config: GatewayConfig) -> bool:
    return config.release.reloads and get(config.value, "gateway", "reload", "mode") != "off"


def can_show_reload(config: GatewayConfig, process: GatewayProcess) -> bool:
    """Whether the gateway takes a new config without a restart, and gives a sign that it has."""
    level = process.environment.get("OPENCLAW_LOG_LEVEL") or get(config.value, "logging", "level", default="info")
    return reloads(config) and (config.release.reports_loaded_config or level in ("info", "debug", "trace"))


def wants_answer(load: Load, config: GatewayConfig) -> bool:
    """Whether the gateway's own account could improve on this verdict."""
    settled = load.recorded or load.by is Evidence.START or load.state is LoadState.REJECTED
    return config.release.reports_loaded_config and not settled


def judge_load(
    config: GatewayConfig, process: GatewayProcess, signs: LoadSigns, last: ConfirmedLoad | None, now: int
) -> Load:
    """`last` is the load that the rollout record holds."""
    if last and last.gateway_start != process.started:
        last = None
    latest = signs.events[-1] if signs.events else None
    load = Load(
        LoadState.UNKNOWN,
        signs.changed,
        words=latest.words if latest else "",
        same_settings=last is not None and last.settings_hash == settings_hash(signs.document.value),
    )
    if latest and latest.outcome is Outcome.REJECTED and latest.time >= process.started:
        return replace(load, state=LoadState.REJECTED)
    if last and _still_stands(last, signs):
        return replace(load, state=LoadState.LOADED, by=last.by, recorded=True)
    if not last and _started_on_it(process, signs):
        return replace(load, state=LoadState.LOADED, by=Evidence.START)
    if signs.answer and not signs.answer.applied:
        return replace(load, state=LoadState.NOT_LOADED)
    if signs.answer and _describes_it(signs.answer, config, signs, same_settings=load.same_settings):
        return replace(load, state=LoadState.LOADED, by=Evidence.ANSWER)
    if latest and _shows_it_applied(latest, config, now):
        return replace(load, state=LoadState.LOADED, by=Evidence.LOG)
    return replace(load, state=LoadState.NOT_LOADED) if latest else load


def _still_stands(last: ConfirmedLoad, signs: LoadSigns) -> bool:
    """A later line in the log means that the gateway has had another config in between."""
    undisturbed = all(event.time <= last.time for event in signs.events)
    return undisturbed and last.config_hash == config_hash(signs.document.value)


def _started_on_it(process: GatewayProcess, signs: LoadSigns) -> bool:
    noticed_by_earlier_start = any(event.time < process.started for event in signs.events)
    return signs.changed < process.read_config_after or noticed_by_earlier_start


def _shows_it_applied(latest: ReloadEvent, config: GatewayConfig, now: int) -> bool:
    if latest.outcome is Outcome.DETECTED:
        return reloads(config) and now - latest.time >= _COMMIT
    return latest.outcome is Outcome.APPLIED


def _describes_it(answer: ConfigAnswer, config: GatewayConfig, signs: LoadSigns, *, same_settings: bool) -> bool:
    """The gateway caches its answer until it notices a change, so the answer may be about the file before this one."""
    document = signs.document
    theirs, ours = governing_settings(answer.resolved), governing_settings(config.value)
    if not (_matches(answer.file, document.sources[document.file].value) and _matches(theirs, ours)):
        return False
    all_compared = _HIDDEN not in (value for _path, value in leaves(theirs))
    return all_compared or same_settings or bool(signs.events)


def _matches(theirs: Any, ours: Any) -> bool:
    """Equality, where a value that the gateway hides, or that only it can expand, matches any."""
    if theirs == _HIDDEN or isinstance(ours, Unresolved):
        return True
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs.keys() == ours.keys() and all(_matches(theirs[key], ours[key]) for key in ours)
    if isinstance(theirs, list) and isinstance(ours, list):
        return len(theirs) == len(ours) and all(map(_matches, theirs, ours))
    return bool(theirs == ours)
