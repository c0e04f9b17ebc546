"""Reads what a gateway logged about a change to its config."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ..._errors import SandboxError
from ..._facts.gateway import GatewayProcess, Outcome, ReloadEvent
from ..._openclaw.gateway_config import GatewayConfig
from ..._openclaw.paths import absolute
from ..._openclaw.secrets import masked
from ..._openclaw.times import MINUTE, SECOND
from ..._openclaw.values import get
from .. import files
from ..clock import from_iso
from ..stores import config_files

_SUBSYSTEM = '{"subsystem":"gateway/reload"}'
_REACTION = 5 * MINUTE  # A line that comes later than this is not about the change.
_NEIGHBOURS_REACTION = MINUTE
_DATED = "-????-??-??*.log"

# The first that a line contains decides.
_OUTCOMES = (
    ("config reload skipped (invalid config)", Outcome.REJECTED),
    ("config reload failed", Outcome.REJECTED),
    ("config restart failed", Outcome.REJECTED),
    ("config reload skipped by writer intent", Outcome.DEFERRED),
    ("config reload disabled", Outcome.DEFERRED),
    ("requires gateway restart", Outcome.DEFERRED),
    ("config hot reload applied", Outcome.APPLIED),
    ("config change applied", Outcome.APPLIED),
    ("config change detected", Outcome.DETECTED),
)


def reload_events(process: GatewayProcess, config: GatewayConfig, changed: int) -> tuple[ReloadEvent, ...]:
    """Lines name no process, and a user's gateways may share a log. Those that may be a neighbour's are left out."""
    since, until = changed - _NEIGHBOURS_REACTION, changed + _REACTION
    events = sorted(
        (event for log in _log_files(process, config, since) for event in _events_in(log, config.secrets)),
        key=lambda event: event.time,
    )
    for theirs in _neighbours_changes(process, config):
        if theirs >= changed:
            until = min(until, theirs)
        elif theirs > since and not any(theirs <= event.time < changed for event in events):
            return ()  # That gateway's line is still to come.
    return tuple(event for event in events if changed <= event.time < until)


def _log_files(process: GatewayProcess, config: GatewayConfig, since: int) -> list[str]:
    """Every file of the gateway's log that was written to since then: it may have moved on to a new one."""
    # A service may have a /tmp of its own, which shows only through its process.
    root = f"/proc/{process.pid}/root" if os.access(f"/proc/{process.pid}/root", os.R_OK) else ""
    named = get(config.value, "logging", "file")
    if named:
        stem = os.path.splitext(root + absolute(str(named), config.paths.home))[0]
        undated = re.sub(r"-(\d{4}-\d\d-\d\d|YYYY-MM-DD)$", "", stem)
        patterns = [glob.escape(stem), f"{glob.escape(stem)}.*", glob.escape(undated) + _DATED]
        found = [log for pattern in patterns for log in glob.glob(pattern)]
    else:
        folders = (f"{root}/tmp/openclaw", f"{root}{process.environment.get('TMPDIR', '/tmp')}/openclaw-{os.geteuid()}")
        profile = {**config.paths.env, **process.environment}.get("OPENCLAW_PROFILE", "default")
        # Newer releases put the profile's name into the log's.
        found = _dated_logs(folders, f"openclaw-{profile}") or _dated_logs(folders, "openclaw")
    return [log for log in dict.fromkeys(found) if _is_ours_since(log, since)]


def _dated_logs(folders: Sequence[str], prefix: str) -> list[str]:
    return [log for folder in folders for log in glob.glob(glob.escape(f"{folder}/{prefix}") + _DATED)]


def _is_ours_since(log: str, since: int) -> bool:
    with contextlib.suppress(OSError):
        status = os.stat(log)
        return stat.S_ISREG(status.st_mode) and status.st_uid == os.geteuid() and status.st_ctime * SECOND >= since
    return False


def _events_in(log: str, secrets: Collection[str]) -> Iterator[ReloadEvent]:
    lines = []
    with files.wrap_os_errors(f"read {log}"), contextlib.suppress(FileNotFoundError), open(log, "rb") as file:
        lines = [line for line in file if b"gateway/reload" in line]
    for line in lines:
        with contextlib.suppress(ValueError, KeyError, TypeError):  # The last line may be partial.
            entry = json.loads(line)
            words = str(entry["1"])
            outcome = next((outcome for phrase, outcome in _OUTCOMES if phrase in words), None)
            if outcome and entry["0"] == _SUBSYSTEM:
                yield ReloadEvent(from_iso(entry["time"]), outcome, masked(words, secrets))


def _neighbours_changes(process: GatewayProcess, config: GatewayConfig) -> Iterator[int]:
    """When the config of each other gateway that writes to this log last changed."""
    for path in process.neighbours:
        try:
            theirs = config_files.load(replace(config.paths, own_config=path))
            if get(theirs.value, "logging", "file") == get(config.value, "logging", "file"):
                yield files.last_change(theirs.sources)
        except SandboxError:  # It may have logged that its config is broken.
            if os.path.exists(path):
                yield files.last_change([path])
