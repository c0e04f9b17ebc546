"""Whether a rollout may restart a gateway to give it the engine's group."""

from __future__ import annotations

from dataclasses import dataclass

from .._errors import SandboxError, listed
from .._facts.snapshot import Snapshot


@dataclass(frozen=True)
class RestartTerms:
    """What the operator has allowed and provided."""

    join_group: bool = False
    force: bool = False
    has_command: bool = False


def renews_groups(snapshot: Snapshot, terms: RestartTerms) -> bool:
    engines = (snapshot.engines[agent.backend] for agent in snapshot.config.container_agents)
    return terms.join_group and any(engine.gateway_lacks_group for engine in engines)


def check_renewal(snapshot: Snapshot, terms: RestartTerms) -> None:
    bystanders = snapshot.bystanders
    if not renews_groups(snapshot, terms):
        return
    if not (snapshot.gateway.service or terms.has_command):
        raise SandboxError(
            "The gateway gets the docker group only through a restart, and no systemd unit runs it. Nothing was "
            "changed. Set openclaw_sandbox_restart_command to a command that starts it anew, or stop it first."
        )
    harmed = [f"{unit} runs another gateway." for unit in bystanders.gateways]
    harmed += [f"{unit} runs a container." for unit in bystanders.containers]
    if harmed and not terms.force:
        raise SandboxError(
            "The gateway gets the docker group only through a restart of its user's whole service manager, which "
            f"would stop more, so nothing was changed:{listed(harmed)}\nStop those, or set openclaw_sandbox_force."
        )
