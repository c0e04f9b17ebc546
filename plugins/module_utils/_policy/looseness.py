"""Whether one config is looser than another. Hand edits, exclusive settings and undo are all judged by this."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from .._errors import SandboxError, listed
from .._facts.snapshot import Snapshot
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.tool_policy import find_host_tools
from .._openclaw.words import Access, Mode, Scope
from .advice import advice_on
from .escapes import escapes
from .profiles import Profile

_SAFEGUARDS = ("cpus", "ulimits", "seccompProfile", "apparmorProfile")
_NO_WEAKNESS = ("mcp-hidden", "limit-not-enforced", "host-tools")  # Host tools count one by one, in `_exposure`.


@dataclass(frozen=True)
class Looseness:
    """Each weakness of a config, in words, by its agent and its kind. An agent of None stands for any."""

    weaknesses: Mapping[tuple[str | None, str], str]
    unsandboxed: Collection[str]

    @classmethod
    def of(cls, snapshot: Snapshot, profile: Profile, exempt: Collection[str]) -> Looseness:
        agents = snapshot.config.agents.values()
        findings = (each for each in escapes(snapshot, profile, exempt) if each.id not in _NO_WEAKNESS)
        found = {(each.agent, f"{each.id} {each.message}"): each.message for each in findings}
        for agent in agents:
            found.update(((agent.id, kind), words) for kind, words in _weaknesses(snapshot, agent))
        return cls(
            {(agent, kind): words for (agent, kind), words in found.items() if agent not in exempt},
            {agent.id for agent in agents if agent.mode is Mode.OFF},
        )

    def beyond(self, earlier: Looseness) -> dict[str | None, list[str]]:
        """The weaknesses that are new, by agent. An agent that had no sandbox can only gain."""
        new: dict[str | None, list[str]] = {}
        for (agent, kind), words in self.weaknesses.items():
            if (agent, kind) not in earlier.weaknesses and agent not in earlier.unsandboxed:
                new.setdefault(agent, []).append(words)
        return new

    def check_not_beyond(self, earlier: Looseness, step: str) -> None:
        new = list(dict.fromkeys(words for found in self.beyond(earlier).values() for words in found))
        if new:
            raise SandboxError(
                f"{step} would loosen the host, so nothing was changed:{listed(new)}\n"
                "If that is meant, set openclaw_sandbox_allow_downgrade."
            )


def _weaknesses(snapshot: Snapshot, agent: Agent) -> Iterator[tuple[str, str]]:
    for words in _exposure(snapshot.config, agent):
        yield words, words
    for finding in advice_on(snapshot, agent):
        if finding.id not in _NO_WEAKNESS:
            # The wording follows the block that sets the key, which makes nothing looser.
            yield f"{finding.id} {finding.path[-1]}", finding.message


def _exposure(config: GatewayConfig, agent: Agent) -> Iterator[str]:
    """What the audit has no finding for, since a profile may allow it."""
    name = f"Agent {agent.id}"
    if agent.mode is not Mode.ALL:
        yield f"{name}'s main session runs on the host."
    if agent.mode is Mode.OFF:
        yield f"{name}'s other sessions run on the host."
        return
    if agent.access is not Access.NONE:
        yield f"{name}'s sandbox can read the workspace."
    if agent.access is Access.RW:
        yield f"{name}'s sandbox can write to the workspace."
    if agent.scope is not Scope.SESSION:
        yield f"{name}'s sessions share one sandbox."
    if agent.scope is Scope.SHARED:
        yield f"{name} shares its sandbox with other agents."
    yield from (f"{name}'s sandbox has no {key}." for key in _SAFEGUARDS if not agent.docker.get(key))
    yield from (f"{name}'s sandbox may use the tool {tool}." for tool in find_host_tools(config, agent))
    if agent.settings["browser"].get("allowHostControl"):
        yield f"{name}'s sandbox may use the host's browser."
