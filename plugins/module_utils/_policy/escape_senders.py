"""What lets an agent's untrusted senders reach each other, its memory or the host."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import replace

from .._facts.snapshot import Snapshot
from .._json5.editor import KeyPath
from .._openclaw.audience import Senders
from .._openclaw.channels import Audience
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.paths import inside, overlap
from .._openclaw.routing import main_layout
from .._openclaw.schema import split_governing_path
from .._openclaw.security import Bind
from .._openclaw.spec import configured_binds
from .._openclaw.tool_catalog import MEMORY_TOOLS
from .._openclaw.tool_policy import find_granting_path, sandbox_allows
from .._openclaw.values import dotted, get
from .._openclaw.words import Access, Mode, Scope
from .advice import check_host_tools
from .findings import ROLL_OUT, Finding, Severity, agent_finding
from .inventory import setting_for
from .profiles import Profile

SEPARATE_DM_SCOPE = "per-channel-peer"
# The keys that can make senders share state, by the kind of block. The inventory accepts that by naming one.
SHARING_KEYS = {
    "sandbox": (("scope",), ("workspaceAccess",), ("sessionToolsVisibility",), ("docker", "binds")),
    "session": (("scope",), ("dmScope",)),
}


def has_untrusted_senders(agent: Agent, senders: Senders, profile: Profile) -> bool:
    return agent.mode is not Mode.OFF and profile.distrusts(senders.audience)


def check_senders(snapshot: Snapshot, profile: Profile, agent: Agent) -> Iterator[Finding]:
    config, senders = snapshot.config, snapshot.senders[agent.id]
    if not has_untrusted_senders(agent, senders, profile):
        return
    sharing = [
        *_find_shared_files(config, profile, agent),
        *_find_shared_conversations(config, profile, agent, senders),
    ]
    for finding in sharing:
        key = split_governing_path(config.value, finding.path)
        if any(key[: len(named)] == named for named in profile.allowances.sharing):
            fix = "The inventory asks for this. Change it there unless the senders trust each other."
            yield replace(finding, fix=fix, remedy=(), severity_override=Severity.ADVICE)
        else:
            yield finding
    if agent.id not in profile.allowances.public_memory:
        yield from _find_exposed_memory(snapshot, agent, senders)
    for finding in check_host_tools(config, agent):
        yield replace(finding, severity_override=Severity.ESCAPE)


def _build_sharing_finding(config: GatewayConfig, agent: Agent, path: KeyPath, verb_phrase: str, value: str) -> Finding:
    """`value` is the one that keeps senders apart."""
    message, key = f"Untrusted senders {verb_phrase}.", split_governing_path(config.value, path)
    if not (key and key[1:] in SHARING_KEYS[key[0].rpartition(" ")[2]]):  # The inventory cannot set it.
        return agent_finding("senders-share-state", agent.id, path, message, f"Set it to {value} in the config.")
    if get(config.value, *path) is None:
        return agent_finding("senders-share-state", agent.id, path, message, f"{ROLL_OUT} It sets {value}.")
    fix = f"Set it to {value}, or accept its present value by naming that in the inventory."
    return agent_finding("senders-share-state", agent.id, path, message, fix, setting_for(agent, path, value))


def _find_shared_files(config: GatewayConfig, profile: Profile, agent: Agent) -> Iterator[Finding]:
    if agent.scope is not Scope.SESSION:
        path = config.origin(agent, "sandbox", "scope")
        yield _build_sharing_finding(config, agent, path, "share one sandbox and its files", Scope.SESSION.value)
    if agent.access is Access.RW and "workspaceAccess" not in profile.sandbox:
        path = config.origin(agent, "sandbox", "workspaceAccess")
        yield _build_sharing_finding(config, agent, path, "all write to the agent's workspace", Access.NONE.value)
    for path, text in configured_binds(config, main_layout(config, agent)):
        bind = Bind.parse(text)
        if not bind.read_only:
            fix = "Add :ro to the bind, or accept it by naming docker.binds in the inventory."
            yield agent_finding(
                "senders-share-state", agent.id, path, f"Untrusted senders all write to {bind.source}.", fix
            )


def _find_shared_conversations(
    config: GatewayConfig, profile: Profile, agent: Agent, senders: Senders
) -> Iterator[Finding]:
    visibility = get(config.value, "tools", "sessions", "visibility", default=config.release.session_visibility)
    sees_others = agent.settings.get("sessionToolsVisibility") == "all" and visibility in ("agent", "all")
    if sees_others and sandbox_allows(config, agent, "sessions_history"):
        path = config.origin(agent, "sandbox", "sessionToolsVisibility")
        yield _build_sharing_finding(config, agent, path, "can read each other's conversations", "spawned")
    if profile.mode is not Mode.ALL:  # Under team, these keys are the escape main-session-routing.
        return
    if get(config.value, "session", "scope") == "global":
        yield _build_sharing_finding(config, agent, ("session", "scope"), "share one conversation", "per-sender")
    for key, default, separate in (("dmScope", "main", SEPARATE_DM_SCOPE), ("groupScope", None, "per-group")):
        chats = senders.select(is_direct=key == "dmScope")
        for binding in dict.fromkeys(delivery.binding for delivery in chats.deliveries):
            path = (*(binding if get(config.value, *binding, "session", key) else ()), "session", key)
            if chats.audience is not Audience.OWNER and get(config.value, *path, default=default) == "main":
                yield _build_sharing_finding(config, agent, path, "share one conversation", separate)


def _find_exposed_memory(snapshot: Snapshot, agent: Agent, senders: Senders) -> Iterator[Finding]:
    config, real = snapshot.config, snapshot.disk.real
    accept = f"add {agent.id} to openclaw_sandbox_public_memory"
    files = [name for name in snapshot.prompt_files.get(agent.workspace, ()) if name in config.release.memory_files]
    readers = senders if config.release.memory_in_groups else senders.select(is_direct=True)
    if files and readers.channels and _injects_files(config, agent):
        message = f"{agent.workspace}/{files[0]} is in the system prompt of agent {agent.id}'s untrusted senders."
        fix = f"If they may read it, {accept}. Otherwise bind them to an agent with its own workspace, "
        bindings = {dotted(each.binding) for each in readers.deliveries if each.binding and not each.ingress.peer}
        fix += f"by removing {', '.join(sorted(bindings))} and " if bindings else "by "
        fix += f"running this as the gateway's user:\n{_format_add_agent(config, agent, readers)}"
        yield Finding("memory-exposed", message, fix, agent=agent.id)
    elif files and agent.access is not Access.NONE:
        path, message = config.origin(agent, "sandbox", "workspaceAccess"), f"Untrusted senders can read {files[0]}."
        yield Finding("memory-exposed", message, f"Set it to none, or {accept}.", path, agent.id)
    tools = [tool for tool in MEMORY_TOOLS if sandbox_allows(config, agent, tool)]
    if tools:
        message = f"Untrusted senders can read agent {agent.id}'s memory on the host with {' and '.join(tools)}."
        path = find_granting_path(config, agent, tools[0])
        yield Finding("memory-exposed", message, f"Deny that in its sandbox, or {accept}.", path, agent.id)
    memory = [f"{real[agent.workspace]}/{name}" for name in ("memory", *config.release.memory_files)]
    for path, text in configured_binds(config, main_layout(config, agent)):
        source = real[Bind.parse(text).source]
        if inside(source, real[agent.workspace]) and any(overlap(source, location) for location in memory):
            message = f"Untrusted senders can read agent {agent.id}'s memory in {Bind.parse(text).target}."
            yield Finding("memory-exposed", message, f"Stop mounting it, or {accept}.", path, agent.id)


def _format_add_agent(config: GatewayConfig, agent: Agent, senders: Senders) -> str:
    name = "public" if "public" not in config.agents else f"{agent.id}-public"
    accounts = {(each.ingress.channel, each.ingress.account) for each in senders.deliveries}
    binds = [f"--bind={channel}:{account}" for channel, account in sorted(accounts) if channel in senders.channels]
    workspace = f"--workspace={config.paths.own_state}/workspace-{name}"
    return shlex.join(["openclaw", "agents", "add", name, workspace, *binds, "--non-interactive"])


def describe_prompt_files(snapshot: Snapshot, profile: Profile) -> Iterator[str]:
    """Yield a line for each agent whose workspace files reach untrusted senders."""
    config = snapshot.config
    for agent in config.agents.values():
        files, senders = snapshot.prompt_files.get(agent.workspace, ()), snapshot.senders[agent.id]
        if not config.release.memory_in_groups and not senders.select(is_direct=True).channels:
            files = [name for name in files if name not in config.release.memory_files]
        if files and _injects_files(config, agent) and has_untrusted_senders(agent, senders, profile):
            yield f"{agent.id}: {', '.join(files)}"


def _injects_files(config: GatewayConfig, agent: Agent) -> bool:
    return bool(get(config.value, *config.origin(agent, "contextInjection")) != "never")
