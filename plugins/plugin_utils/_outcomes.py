"""What became of each host of a play, from the results that its tasks registered."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..module_utils._openclaw.words import Word


class Outcome(Word):
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    REFUSED = "refused"
    FAILED = "failed"
    UNREACHABLE = "unreachable"
    NOT_ATTEMPTED = "not attempted"


TRY_PING = "Check the host's address, login and Python, until Ansible's ping module works on it."
LOST = (Outcome.REFUSED, Outcome.FAILED, Outcome.UNREACHABLE)


@dataclass(frozen=True)
class HostResult:
    name: str
    result: Mapping[str, Any]

    @property
    def outcome(self) -> Outcome:
        if not self.result:
            return Outcome.NOT_ATTEMPTED
        if self.result.get("outcome"):
            return Outcome(self.result["outcome"])
        if self.result.get("unreachable"):
            return Outcome.UNREACHABLE
        if self.result.get("failed"):
            return Outcome.FAILED
        return Outcome.CHANGED if self.result.get("changed") else Outcome.UNCHANGED

    @property
    def error(self) -> str | None:
        return str(self.result.get("msg") or "The task gave no reason.") if self.outcome in LOST else None

    def listed(self, name: str) -> list[Any]:
        return list(self.result.get(name) or ())


def play_results(variables: Mapping[str, Any], registered: str) -> list[HostResult]:
    """A host of a later batch may still hold an earlier play's result, which does not count."""
    names, batch = list(variables["ansible_play_hosts_all"]), set(variables["ansible_play_batch"])
    reached = max(index for index, name in enumerate(names) if name in batch)
    return [
        HostResult(name, variables["hostvars"][name].get(registered, {}) if index <= reached else {})
        for index, name in enumerate(names)
    ]
