"""The agents that may differ from the profile."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from .._errors import SandboxError
from .._openclaw.names import agent_id


def exempt_ids(names: Iterable[str] | None, on_host: Collection[str]) -> frozenset[str]:
    """One list may serve many hosts, so an agent that this host lacks is an error only if it looks mistyped."""
    exempt = frozenset(agent_id(name) for name in names or () if name.strip())
    absent = exempt.difference(on_host)
    if not absent:
        return exempt
    for meant in on_host:
        mistyped = absent.intersection(_slips_of(meant))
        if mistyped and meant not in exempt:
            raise SandboxError(
                f"The exempt agent {min(mistyped)!r} is not on this host, and nothing was changed. Did you mean "
                f"{meant!r}? Correct openclaw_sandbox_exempt_agents."
            )
    return exempt


def _slips_of(name: str) -> Iterator[str]:
    """The name with one letter dropped or doubled, or two swapped. Another number makes another agent."""
    for index, letter in enumerate(name):
        before, after = name[:index], name[index + 1 :]
        if not letter.isdigit():
            yield before + after
            yield before + letter * 2 + after
        if after and not (letter + after[0]).isdigit():
            yield before + after[0] + letter + after[1:]
