"""Turns `docker.*` settings into the engine's HostConfig, as the engine's CLI does for OpenClaw."""

from __future__ import annotations

import csv
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from .._errors import SandboxError

_SIZE = re.compile(r"(\d+(?:\.\d+)?) ?([kmgtp]?)i?b?", re.IGNORECASE)
_ULIMIT = re.compile(r"(-?\d+)(?::(-?\d+))?")


class Ulimit(TypedDict):
    Name: str
    Soft: int
    Hard: int


@dataclass(frozen=True)
class Flags:
    """A container's hardening and limits, in a form in which equal settings compare equal. No limit is 0."""

    read_only_root: bool
    cap_drop: list[str]
    cap_add: list[str]
    privileged: bool
    security_options: list[str]
    network: str
    tmpfs: list[str]
    dns: list[str]
    extra_hosts: list[str]
    gpus: list[int | list[str]]
    memory: int
    memory_swap: int
    nano_cpus: int
    pids_limit: int
    ulimits: dict[str, Ulimit]

    @classmethod
    def of(cls, host_config: Mapping[str, Any]) -> Flags:
        """From a HostConfig, as we send it or as the engine shows it."""

        def entries(field: str) -> list[Any]:
            return list(host_config.get(field) or ())

        def limit(field: str) -> int:
            return max(int(host_config.get(field) or 0), 0)

        tmpfs = host_config.get("Tmpfs") or {}
        return cls(
            read_only_root=bool(host_config.get("ReadonlyRootfs")),
            cap_drop=_capabilities(entries("CapDrop")),
            cap_add=_capabilities(entries("CapAdd")),
            privileged=bool(host_config.get("Privileged")),
            security_options=_security_options(entries("SecurityOpt")),
            network="bridge" if host_config["NetworkMode"] == "default" else host_config["NetworkMode"],
            tmpfs=sorted(f"{path}:{options}".rstrip(":") for path, options in tmpfs.items()),
            dns=entries("Dns"),
            extra_hosts=entries("ExtraHosts"),
            gpus=[request["DeviceIDs"] or request["Count"] for request in entries("DeviceRequests")],
            memory=limit("Memory"),
            memory_swap=limit("MemorySwap"),
            nano_cpus=limit("NanoCpus"),
            pids_limit=limit("PidsLimit"),
            ulimits={each["Name"]: each for each in entries("Ulimits")},
        )


def _capabilities(names: list[str]) -> list[str]:
    return sorted({name.upper().removeprefix("CAP_") for name in names})


def _security_options(options: list[str]) -> list[str]:
    """A seccomp profile is left out: it is long, and the config hash shows when its path changes."""
    names = ("seccomp" if option.startswith("seccomp=") else option.removesuffix(":true") for option in options)
    return sorted(name for name in names if not name.startswith("label"))


def host_config_of(docker: Mapping[str, Any], seccomp: str | None = None) -> dict[str, Any]:
    """The hardening and the limits. `seccomp` is the profile that `docker` names, as the engine takes it."""
    profiles = {"seccomp": seccomp, "apparmor": docker.get("apparmorProfile")}
    return {
        "RestartPolicy": {"Name": "no"},
        "ReadonlyRootfs": docker["readOnlyRoot"],
        "Tmpfs": {entry.partition(":")[0]: entry.partition(":")[2] for entry in docker["tmpfs"]},
        "NetworkMode": docker["network"] or "default",
        "CapDrop": docker["capDrop"],
        "SecurityOpt": ["no-new-privileges", *(f"{name}={value}" for name, value in profiles.items() if value)],
        "Dns": [entry for entry in docker.get("dns", ()) if entry.strip()],
        "ExtraHosts": [entry for entry in docker.get("extraHosts", ()) if entry.strip()],
        "PidsLimit": docker.get("pidsLimit", 0),
        "Memory": parse_memory(docker, "memory"),
        "MemorySwap": parse_memory(docker, "memorySwap"),
        "NanoCpus": round(docker.get("cpus", 0) * 10**9),
        "Ulimits": [_ulimit(*item) for item in sorted(docker.get("ulimits", {}).items()) if item[1] not in ("", {})],
        "DeviceRequests": [_gpus(docker["gpus"].strip())] if docker.get("gpus", "").strip() else [],
    }


def parse_memory(docker: Mapping[str, Any], key: str) -> int:
    """Return `memory` or `memorySwap` in bytes. An unset key gives 0."""
    text = str(docker.get(key, "")).strip() or "0"
    if text == "-1" and key == "memorySwap":
        return -1
    size = _SIZE.fullmatch(text)
    if not size:
        raise SandboxError(f"docker.{key} is {text!r}, which is not a size. Write it as 512m or 2g.")
    return int(float(size[1]) * 1024 ** " kmgtp".index(size[2].lower() or " "))


def _ulimit(name: str, value: Any) -> Ulimit:
    if isinstance(value, dict):
        value = ":".join(str(value[key]) for key in ("soft", "hard") if key in value)
    limits = _ULIMIT.fullmatch(value.strip() if isinstance(value, str) else str(max(0, value)))
    if not limits:
        raise SandboxError(f"docker.ulimits.{name} is {value!r}, which is not a limit. Write it as 1024 or '512:1024'.")
    return {"Name": name, "Soft": int(limits[1]), "Hard": int(limits[2] or limits[1])}


def _gpus(text: str) -> dict[str, Any]:
    parts = (field.rpartition("=") for field in next(csv.reader([text])))
    fields = {name or "count": value for name, _sign, value in parts}
    count = fields.get("count", "0" if "device" in fields else "1").replace("all", "-1")
    if not re.fullmatch(r"-1|\d+", count):
        raise SandboxError(f"docker.gpus is {text!r}, which the engine refuses. Write all, a number or device=<id>.")
    return {
        "Driver": fields.get("driver", ""),
        "Count": int(count),
        "DeviceIDs": fields["device"].split(",") if "device" in fields else None,
        "Capabilities": [[*filter(None, fields.get("capabilities", "").split(",")), "gpu"]],
        "Options": {},
    }
