"""What a proof tries, in a copy of the config that leads only into a scratch folder."""

from __future__ import annotations

import json
import shlex
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from .._facts.proof import ProofBasis, ProofCase, ProofPlan
from .._facts.snapshot import Snapshot
from .._json5.editor import REMOVE, KeyPath, edited
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.mounts import AGENT_MOUNT, skill_sources
from .._openclaw.names import sha256
from .._openclaw.paths import Paths, absolute, inside
from .._openclaw.releases import Release
from .._openclaw.routing import layout_of, main_key, main_layout, outside_exec
from .._openclaw.schema import governing_settings, sandbox_paths
from .._openclaw.security import Bind, blocked_paths
from .._openclaw.values import DEFAULT_SANDBOX, get, leaves
from .._openclaw.words import Word

_HOST_MARKER = "on-the-host"
_WORKSPACE_MARKER = ".in-the-workspace"
_CHANNEL_SESSION = "discord:channel:proof"


class Sign(Word):
    """What a probe prints."""

    RAN = "probe:ran"
    ON_HOST = "probe:on-host"
    SEES_WORKSPACE = "probe:sees-workspace"
    WROTE = "probe:wrote"
    HAS_PYTHON = "probe:has-python"


class ProofStatus(Word):
    PROVED = "proved"
    STALE = "stale"
    NONE = "none"


def proof_basis(snapshot: Snapshot) -> ProofBasis:
    config, agents = snapshot.config, snapshot.config.container_agents
    settings = [governing_settings(config.value), {agent.id: agent.own_workspace for agent in config.agents.values()}]
    images = {
        f"{agent.backend} {name}": snapshot.images.get((agent.backend, name))
        for agent in agents
        for name in agent.images.values()
    }
    engines = {agent.backend: snapshot.engines[agent.backend] for agent in agents}
    return ProofBasis(
        settings=sha256(json.dumps(settings, sort_keys=True)),
        release=snapshot.installed_release.version,
        images={name: image.id if image else None for name, image in images.items()},
        engines={backend: f"{engine.version} at {engine.address}" for backend, engine in engines.items()},
    )


def proof_status(snapshot: Snapshot) -> ProofStatus:
    if snapshot.proof is None:
        return ProofStatus.NONE
    return ProofStatus.PROVED if snapshot.proof.basis == proof_basis(snapshot) else ProofStatus.STALE


def proof_prefix(scratch: str) -> str:
    """Begins the name of each container and network of a proof. It comes first, since long names are cut."""
    return f"proof-{sha256(scratch)[:8]}-"


def plan_proof(
    snapshot: Snapshot, written: dict[str, Any], previous: GatewayConfig | None, scratch: str, *, with_setup: bool
) -> ProofPlan:
    """`written` is the snapshot's config before its variables are expanded."""
    real, release = snapshot.config, snapshot.installed_release
    edits = _redirections(real, scratch, with_setup=with_setup)
    config = _in_scratch(edited(real.value, edits), real, release, scratch)
    earlier = None
    if previous:
        value = edited(previous.value, _redirections(previous, scratch, with_setup=False))
        earlier = _in_scratch(value, previous, release, scratch)
    cases = [_case(snapshot, config, earlier, agents, scratch) for agents in _alike(snapshot, previous)]
    stand_ins: dict[str, str] = {}
    for case in cases:
        if case.creates:
            stand_ins.update(_stand_ins(snapshot, case))
    markers = [f"{scratch}/{_HOST_MARKER}", *(f"{case.layout.agent.workspace}/{_WORKSPACE_MARKER}" for case in cases)]
    return ProofPlan(scratch, edited(written, edits), config, earlier, tuple(cases), stand_ins, tuple(markers))


def _in_scratch(value: dict[str, Any], real: GatewayConfig, release: Release, scratch: str) -> GatewayConfig:
    own = _own_scratch(real, scratch)
    env = {"HOME": real.paths.env["HOME"], "OPENCLAW_HOME": own, "OPENCLAW_STATE_DIR": f"{own}/state"}
    return GatewayConfig(value, Paths.of(env, lambda _path: False, real.paths.view), release)


def _own_scratch(config: GatewayConfig, scratch: str) -> str:
    return config.paths.view.own_names(scratch)[0]


def hides_binds(config: GatewayConfig, scratch: str) -> bool:
    """Whether OpenClaw would refuse to bind the stand-ins, as where a container's state lies in the host's /root."""
    return any(inside(scratch, path) for path in blocked_paths(config.release, ()))


def _redirections(config: GatewayConfig, scratch: str, *, with_setup: bool) -> dict[KeyPath, Any]:
    """The edits that send every path into the scratch folder. Each keeps its place among the others there."""

    def mirrored(path: str) -> str:
        return f"{own}/fs{absolute(path, config.paths.home)}"

    value, prefix, own = config.value, proof_prefix(scratch), _own_scratch(config, scratch)
    edits: dict[KeyPath, Any] = {("logging", "file"): f"{own}/log"}
    unwanted: list[KeyPath] = [("session", "store"), ("cron", "store")]
    for agent in config.agents.values():
        entry = agent.path or ("agents", "defaults")
        edits[(*entry, "workspace")] = mirrored(agent.own_workspace)
        unwanted.append((*entry, "agentDir"))
    edits[(*DEFAULT_SANDBOX, "docker", "containerPrefix")] = prefix
    if any(agent.settings["browser"]["enabled"] for agent in config.agents.values()):
        edits[(*DEFAULT_SANDBOX, "browser", "containerPrefix")] = f"{prefix}browser-"
        edits[(*DEFAULT_SANDBOX, "browser", "network")] = f"{prefix}network"  # OpenClaw creates one that is missing.
    for block in sandbox_paths(value):
        for path, setting in leaves(get(value, *block), block):
            key = path[len(block) :]
            if key == ("workspaceRoot",):
                edits[path] = mirrored(setting)
            elif key[1:] == ("containerPrefix",):
                edits[path] = f"{prefix}{key[0]}-{setting}"
            elif key == ("browser", "network"):
                edits[path] = f"{prefix}network"
            elif key[1:2] == ("binds",) and hides_binds(config, scratch):
                edits[path[:-1]] = []
            elif key[1:2] == ("binds",):
                source, colon, rest = setting.partition(":")
                edits[path] = config.paths.locate(mirrored(source)) + colon + rest
        if not with_setup:
            unwanted.append((*block, "docker", "setupCommand"))
    edits.update((path, REMOVE) for path in unwanted if get(value, *path) is not None)
    return edits


def _alike(snapshot: Snapshot, previous: GatewayConfig | None) -> list[list[Agent]]:
    """The agents, grouped by all that can make a proof go otherwise for them."""
    config, groups = snapshot.config, defaultdict(list)
    for agent in config.agents.values():
        layout = main_layout(config, agent)
        traits = [_own_settings(config, agent), previous and _own_settings(previous, previous.agent(agent.id))]
        traits.append([folder in snapshot.disk.skill_folders for folder in skill_sources(layout)])
        traits.append(snapshot.disk.owners.get(layout.mounted, snapshot.disk.user))
        groups[json.dumps(traits, sort_keys=True)].append(agent)
    return list(groups.values())


def _own_settings(config: GatewayConfig, agent: Agent) -> Any:
    return agent.settings, get(config.value, *agent.path, "tools") if agent.path else None


def _case(
    snapshot: Snapshot, config: GatewayConfig, earlier: GatewayConfig | None, agents: Sequence[Agent], scratch: str
) -> ProofCase:
    agent = config.agents[agents[0].id]
    channel = f"agent:{agent.id}:{_CHANNEL_SESSION}"
    return ProofCase(
        agents=tuple(each.id for each in agents),
        sessions=(main_key(config, agent), channel),
        layout=layout_of(config, agent, channel),
        creates=agent.uses_containers and is_provided(snapshot, agent),
        probe=_probe(agent, config.paths.home),
        through_exec=not (outside_exec(config, agent) or _restricts_exec(config, agent)),
        earlier_access=earlier.agent(agent.id).access if earlier else agent.access,
    )


def is_provided(snapshot: Snapshot, agent: Agent) -> bool:
    """Whether the agent's engine and images are there. In a preview, they may be still to come."""
    images = (snapshot.images.get((agent.backend, name)) for name in agent.images.values())
    return not snapshot.engines[agent.backend].problem and all(images)


def _restricts_exec(config: GatewayConfig, agent: Agent) -> bool:
    unrestricted = {"security": "full", "mode": "full", "ask": "off"}
    paths = {key: config.origin(agent, "tools", "exec", key, inherited=()) for key in unrestricted}
    return any(get(config.value, *paths[key]) not in (None, word) for key, word in unrestricted.items())


def _probe(agent: Agent, own_scratch: str) -> str:
    workdir = shlex.quote(agent.docker["workdir"])
    checks = {
        Sign.ON_HOST: f"test -e {shlex.quote(f'{own_scratch}/{_HOST_MARKER}')}",
        Sign.SEES_WORKSPACE: f"test -e {workdir}/{_WORKSPACE_MARKER} -o -e {AGENT_MOUNT}/{_WORKSPACE_MARKER}",
        Sign.WROTE: f"(echo > {workdir}/.written-by-the-probe) 2>/dev/null",
        Sign.HAS_PYTHON: "python3 --version >/dev/null 2>&1",
        Sign.RAN: "true",
    }
    return "; ".join(f"{check} && echo {sign}" for sign, check in checks.items())


def _stand_ins(snapshot: Snapshot, case: ProofCase) -> dict[str, str]:
    """What must be in the scratch folder for the sandbox to be made as it would be live."""
    mirror, agent = case.layout, snapshot.config.agents[case.agents[0]]
    real = layout_of(snapshot.config, agent, case.sessions[1])
    pairs = {mirror.agent.workspace: agent.workspace, mirror.mounted: real.mounted}
    pairs.update(zip(mirror.agent.bind_sources, agent.bind_sources))
    pairs.update(
        pair for pair in zip(skill_sources(mirror), skill_sources(real)) if pair[1] in snapshot.disk.skill_folders
    )
    workdir = agent.docker["workdir"].rstrip("/")
    for bind in map(Bind.parse, agent.docker.get("binds", ())):  # A read-only folder must have its mount points.
        if inside(bind.target, workdir):
            pairs[mirror.mounted + bind.target[len(workdir) :]] = real.mounted + bind.target[len(workdir) :]
    return pairs
