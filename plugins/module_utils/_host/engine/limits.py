"""Asks an engine which resource limits it can enforce."""

from __future__ import annotations

from ..._facts.containers import EngineLimits
from .client import Engine


def read_limits(engine: Engine) -> EngineLimits:
    with engine.api_call("read the engine's capabilities") as api:
        info = api.info()
        enforced = {"memory": info["MemoryLimit"], "memorySwap": info["SwapLimit"], "pidsLimit": info["PidsLimit"]}
        if engine.is_podman:  # Its Docker API describes the kernel, and not the controllers delegated to this user.
            response = api.get(f"{api.base_url}/v4.0.0/libpod/info", timeout=api.timeout)
            response.raise_for_status()
            controllers = response.json()["host"].get("cgroupControllers") or ()
            enforced.update(memory="memory" in controllers, pidsLimit="pids" in controllers)
    enforced["memorySwap"] = enforced["memorySwap"] and enforced["memory"]
    return EngineLimits(frozenset(key for key, is_enforced in enforced.items() if not is_enforced), info["MemTotal"])
