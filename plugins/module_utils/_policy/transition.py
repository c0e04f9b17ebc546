"""What a rollout may take away from a config."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._errors import SandboxError
from .._json5.editor import REMOVE, KeyPath
from .._openclaw.names import agent_id
from .._openclaw.schema import roster
from .._openclaw.values import get, items
from .._openclaw.words import MODES, is_weaker
from .findings import Finding, Severity, with_severity
from .profiles import Profile
from .request import Request


def check_downgrade(mode: Any, profile: Profile) -> None:
    if mode in MODES and is_weaker(profile.mode, mode, MODES):
        raise SandboxError(
            f"agents.defaults.sandbox.mode is {mode}, and the {profile.name} profile would weaken it. "
            "Nothing was changed. If that is meant, set openclaw_sandbox_allow_downgrade."
        )


def escape_removals(config: dict[str, Any], findings: Sequence[Finding], request: Request) -> dict[KeyPath, Any]:
    """The edits that take out the escapes among the agents' own sandbox keys, but for those that are asked for."""
    paths = {
        each.path for each in with_severity(findings, Severity.ESCAPE) if each.agent and each.path[3:4] == ("sandbox",)
    }
    edits = {path: REMOVE for path in sorted(paths, key=str) if isinstance(path[-1], str)}
    for binds in {path[:-1] for path in paths if isinstance(path[-1], int)}:
        edits[binds] = [bind for index, bind in items(get(config, *binds)) if (*binds, index) not in paths] or REMOVE
    entries = roster(config)
    asked = {entries[agent_id(name)]: block for name, block in request.agents.items()}
    return {path: value for path, value in edits.items() if get(asked.get(path[:3]), *path[4:]) is None}
