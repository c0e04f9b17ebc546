"""The container that OpenClaw would create for a sandbox, config hash included."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from .._json5.editor import KeyPath
from . import mounts
from .flags import Flags, host_config_of, parse_memory
from .gateway_config import Agent, GatewayConfig
from .javascript import canonical_json
from .labels import CREATE_EPOCH_LABEL, HASH_LABEL, MOUNT_FORMAT_LABEL, SANDBOX_LABEL, SCOPE_KEY_LABEL
from .mounts import DiskFacts
from .names import sha256
from .releases import Release
from .routing import SandboxLayout
from .security import Bind, bind_refusal, env_refusals
from .values import DEFAULT_SANDBOX, get, items, leaves
from .variables import Unresolved

SECRET_NAME = re.compile(r"(?:API_KEY|TOKEN|PASSWORD|PRIVATE_KEY|SECRET|^AWS_SECRET(?:_ACCESS)?_KEY)$", re.IGNORECASE)
_BROWSER_NETWORK = "openclaw-sandbox-browser"
_ENV_EPOCH = "explicit-config-env-v1"


@dataclass(frozen=True)
class ContainerSpec:
    """`hashes` holds the hash that OpenClaw most likely computes, then any that its plugins could make it compute."""

    layout: SandboxLayout
    user: str
    env: dict[str, str]
    setup: str
    host_config: dict[str, Any]
    labels: dict[str, str]
    hashes: tuple[str, ...]

    @property
    def image(self) -> str:
        return str(self.layout.agent.docker["image"])

    @property
    def workdir(self) -> str:
        return str(self.layout.agent.docker["workdir"])

    @property
    def binds(self) -> set[Bind]:
        return {Bind.parse(text) for text in self.host_config["Binds"]}

    @property
    def flags(self) -> Flags:
        return Flags.of(self.host_config)

    @property
    def resolved(self) -> bool:
        """Whether we know every value that goes into the container."""
        return not any(isinstance(value, Unresolved) for _path, value in leaves(dict(self.layout.agent.docker)))


def spec_of(config: GatewayConfig, layout: SandboxLayout, disk: DiskFacts) -> ContainerSpec:
    release, docker = config.release, _resolved_docker(layout, config.release, disk)
    profile = docker.get("seccompProfile", "")  # Podman reads the file itself; Docker is sent its content.
    host_config = host_config_of(docker, profile if layout.agent.backend == "podman" else disk.seccomp.get(profile))
    host_config["Binds"] = mounts.binds(config, layout, disk)
    if release.create_epoch:
        host_config["Init"] = True
    hashes = _hashes(config, layout, docker, disk)
    if layout.agent.backend == "podman":
        own_tmpfs = get(config.value, *config.origin(layout.agent, "sandbox", "docker", "tmpfs")) is not None
        if not own_tmpfs:
            del host_config["Tmpfs"]["/run"]  # Podman keeps its init there.
        if not disk.user.startswith("0:"):  # Rootless: map the container's user to the gateway's.
            ids = zip(("uid", "gid"), filter(None, docker.get("user", "").strip().split(":")))
            host_config["UsernsMode"] = f"keep-id:{','.join(map('='.join, ids))}".rstrip(":")
        user = "configured-user" if docker.get("user") else "keep-id"
        tmpfs = "configured" if own_tmpfs else "default"
        hashes = tuple(f"{digest}:podman-runtime-v9:{user}:{tmpfs}" for digest in hashes)
    labels = {
        SANDBOX_LABEL: "1",
        SCOPE_KEY_LABEL: layout.scope_key,
        HASH_LABEL: hashes[0],
        MOUNT_FORMAT_LABEL: str(release.mount_format or ""),
        CREATE_EPOCH_LABEL: release.create_epoch or "",
    }
    labels = {name: value for name, value in labels.items() if value}
    env = {
        name.strip(): value
        for name, value in docker["env"].items()
        if name.strip() and "\0" not in value and not (release.drops_secret_env and SECRET_NAME.search(name.strip()))
    }
    if release.marks_env:
        env["OPENCLAW_CLI"] = "1"
    return ContainerSpec(
        layout, docker.get("user", ""), env, docker.get("setupCommand", ""), host_config, labels, hashes
    )


def browser_network(agent: Agent) -> str:
    return str(agent.settings["browser"].get("network", "")).strip() or _BROWSER_NETWORK


def as_browser(agent: Agent) -> Agent:
    """The agent with the `docker` settings that OpenClaw gives its browser's container."""
    browser = agent.settings["browser"]
    docker = {**agent.docker, "image": browser["image"], "network": browser_network(agent)}
    if "binds" in browser:
        docker["binds"] = browser["binds"]
    return replace(agent, settings={**agent.settings, "docker": docker})


def _resolved_docker(layout: SandboxLayout, release: Release, disk: DiskFacts) -> dict[str, Any]:
    docker = dict(layout.agent.docker)
    if isinstance(docker.get("setupCommand"), list):
        docker["setupCommand"] = "\n".join(docker["setupCommand"])
    if "gpus" in docker:
        docker["gpus"] = docker["gpus"].strip()
    owner = disk.owners.get(layout.mounted, disk.user)
    root_on_podman = layout.agent.backend == "podman" and "0" in owner.split(":")
    if release.derives_user and not docker.get("user", "").strip() and not root_on_podman:
        docker["user"] = owner
    return docker


def _hashes(config: GatewayConfig, layout: SandboxLayout, docker: dict[str, Any], disk: DiskFacts) -> tuple[str, ...]:
    release = config.release
    inputs: dict[str, Any] = {
        "docker": docker,
        "workspaceAccess": layout.agent.access,
        "workspaceDir": layout.own_mounted,
        "agentWorkspaceDir": layout.agent.own_workspace,
        "mountFormatVersion": release.mount_format,
        "createArgsEpoch": release.create_epoch,
    }
    if release.hashed_mounts == "skills":
        inputs["readOnlyWorkspaceSkillMounts"] = list(map(str, mounts.own_skill_mounts(layout, release, disk)))
    elif release.hashed_mounts == "all":
        inputs["managedMounts"] = mounts.binds(config, layout, disk)
    # The epoch is hashed when a variable looks secret. Plugins add names of their own, which we cannot know.
    secret = any(SECRET_NAME.search(name.strip()) or name.upper().endswith("_ADMIN_KEY") for name in docker["env"])
    epochs: list[str | None] = [None, _ENV_EPOCH]
    if release.drops_secret_env:
        epochs = [None]
    elif secret:
        epochs = [_ENV_EPOCH]
    variants = ({**inputs, "dockerEnvPolicyEpoch": epoch} for epoch in epochs)
    return tuple(sha256(canonical_json({k: v for k, v in each.items() if v is not None})) for each in variants)


def configured_binds(
    config: GatewayConfig, layout: SandboxLayout, section: str = "docker"
) -> Iterator[tuple[KeyPath, str]]:
    """The binds that apply to a sandbox, each with its key."""
    inherited = (*DEFAULT_SANDBOX, section, "binds")
    for path in dict.fromkeys((inherited, config.origin(layout.agent, "sandbox", section, "binds"))):
        for index, text in items(get(config.value, *path)):
            yield (*path, index), text


def refusals(config: GatewayConfig, layout: SandboxLayout, disk: DiskFacts) -> Iterator[tuple[KeyPath, str, str]]:
    """Each key that is valid in the config but makes OpenClaw fail at creation, with the reason and the fix."""
    agent, homes = layout.agent, (config.paths.home, config.paths.env["HOME"])
    roots = (layout.own_mounted, agent.own_workspace)
    for path, text in configured_binds(config, layout):
        refusal = bind_refusal(text, agent.docker, release=config.release, homes=homes, roots=roots, real=disk.real)
        if refusal:
            yield path, f"OpenClaw refuses the bind {text}: {refusal[0]}.", refusal[1]
    for name, reason, fix in env_refusals(agent.docker["env"], config.release):
        yield config.origin(agent, "sandbox", "docker", "env", name), f"OpenClaw refuses the variable: {reason}.", fix
    if agent.settings["browser"]["enabled"] and browser_network(agent).lower() == "none":
        path = config.origin(agent, "sandbox", "browser", "network")
        yield path, "A sandbox browser without a network can never be reached.", "Remove the key, or switch it off."
    if agent.settings["browser"]["enabled"] and agent.backend == "podman":
        path = config.origin(agent, "sandbox", "browser", "enabled")
        yield path, "OpenClaw has no sandbox browser on Podman.", "Switch it off, or set the backend to docker."
    rootless = agent.backend == "podman" and not disk.user.startswith("0:")
    if rootless and not re.fullmatch(r"(0*[1-9]\d*(:0*[1-9]\d*)?)?", agent.docker.get("user", "").strip()):
        path = config.origin(agent, "sandbox", "docker", "user")
        yield path, "Rootless Podman needs a numeric user other than 0.", "Write it as '1000:1000', or leave it out."
    memory, swap = (parse_memory(agent.docker, key) for key in ("memory", "memorySwap"))
    if swap > 0 and not 0 < memory <= swap:
        path = config.origin(agent, "sandbox", "docker", "memorySwap")
        yield path, "The engine refuses it without a memory limit at or below it.", "Give both keys the same size."
    profile = agent.docker.get("seccompProfile")
    if profile and disk.seccomp[profile] is None:
        path = config.origin(agent, "sandbox", "docker", "seccompProfile")
        yield path, f"The gateway's user cannot read JSON from {profile}.", "Put the profile there."
