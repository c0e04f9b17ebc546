"""The default memory and process limits, and limits that the engine discards."""

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError

from .support import get_severities

LIMITS = ("pidsLimit", "memory", "memorySwap")
DOCKER = "agents.defaults.sandbox.docker"


def get_limits(host, agent="main"):
    [docker] = [entry["settings"]["docker"] for entry in host.info()["agents"] if entry["id"] == agent]
    return tuple(map(docker.get, LIMITS))


@pytest.fixture
def host(fake_host):
    return fake_host().configure()


@pytest.mark.parametrize(
    ("system_info", "expected"),
    [
        ({}, (512, "2g", "2g")),
        ({"MemTotal": 1 << 30}, (512, "512m", "512m")),
        ({"MemTotal": (3 << 30) + 12345}, (512, "1536m", "1536m")),
        ({"SwapLimit": False}, (512, "2g", None)),
        ({"MemoryLimit": False}, (512, None, None)),
        ({"PidsLimit": False}, (None, "2g", "2g")),
    ],
)
def test_rollout_sets_limits_that_engine_enforces(host, system_info, expected):
    host.engine.system_info |= system_info
    assert host.rollout()["compliant"]
    assert get_limits(host) == expected
    assert not host.rollout()["changed"]


@pytest.mark.parametrize(
    ("docker", "expected"),
    [
        ({"memory": None, "pidsLimit": None}, (None, None, None)),
        ({"memorySwap": None}, (512, "2g", None)),
        ({"memory": "4g", "pidsLimit": 64}, (64, "4g", "4g")),
        ({"memory": "1g", "memorySwap": -1}, (512, "1g", -1)),
        ({"memory": "0"}, (512, 0, None)),
    ],
)
@pytest.mark.parametrize("is_first", [True, False])
def test_inventory_overrides_default_limits(host, docker, expected, is_first):
    if not is_first:
        host.rollout()
    assert host.rollout(sandbox={"docker": docker})["compliant"]
    assert get_limits(host) == expected
    assert not host.rollout(sandbox={"docker": docker})["changed"]


def test_default_memory_stays_within_configured_swap(host):
    host.rollout(sandbox={"docker": {"memorySwap": "1g"}})
    assert get_limits(host) == (512, "1g", "1g")


def test_agent_with_own_memory_gets_own_swap(host):
    host.edit({"agents.entries": {"main": {"default": True}, "big": {"sandbox": {"docker": {"memory": "8g"}}}}})
    host.rollout()
    assert get_limits(host, "big") == (512, "8g", "8g")


def test_sandbox_config_moves_swap_with_memory(host):
    host.rollout()
    host.set(sandbox={"docker": {"memory": "4g"}})
    assert get_limits(host) == (512, "4g", "4g")


def test_swap_below_memory_is_refused(host):
    with pytest.raises(SandboxError, match="memorySwap: The engine refuses"):
        host.rollout(sandbox={"docker": {"memory": "4g", "memorySwap": "1g"}})


def test_discarded_limit_is_advice_and_shows_as_none(host):
    host.engine.system_info["MemoryLimit"] = False
    host.rollout(sandbox={"docker": {"memory": "1g"}})
    result = host.audit()
    assert get_severities(result, "limit-not-enforced") == {f"{DOCKER}.memory": "advice"}
    assert result["agents"][0]["limits"] == {"memory": None, "cpus": None, "pidsLimit": 512}


@pytest.mark.parametrize("memory", ["0", 0, "0m", " 00 ", "0.0g", ""])
def test_zero_memory_counts_as_no_limit(host, memory):
    result = host.configure({"mode": "all", "docker": {"memory": memory}}).audit()
    assert get_severities(result, "no-memory-limit") == {f"{DOCKER}.memory": "advice"}


@pytest.mark.parametrize(("user", "is_root"), [("00:0", True), ("+0", True), ("root:1", True), ("010:0", False)])
def test_any_spelling_of_uid_zero_counts_as_root(host, user, is_root):
    result = host.configure({"mode": "all", "docker": {"user": user}}).audit()
    assert bool(get_severities(result, "root-user")) is is_root
