"""The call to the engine's CLI with which OpenClaw creates a container."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .spec import ContainerSpec


def create_arguments(spec: ContainerSpec, name: str, labels: Mapping[str, str], env_file: str) -> list[str]:
    docker, host_config = spec.layout.agent.docker, spec.host_config
    profiles = [f"{kind}={docker[key]}" for kind in ("seccomp", "apparmor") if docker.get(key := f"{kind}Profile")]
    options: dict[str, Iterable[Any]] = {
        "--name": [name],
        "--label": [f"{key}={value}" for key, value in labels.items()],
        "--workdir": [spec.workdir],
        "--user": [spec.user],
        "--userns": [host_config.get("UsernsMode")],
        "--network": [docker["network"]],
        "--tmpfs": spec.flags.tmpfs,
        "--cap-drop": docker["capDrop"],
        "--security-opt": ["no-new-privileges", *profiles],
        "--dns": host_config["Dns"],
        "--add-host": host_config["ExtraHosts"],
        "--pids-limit": [host_config["PidsLimit"]],
        "--memory": [host_config["Memory"]],
        "--memory-swap": [host_config["MemorySwap"]],
        "--cpus": [docker.get("cpus")],
        "--gpus": [docker.get("gpus")],
        "--ulimit": [f"{limit['Name']}={limit['Soft']}:{limit['Hard']}" for limit in host_config["Ulimits"]],
        "--volume": host_config["Binds"],
        "--env-file": [env_file],
    }
    arguments = [f"{option}={value}" for option, values in options.items() for value in values if value]
    if docker["readOnlyRoot"]:
        arguments.append("--read-only")
    if host_config.get("Init"):
        arguments.append("--init")
    if spec.layout.agent.backend == "podman":
        arguments += ["--http-proxy=false", "--read-only-tmpfs=true"]
    return ["create", *arguments, "--", spec.image, "sleep", "infinity"]


def env_file_text(env: Mapping[str, str]) -> str:
    """Such a file keeps secrets off the command line. It cannot hold a line break."""
    return "".join(f"{name}={value}\n" for name, value in env.items() if "\n" not in value)
