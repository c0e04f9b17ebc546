"""Sandboxes, directories and findings as results show them."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from .._facts.containers import SetAside
from .._facts.snapshot import Sandbox, Snapshot
from .._host.clock import iso
from .._openclaw.names import ScopeKey
from .._openclaw.routing import SandboxLayout
from .._openclaw.secrets import redacted
from .._openclaw.times import END_OF_TIME
from .._openclaw.words import Access, Scope
from .._policy.expiry import ContainerRules, deadlines
from .._policy.findings import Finding, compliance, ordered
from .._policy.limits import get_effective_limits
from .._policy.proof_plan import proof_status


def directory_of(layout: SandboxLayout | None) -> str | None:
    """A sandbox that works in the agent's workspace has no directory of its own."""
    return layout.directory if layout and layout.agent.access is not Access.RW else None


def describe_agents(snapshot: Snapshot) -> list[dict[str, Any]]:
    containers = Counter(sandbox.agent.id for sandbox in snapshot.sandboxes if sandbox.container)
    drifted = Counter(sandbox.agent.id for sandbox in snapshot.sandboxes if sandbox.drift)
    return [
        {
            "id": agent.id,
            "mode": agent.mode,
            "scope": agent.scope,
            "workspace_access": agent.access,
            "backend": agent.backend,
            "workspace": agent.workspace,
            "audience": snapshot.senders[agent.id].audience,
            "limits": get_effective_limits(snapshot, agent),
            "settings": redacted(agent.settings),
            "containers": None if agent.backend in snapshot.unread_engines else containers[agent.id],
            "drifted": None if agent.backend in snapshot.unread_engines else drifted[agent.id],
        }
        for agent in snapshot.config.agents.values()
    ]


def describe_sandbox(snapshot: Snapshot, sandbox: Sandbox) -> dict[str, Any]:
    key, container = sandbox.parsed_key, sandbox.container
    expires = min(deadlines(snapshot.config, sandbox, ContainerRules()).values(), default=None)
    serves = {
        Scope.AGENT: f"every sandboxed session of agent {sandbox.agent.id}",
        Scope.SESSION: f"session {key.bare}",
        Scope.ISOLATED: f"an isolated session of agent {sandbox.agent.id}",
        Scope.SHARED: "every session under shared scope",
    }
    return {
        "name": sandbox.name,
        "id": container and container.id,
        "kind": sandbox.kind,
        "backend": sandbox.backend,
        "scope": key.scope,
        "scope_key": sandbox.scope_key,
        "agent": None if key.scope is Scope.SHARED else sandbox.agent.id,
        "session": key.bare if key.scope is Scope.SESSION else None,
        "serves": serves[key.scope],
        "state": _state(sandbox),
        "running": sandbox.running if sandbox.managed else None,
        "busy": bool(sandbox.commands) if sandbox.managed else None,
        "commands": list(sandbox.commands),
        "registered": sandbox.record is not None,
        "created": iso(sandbox.created),
        "last_used": iso(sandbox.last_used),
        "age_seconds": (snapshot.now - sandbox.created) // 1000,
        "idle_seconds": (snapshot.now - sandbox.last_used) // 1000,
        "expires": iso(expires) if expires and expires < END_OF_TIME else None,
        "directory": _directory(sandbox),
        "drift": [drift._asdict() for drift in sandbox.drift],
        "leftover": _leftover(sandbox),
    }


def _state(sandbox: Sandbox) -> str:
    if not sandbox.managed:
        return "unmanaged"
    return sandbox.container.state if sandbox.container else "missing"


def _leftover(sandbox: Sandbox) -> str | None:
    if sandbox.managed and not sandbox.container:
        return "no-container"
    return sandbox.outdated or (None if sandbox.record else "no-record")


def _directory(sandbox: Sandbox) -> str | None:
    if not (sandbox.container and sandbox.container.setup):
        return directory_of(sandbox.layout)
    workdir = sandbox.container.setup.workdir.rstrip("/")
    source = next((bind.source for bind in sandbox.container.binds if bind.target == workdir), None)
    return None if source == sandbox.agent.workspace else source


def diff_of_lists(before: Iterable[str], after: Iterable[str], header: str) -> dict[str, str]:
    texts = ["".join(f"{line}\n" for line in side) for side in (before, after)]
    return {"before_header": header, "after_header": header, "before": texts[0], "after": texts[1]}


def describe_verdict(findings: Sequence[Finding]) -> dict[str, Any]:
    return {"compliant": compliance(findings), "findings": [finding.result() for finding in ordered(findings)]}


def describe_proof(snapshot: Snapshot) -> dict[str, Any]:
    proof = snapshot.proof
    return {
        "status": proof_status(snapshot),
        "time": iso(proof.time) if proof else None,
        "by": proof.by if proof else None,
        "probes": [asdict(probe) for probe in proof.probes] if proof else [],
        "unverified": proof.unverified if proof else [],
    }


def recovery_commands(aside: SetAside) -> list[str]:
    """Unlike `docker cp`, these do not make the engine create a missing sandbox directory as root."""
    container = aside.container
    lines = [shlex.join([container.backend, "export", f"--output={aside.former_name}.tar", aside.name])]
    for number, volume in enumerate(container.volumes, 1):
        flags = ["--rm", "--network=none", "--user=0", f"--volume={volume.name}:/files:ro", "--entrypoint=tar"]
        command = [container.backend, "run", *flags, container.image_id, "-cC", "/files", "."]
        lines.append(f"{shlex.join(command)} > {shlex.quote(f'{aside.former_name}-volume-{number}.tar')}")
    return lines


def set_aside_note(aside: SetAside) -> str:
    commands = "\n".join(recovery_commands(aside))
    return (
        f"{aside.former_name} holds files of its own, so it is set aside as {aside.name}. To get them out:\n{commands}"
    )


def describe_set_aside(aside: SetAside) -> dict[str, Any]:
    return {
        "name": aside.name,
        "former_name": aside.former_name,
        "backend": aside.container.backend,
        "key": ScopeKey.of(aside.container.scope_key).bare,
        "trashed": aside.trashed,
        "since": iso(aside.time),
        "recover": recovery_commands(aside),
    }
