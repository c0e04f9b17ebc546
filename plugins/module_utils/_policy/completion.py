"""Adds to a request what its profile needs, and what keeps Code Mode switched as it is."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from .._errors import SandboxError, listed
from .._openclaw.names import agent_id
from .._openclaw.releases import Release
from .._openclaw.schema import roster
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.words import Mode
from .edits import entry_of
from .profiles import Profile
from .request import Request, without_nulls

ISOLATED_EXECUTOR = "quickjs"


def with_profile(request: Request, profile: Profile, config: dict[str, Any], exempt: Collection[str]) -> Request:
    """The request with the profile's own keys. Settings that contradict the profile are an error."""
    sandbox, session = {**profile.sandbox, **(request.sandbox or {})}, dict(request.session or {})
    contradictions = [
        f"sandbox.{key} is {sandbox[key]}, and the profile sets {value}. Take it out of openclaw_sandbox_settings."
        for key, value in profile.sandbox.items()
        if sandbox[key] != value
    ]
    contradictions += [
        f"agents.{name}.{key} is {block[key]}. Leave it out, or add {name} to openclaw_sandbox_exempt_agents."
        for name, block in request.agents.items()
        for key in profile.sandbox
        if profile.defeated_by(key, block.get(key)) and agent_id(name) not in exempt
    ]
    if profile.mode is Mode.NON_MAIN:
        contradictions += [
            f"session.{key} is {value}, which sends channel messages to the main session. Take it out of "
            "openclaw_session_settings."
            for key, value in (("dmScope", "main"), ("scope", "global"))
            if session.get(key) == value
        ]
        if session.get("dmScope", get(config, "session", "dmScope")) is None:
            session["dmScope"] = "per-channel-peer"  # Or direct messages would share the main session.
    if contradictions:
        raise SandboxError(f"The settings contradict the {profile.name} profile:{listed(contradictions)}")
    return replace(request, sandbox=sandbox, session=session)


def with_code_mode(request: Request, config: dict[str, Any], release: Release, *, isolate: bool) -> Request:
    """With `isolate`, Code Mode gets the executor that keeps it out of the gateway's process, unless one is named."""
    present, tools = get(config, "tools", "codeMode"), request.tools
    if isolate and release.code_mode_on_host:
        wanted = get(tools, "codeMode", default={})
        if wanted is None or get(wanted, "executor", default="") is None:
            raise SandboxError(
                "Removing tools.codeMode or its executor would run the model's JavaScript on the host. Leave the "
                "key out, or set codeMode to false."
            )
        if not get(present, "executor"):
            tools = {**(tools or {}), "codeMode": {"executor": ISOLATED_EXECUTOR, **_as_object(wanted)}}
    default = "auto" if release.code_mode_on_host else None
    entries = roster(config)
    agent_tools = {
        name: _keeping_switch(block, get(config, *entry_of(entries, name), "tools", "codeMode"), None)
        for name, block in request.agent_tools.items()
    }
    return replace(request, tools=tools and _keeping_switch(tools, present, default), agent_tools=agent_tools)


def _as_object(code_mode: Any) -> dict[str, Any]:
    return code_mode if isinstance(code_mode, dict) else {"enabled": code_mode}


def _keeping_switch(tools: dict[str, Any], present: Any, default: str | None) -> dict[str, Any]:
    """`codeMode` is a switch or an object, and an object without `enabled` switches it off. Merging loses neither."""
    wanted = tools.get("codeMode")
    if wanted is None:
        return tools
    if isinstance(present, dict):
        return {**tools, "codeMode": _as_object(wanted)}
    switch = default if present is None else present
    if isinstance(wanted, dict) and without_nulls(wanted) and switch is not None:
        return {**tools, "codeMode": {"enabled": switch, **wanted}}
    return tools


def with_others_removed(request: Request, config: dict[str, Any], backend: str | None) -> Request:
    """The request, with a removal for each other key of the sandbox blocks. `backend` is one that we chose."""
    defaults = dict(request.sandbox or {})
    if backend and get(config, *DEFAULT_SANDBOX, "backend") == backend:
        defaults.setdefault("backend", backend)
    entries, named = roster(config), set(map(agent_id, request.agents))
    agents = {**{name: {} for name in entries if name not in named}, **request.agents}
    return replace(
        request,
        sandbox=_with_removals(defaults, get(config, *DEFAULT_SANDBOX)),
        agents={
            name: _with_removals(block, get(config, *entry_of(entries, name), "sandbox"))
            for name, block in agents.items()
        },
    )


def _with_removals(wanted: Any, present: Any) -> Any:
    if not (isinstance(wanted, dict) and isinstance(present, dict)):
        return wanted
    return {**dict.fromkeys(present), **{key: _with_removals(inner, present.get(key)) for key, inner in wanted.items()}}
