"""Builds configs and snapshots without a host."""

import os
from dataclasses import replace

from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.containers import (
    Container,
    ContainerSetup,
    ContainerState,
    EngineState,
    Image,
    Kind,
    Program,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import GatewayProcess, GatewayState
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.snapshot import Snapshot
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.stores import (
    InstalledPlugins,
    RegistryEntry,
    StoredChats,
    StoredJobs,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.gateway_config import GatewayConfig
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.mounts import DiskFacts
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.paths import Paths
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.routing import layout_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.security import Bind
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.spec import spec_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.times import DAY
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.drift import drift_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.ownership import join

NOW = 20_000 * DAY
STATE = "/home/claw/.openclaw"
IMAGE = Image("sha256:1", {}, ("PATH=/bin",), "")
# What a rollout writes where these keys are unset.
PROFILE_DOCKER = {"image": "openclaw-sandbox:bookworm-slim", "pidsLimit": 512, "memory": "2g", "memorySwap": "2g"}
REGISTRY_TABLE = """CREATE TABLE sandbox_registry_entries (
    registry_kind, container_name, session_key, backend_id, runtime_label, image, created_at_ms, last_used_at_ms,
    config_label_kind, config_hash, cdp_port, no_vnc_port, entry_json, updated_at,
    PRIMARY KEY (registry_kind, container_name))"""


class NoLinks(dict):
    def __missing__(self, path):
        return path


DISK = DiskFacts("1000:1000", {}, NoLinks(), frozenset(), {})


def gateway_config(sandbox=None, *, release="2026.9.6", entries=None, env=(), defaults=(), isolated=True, **config):
    """Unless `isolated` is false, Code Mode is set as a rollout leaves it."""
    agents = {"defaults": {"sandbox": {"mode": "all", **(sandbox or {})}}, **({"entries": entries} if entries else {})}
    agents["defaults"].update(defaults)
    if release_of(release).code_mode_on_host and isolated:
        config["tools"] = {"codeMode": {"enabled": "auto", "executor": "quickjs"}, **config.get("tools", {})}
    paths = Paths.of({"HOME": "/home/claw", **dict(env)}, lambda _: False)
    return GatewayConfig({"agents": agents, **config}, paths, release_of(release))


def made_by(config, key="agent:main:main", *, used=NOW, created=None, **changes):
    """The container and the record that a turn leaves."""
    layout = layout_of(config, config.owner(key), key)
    spec, created = spec_of(config, layout, DISK), used if created is None else created
    container = Container(
        backend="docker",
        on_podman=False,
        id=f"id-{layout.name}",
        name=layout.name,
        image=spec.image,
        command="sleep infinity",
        state=ContainerState.RUNNING,
        created=created,
        labels={**spec.labels, "openclaw.createdAtMs": str(created)},
        binds=tuple(map(Bind.parse, spec.host_config["Binds"])),
        setup=ContainerSetup(IMAGE.id, spec.image, spec.user, spec.workdir, {"PATH": "/bin", **spec.env}, spec.flags),
    )
    entry = {"sessionKey": layout.scope_key, "createdAtMs": created, "lastUsedAtMs": used, "configHash": spec.hashes[0]}
    return replace(container, **changes), RegistryEntry(Kind.CONTAINER, layout.name, entry)


def snapshot(config, *pairs, directories=(), **facts):
    """A host with a stopped gateway and a sound Docker, unless `facts` say otherwise."""
    containers, records = ([pair[side] for pair in pairs if pair[side]] for side in (0, 1))
    sandboxes = join(config, containers, records)
    bare = Snapshot(
        now=NOW,
        config=config,
        gateway=GatewayState(),
        gateway_container=None,
        home="/home/claw",
        marker=None,
        proof=None,
        installed_release=config.release,
        host_programs={"/opt/openclaw"},
        chats=StoredChats(),
        jobs=StoredJobs(),
        plugins=InstalledPlugins(),
        sandboxes=sandboxes,
        others=(),
        engines={"docker": EngineState("unix:///srv/engine/socket", "/srv/engine/socket", Program.FOUND, True)},
        engine_sockets={"/srv/engine/socket"},
        images={("docker", name): IMAGE for agent in config.agents.values() for name in agent.images.values()},
        registry_problem=None,
        disk=DISK,
        directories={f"{STATE}/sandboxes": directories},
    )
    bare = replace(bare, **facts)
    return replace(bare, sandboxes=[replace(each, drift=drift_of(bare, each)) for each in sandboxes])


def running(config, **changes):
    """A gateway that runs the config's release, and started a day ago."""
    process = GatewayProcess(os.getpid(), launched=NOW - DAY - 1000, started=NOW - DAY, port=18789, listening=True)
    return GatewayState(replace(process, **changes), release=config.release)


def get_severities(result, finding_id):
    """Return the severity of each finding with `finding_id` in a module's result, by its key."""
    return {finding["key"]: finding["severity"] for finding in result["findings"] if finding["id"] == finding_id}
