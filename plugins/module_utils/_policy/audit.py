"""The one verdict: holds a snapshot against a profile."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace

from .._facts.gateway import LoadState
from .._facts.snapshot import Snapshot
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.routing import exec_host_path, main_layout
from .._openclaw.spec import refusals
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.words import Mode
from .advice import advice
from .contained import container_faults
from .escapes import escapes
from .findings import ROLL_OUT, Finding, agent_finding, from_error
from .inventory import setting_for
from .load import MEND_REJECTED
from .profiles import Profile
from .proof_plan import ProofStatus, proof_status


def audit_findings(snapshot: Snapshot, profile: Profile, exempt: Collection[str]) -> list[Finding]:
    found = list(escapes(snapshot, profile, exempt))
    escalated = {replace(finding, severity_override=None) for finding in found}
    return [
        *found,
        *_unset_profile(snapshot.config, profile),
        *_refused_settings(snapshot),
        *_exec_nowhere(snapshot.config, profile),
        *container_faults(snapshot, snapshot.config.container_agents),
        *_missing_prerequisites(snapshot),
        *_sandbox_faults(snapshot),
        *_taken_names(snapshot),
        *_check_container_kinds(snapshot),
        *_legacy_state(snapshot),
        *_gateway_faults(snapshot),
        *_load_faults(snapshot),
        *_proof_advice(snapshot),
        *(finding for finding in advice(snapshot) if finding not in escalated),
    ]


def _unset_profile(config: GatewayConfig, profile: Profile) -> Iterator[Finding]:
    for key, value in profile.sandbox.items():
        if config.defaults[key] != value:
            message = f"The default {key} is {config.defaults[key]}, and the profile needs {value}."
            values = {"wanted": value, "actual": config.defaults[key]}
            yield Finding(
                "profile-not-set", message, f"Run {profile.name}.yml.", (*DEFAULT_SANDBOX, key), values=values
            )


def _refused_settings(snapshot: Snapshot) -> Iterator[Finding]:
    config = snapshot.config
    for agent in config.container_agents:
        for path, message, fix in refusals(config, main_layout(config, agent), snapshot.disk):
            yield agent_finding("refused-at-creation", agent.id, path, message, fix)


def _exec_nowhere(config: GatewayConfig, profile: Profile) -> Iterator[Finding]:
    for agent in config.agents.values():
        path = exec_host_path(config, agent)
        if agent.mode is not Mode.ALL and get(config.value, *path) == "sandbox":
            # Beside sandboxed sessions, the operator may well want no commands on the host.
            name = "exec-nowhere" if profile.mode is agent.mode is Mode.OFF else "no-host-exec"
            message = "Commands may run only in a sandbox, so those of a session without one fail."
            yield agent_finding(name, agent.id, path, message, "Remove the key.", setting_for(agent, path, None))


def _proof_advice(snapshot: Snapshot) -> Iterator[Finding]:
    status = proof_status(snapshot)
    if status is ProofStatus.NONE:
        yield Finding("not-proved", "No rollout has proved these settings on this host.", ROLL_OUT)
    elif status is ProofStatus.STALE:
        yield Finding("not-proved", "The settings, release, image or engine have changed since the proof.", ROLL_OUT)


def _missing_prerequisites(snapshot: Snapshot) -> Iterator[Finding]:
    """An engine that no agent needs may be missing: whatever it still holds serves no session."""
    config = snapshot.config
    for agent in config.container_agents:
        engine = snapshot.engines[agent.backend]
        if engine.problem:
            yield from_error("engine-unavailable", engine.problem)
            continue
        if engine.gateway_lacks_group:
            message = (
                f"The gateway, or its service manager, was started before its user joined the group of {engine.socket}."
            )
            yield Finding("stale-groups", message, "Roll out with openclaw_sandbox_join_docker_group, to restart it.")
        for section, image in agent.images.items():
            if snapshot.images[agent.backend, image] is None:
                path = config.origin(agent, "sandbox", section, "image")
                fix = "Run the host role or sandbox_image."
                yield agent_finding("image-missing", agent.id, path, f"{agent.backend} has no image {image}.", fix)


def _sandbox_faults(snapshot: Snapshot) -> Iterator[Finding]:
    for sandbox in snapshot.sandboxes:
        if sandbox.drift:
            settings = ", ".join(drift.setting for drift in sandbox.drift)
            message = f"{sandbox.name} differs from the config in {settings}."
            yield Finding("container-drift", message, ROLL_OUT, agent=sandbox.agent.id)
        if sandbox.paused and (sandbox.drift or not sandbox.outdated):
            message = f"{sandbox.name} is paused, so the turns that come to it fail."
            fix = f"Find out why, and then run `{sandbox.backend} unpause {sandbox.name}`, or remove the container."
            yield Finding("container-paused", message, fix, agent=sandbox.agent.id)


def _check_container_kinds(snapshot: Snapshot) -> Iterator[Finding]:
    for name in snapshot.unknown_kinds:
        message = f"The container {name} is of a kind that this collection does not know."
        yield Finding("unreadable", message, "Upgrade this collection, or run again once that container is gone.")


def _legacy_state(snapshot: Snapshot) -> Iterator[Finding]:
    for path in snapshot.legacy_state:
        message = f"An older release has left {path}, so OpenClaw refuses the turns of that sandbox."
        command = shlex.join(["mv", "--no-target-directory", path, f"{path}.old"])
        yield Finding("legacy-state", message, f"Run this as the gateway's user:\n{command}")


def _taken_names(snapshot: Snapshot) -> Iterator[Finding]:
    config = snapshot.config
    expected = {main_layout(config, agent).name: agent for agent in config.container_agents}
    for sandbox in snapshot.sandboxes:
        if sandbox.layout and sandbox.agent.uses_containers:
            expected[sandbox.name] = sandbox.agent
    for name in sorted(expected.keys() & snapshot.foreign_names - set(snapshot.unknown_kinds)):
        path = config.origin(expected[name], "sandbox", "docker", "containerPrefix")
        message = f"The container {name} is not this gateway's, and OpenClaw would use or destroy it."
        yield agent_finding("name-taken", expected[name].id, path, message, "Give each gateway a prefix of its own.")


def _gateway_faults(snapshot: Snapshot) -> Iterator[Finding]:
    gateway = snapshot.gateway
    if get(snapshot.config.value, "gateway", "mode") == "remote":
        message = "The gateway runs elsewhere, and this file does not govern it."
        yield Finding("gateway-unknown", message, "Put the gateway's own host in the inventory.", ("gateway", "mode"))
    elif gateway.problem:
        yield Finding("gateway-unknown", "Whether the gateway runs is unknown.", gateway.problem)
    elif gateway.process and not gateway.release:
        message = "OpenClaw was installed anew after the gateway started, and the gateway does not say what it runs."
        yield Finding("load-unknown", message, f"{ROLL_OUT} It restarts the gateway.")


def _load_faults(snapshot: Snapshot) -> Iterator[Finding]:
    marker, load = snapshot.marker, snapshot.load
    if marker and marker.earlier_turns:
        message = "A rollout has not yet seen the end of the turns that began under the earlier config."
        yield Finding("config-not-loaded", message, ROLL_OUT)
    elif marker:
        yield Finding("config-not-loaded", "A rollout has not yet seen the gateway load the config.", ROLL_OUT)
    elif load and load.state is LoadState.REJECTED:
        yield Finding("config-not-loaded", f"The gateway has turned the config down: {load.words}", MEND_REJECTED)
    elif load and load.state is LoadState.NOT_LOADED:
        yield Finding("config-not-loaded", "The gateway has not loaded the config as it now stands.", ROLL_OUT)
    elif load and load.state is LoadState.UNKNOWN:
        message = "The config has changed since the gateway started, and nothing shows that the gateway has loaded it."
        yield Finding("load-unknown", message, f"{ROLL_OUT} It restarts the gateway if it must.")
