"""What could be tighter, though the profile holds."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._facts.snapshot import Snapshot
from .._json5.editor import KeyPath
from .._openclaw.gateway_config import ENGINES, Agent, GatewayConfig
from .._openclaw.routing import main_layout
from .._openclaw.spec import spec_of
from .._openclaw.tool_policy import find_granting_path, find_host_tools, policy_list, policy_path, sandbox_allows
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.words import Access, Mode, Scope
from .findings import Finding, agent_finding
from .limits import find_discarded_limits, is_memory_limit

_ROOT_USER = re.compile(r"|[+-]?0+|root")


def advice(snapshot: Snapshot) -> Iterator[Finding]:
    yield from _whole_host(snapshot)
    for agent in snapshot.config.agents.values():
        yield from advice_on(snapshot, agent)


def advice_on(snapshot: Snapshot, agent: Agent) -> Iterator[Finding]:
    config = snapshot.config
    if agent.mode is Mode.OFF:
        return
    yield from _tools(config, agent)
    if agent.backend in ENGINES:
        yield from _hardening(snapshot, agent)
        yield from _browser(config, agent)
    else:
        message = f"The {agent.backend} backend's sandboxes cannot be inspected from here."
        yield agent_finding(
            "unmanaged-backend", agent.id, config.origin(agent, "sandbox", "backend"), message, "Audit them there."
        )
    if agent.scope is Scope.SHARED and agent.access is not Access.RW and snapshot.directories.get(agent.root):
        message = f"The shared sandbox can read what other sessions left in {agent.root}."
        path = config.origin(agent, "sandbox", "scope")
        yield agent_finding("shared-leftovers", agent.id, path, message, "Give it a workspaceRoot of its own.")


def _hardening(snapshot: Snapshot, agent: Agent) -> Iterator[Finding]:
    config, docker = snapshot.config, agent.docker
    image = snapshot.images.get((agent.backend, docker["image"]))
    user = spec_of(config, main_layout(config, agent), snapshot.disk).user or (image.user if image else "")

    def finding(name: str, key: str, fault: str, fix: str) -> Finding:
        path = config.origin(agent, "sandbox", "docker", key)
        subject = f"Agent {agent.id}'s sandbox" if path[:2] != DEFAULT_SANDBOX[:2] else "The default sandbox"
        return agent_finding(name, agent.id, path, f"{subject} {fault}.", fix)

    if docker["network"] != "none":
        yield finding("network-on", "network", "has a network", "Set it to none.")
    if _ROOT_USER.fullmatch(user.partition(":")[0].strip()):
        yield finding("root-user", "user", "runs as root", "Set another user.")
    if not docker["readOnlyRoot"]:
        yield finding("writable-root", "readOnlyRoot", "has a writable root filesystem", "Set it to true.")
    if "ALL" not in (name.strip().upper() for name in docker["capDrop"]):
        yield finding("capabilities", "capDrop", "keeps Linux capabilities", "Set it to [ALL].")
    for key, value in docker.items():
        if key.startswith("dangerously") and value:
            yield finding("dangerous-override", key, "is freed from one of OpenClaw's checks", "Remove it if you can.")
    if not is_memory_limit(docker.get("memory")):
        yield finding("no-memory-limit", "memory", "has no memory limit", "Set a limit such as 1g.")
    if not docker.get("pidsLimit"):
        yield finding("no-pid-limit", "pidsLimit", "has no process limit", "Set a limit such as 256.")
    for key in find_discarded_limits(snapshot, agent):
        fix = "Enable that cgroup controller in the kernel, and delegate it to the user of a rootless engine."
        yield finding("limit-not-enforced", key, f"has a {key} limit that {agent.backend} discards", fix)


def _tools(config: GatewayConfig, agent: Agent) -> Iterator[Finding]:
    lists = [policy_list(config, agent, name) for name in ("allow", "alsoAllow")]
    names_mcp_tool = any("__" in str(pattern) for patterns in lists for pattern in patterns or ())
    if get(config.value, "mcp", "servers") and not (names_mcp_tool or sandbox_allows(config, agent, "bundle-mcp")):
        path = policy_path(config, agent, "alsoAllow")
        fix = "Add bundle-mcp, unless its senders are untrusted."
        yield agent_finding("mcp-hidden", agent.id, path, "Sandboxed sessions do not see MCP tools.", fix)
    yield from check_host_tools(config, agent)


def check_host_tools(config: GatewayConfig, agent: Agent) -> Iterator[Finding]:
    by_path: dict[KeyPath, list[str]] = {}
    for tool in find_host_tools(config, agent):
        by_path.setdefault(find_granting_path(config, agent, tool), []).append(tool)
    for path, tools in by_path.items():
        message = f"Sandboxed sessions may use tools that are not known to stay off the host: {', '.join(tools)}."
        yield agent_finding("host-tools", agent.id, path, message, "List only the tools that they need, by name.")
    if agent.settings["browser"].get("allowHostControl"):
        path = config.origin(agent, "sandbox", "browser", "allowHostControl")
        yield agent_finding(
            "host-tools", agent.id, path, "Sandboxed sessions may use the host's browser.", "Remove the key."
        )


def _browser(config: GatewayConfig, agent: Agent) -> Iterator[Finding]:
    browser = agent.settings["browser"]
    if (
        browser["enabled"]
        and browser.get("network", "").strip().lower() == "bridge"
        and not browser.get("cdpSourceRange")
    ):
        path = config.origin(agent, "sandbox", "browser", "network")
        message = "Other containers on the default bridge can reach the sandbox's browser."
        yield agent_finding("browser-reachable", agent.id, path, message, "Remove the key, or set cdpSourceRange.")


def _whole_host(snapshot: Snapshot) -> Iterator[Finding]:
    config = snapshot.config
    for job in snapshot.jobs.jobs:
        if job.runs_command and any(agent.mode is not Mode.OFF for agent in config.agents.values()):
            message = f"The stored job {job.id} runs an administrator's command on the host."
            yield Finding("command-job", message, "Remove it unless that is meant.")
    path = (*DEFAULT_SANDBOX, "docker")
    if get(config.value, *path) and all(agent.mode is Mode.OFF for agent in config.agents.values()):
        message = "No agent is sandboxed, so the docker settings have no effect."
        yield Finding("settings-unused", message, "Roll out team or production to use them.", path)
