"""Settings that defeat a profile while OpenClaw still says "sandboxed"."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from .._facts.snapshot import Snapshot
from .._facts.stores import Job
from .._json5.editor import KeyPath
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.routing import ChatSettings, bindings_of, exec_host_path, main_key, outside_exec
from .._openclaw.schema import SESSION
from .._openclaw.values import get, items
from .._openclaw.words import Mode
from .escape_mounts import MountRules, shared_scope
from .escape_runtimes import RuntimeRules
from .escape_senders import check_senders
from .escape_tools import code_mode, session_tools
from .findings import Finding, agent_finding, unreadable
from .inventory import Setting, setting_for
from .profiles import Profile


def escapes(snapshot: Snapshot, profile: Profile, exempt: Collection[str]) -> Iterator[Finding]:
    """An exempt agent's escapes come as advice."""
    if profile.mode is Mode.OFF:
        return
    config = snapshot.config
    yield from map(unreadable, filter(None, (snapshot.chats.problem, snapshot.jobs.problem)))
    yield from shared_scope(config, exempt)
    chats = _sandboxed_chats(snapshot, profile)
    jobs: dict[str, list[Job]] = {}
    for job in snapshot.jobs.jobs:
        if not (job.in_main_session and profile.mode is Mode.NON_MAIN):
            jobs.setdefault(job.agent or config.owner("main").id, []).append(job)
    mounts, runtimes = MountRules(snapshot, profile), RuntimeRules(config, snapshot.plugins)
    on_host = [agent for agent in config.agents.values() if agent.mode is not Mode.ALL]
    for agent in config.agents.values():
        for finding in (
            *_weaker_settings(config, profile, agent),
            *_host_exec(config, agent),
            *_elevated(config, agent),
            *runtimes.escapes(agent, chats.get(agent.id, {}), jobs.get(agent.id, ())),
            *mounts.escapes(agent),
            *_chat_choices(config, agent, chats.get(agent.id, {})),
            *_main_session_routes(config, profile, agent),
            *code_mode(config, agent),
            *session_tools(config, agent, on_host),
            *_job_choices(config, profile, agent, jobs.get(agent.id, ())),
            *check_senders(snapshot, profile, agent),
        ):
            if agent.id in exempt:
                yield replace(finding, id="exempt", agent=agent.id, remedy=(), severity_override=None)
            else:
                yield finding


def _sandboxed_chats(snapshot: Snapshot, profile: Profile) -> dict[str, dict[str, ChatSettings]]:
    """The stored chats that the profile wants in a sandbox, by agent and key."""
    config = snapshot.config
    chats: dict[str, dict[str, ChatSettings]] = {name: {} for name in config.agents}
    for (name, key), chat in snapshot.chats.by_key.items():
        if name in chats and not (profile.mode is Mode.NON_MAIN and key == main_key(config, config.agents[name])):
            chats[name][key] = chat
    return chats


def _weaker_settings(config: GatewayConfig, profile: Profile, agent: Agent) -> Iterator[Finding]:
    for name, key in (("agent-mode", "mode"), ("agent-workspace-access", "workspaceAccess")):
        value = get(config.value, *agent.path, "sandbox", key) if agent.path else None
        if profile.defeated_by(key, value):
            path = config.origin(agent, "sandbox", key)
            message = f"Agent {agent.id} has {key} {value}, and the profile needs {profile.sandbox[key]}."
            fix = "Remove the key (openclaw_sandbox_escapes: remove does), or exempt the agent."
            yield agent_finding(name, agent.id, path, message, fix, setting_for(agent, path, None))


def _host_exec(config: GatewayConfig, agent: Agent) -> Iterator[Finding]:
    outside = outside_exec(config, agent)
    if not outside:
        return
    paths = [outside.path]
    inherited = outside_exec(config, replace(agent, path=None))  # What it would fall back on.
    if inherited and inherited.path != outside.path:
        paths.append(inherited.path)
    message = f"Commands run on the {outside.host}, outside the sandbox."
    remedy = [setting_for(agent, path, None) for path in paths]
    yield agent_finding("exec-host", agent.id, outside.path, message, "Remove the key.", *remedy)


def _elevated(config: GatewayConfig, agent: Agent) -> Iterator[Finding]:
    shared = get(config.value, "tools", "elevated")
    own = get(config.value, *agent.path, "tools", "elevated") if agent.path else None
    if get(shared, "enabled") is False or get(own, "enabled") is False:
        return
    lists: dict[str, KeyPath] = {
        channel: ("tools", "elevated", "allowFrom") for channel, senders in items(get(shared, "allowFrom")) if senders
    }
    if config.release.discord_senders_elevated and get(shared, "allowFrom", "discord") is None:
        fallbacks = (("channels", "discord", "dm", "allowFrom"), ("channels", "discord", "allowFrom"))
        lists.update(("discord", path) for path in fallbacks if get(config.value, *path))
    for channel, path in lists.items():
        if get(own, "allowFrom") is None or get(own, "allowFrom", channel):  # A sender must be on both lists.
            message = f"Senders on {channel} can run commands on the host with /elevated."
            remedy = setting_for(agent, ("tools", "elevated", "enabled"), False)
            yield Finding("elevated-exec", message, "Set tools.elevated.enabled to false.", path, remedy=(remedy,))


def _chat_choices(config: GatewayConfig, agent: Agent, chats: Mapping[str, ChatSettings]) -> Iterator[Finding]:
    for key, chat in chats.items():
        if chat.opted_out and config.release.chat_opt_out and not chat.required:
            fix = "Clear it with the gateway's sessions.patch: sandboxMode null."
            yield Finding("chat-opt-out", f"The chat {key} is opted out of the sandbox.", fix, agent=agent.id)
        if chat.exec_host and outside_exec(config, agent, chat):
            message = f"The chat {key} runs commands on the {chat.exec_host}."
            fix = "Clear it with the gateway's sessions.patch: execHost null."
            yield Finding("chat-exec-host", message, fix, agent=agent.id)


def _job_choices(config: GatewayConfig, profile: Profile, agent: Agent, jobs: Iterable[Job]) -> Iterator[Finding]:
    path = exec_host_path(config, agent)
    if get(config.value, *path) == "sandbox":
        return
    for job in jobs:
        if job.exec_host == "gateway":
            message = f"The stored job {job.id} runs its turn's commands on the host."
            fix = f"Remove it with `openclaw cron rm {job.id}`, and create it anew."
            if profile.mode is Mode.ALL:  # Under team, this would leave the main session nowhere to run commands.
                fix += " Or hold all commands to the sandbox."
                yield Finding("job-exec-host", message, fix, (), agent.id, (_only_sandbox(agent, path),))
            else:
                yield Finding("job-exec-host", message, fix, agent=agent.id)


def _only_sandbox(agent: Agent, path: KeyPath) -> Setting:
    """For this agent alone where that can be, since another may be exempt."""
    return setting_for(agent, (*agent.path, "tools", "exec", "host") if agent.path else path, "sandbox")


def _main_session_routes(config: GatewayConfig, profile: Profile, agent: Agent) -> Iterator[Finding]:
    """Under non-main, whatever reaches the main session runs on the host."""
    if profile.mode is not Mode.NON_MAIN or agent.mode is not Mode.NON_MAIN:
        return
    fixes = {"dmScope": "per-channel-peer", "groupScope": "per-group", "scope": "per-sender"}
    for start in ((), *bindings_of(config, agent)):
        for key, better in fixes.items():
            unset = "main" if key == "dmScope" and not start else None
            if get(config.value, *start, "session", key, default=unset) in ("main", "global"):
                message = "Channel messages go to the main session, which runs on the host."
                path = (*start, "session", key)
                fix = f"Set it to {better}."
                if start:
                    yield Finding("main-session-routing", message, fix, path, agent.id)
                else:
                    remedy = (setting_for(agent, path, better),) if key in SESSION else ()
                    yield Finding("main-session-routing", message, fix, path, remedy=remedy)
