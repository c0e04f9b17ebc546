"""Reads the sandbox choices that OpenClaw stores with each session."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

from ..._errors import SandboxError
from ..._facts.gateway import Turn
from ..._facts.stores import StoredChats
from ..._openclaw.gateway_config import GatewayConfig
from ..._openclaw.names import agent_in
from ..._openclaw.routing import ChatSettings
from ..._openclaw.values import get
from .. import files
from . import database
from .json_stream import object_members

_MAX_SIZE = 256 * files.MIB
_MAX_SESSIONS = 200_000
_FIELDS = ("sandbox", "sandboxMode", "execHost", "modelOverride", "agentRuntimeOverride", "agentHarnessId")
# Entries run to many kilobytes each, so fetch only those that may hold a choice.
_MENTIONS = " OR ".join(f"""instr(entry_json, '"{word}"')""" for word in (*_FIELDS, "running"))
_QUERY = f"SELECT session_key, CASE WHEN {_MENTIONS} THEN entry_json ELSE '{{}}' END FROM session_nodes"


def read_chats(config: GatewayConfig) -> StoredChats:
    try:
        return StoredChats(
            _read_stores(config, _from_databases if config.release.chat_store == "sqlite" else _from_json)
        )
    except SandboxError as error:
        return StoredChats(problem=str(error))


def stored_turns(config: GatewayConfig, since: int) -> tuple[Turn, ...]:
    """The turns that began since then and are not marked as ended, in the stores of any release."""
    chats = {**_read_stores(config, _from_json), **_read_stores(config, _from_databases)}
    return tuple(
        Turn(key, chat.turn_started) for (_agent, key), chat in chats.items() if (chat.turn_started or 0) >= since
    )


def _read_stores(
    config: GatewayConfig, read: Callable[[str], dict[str, ChatSettings]]
) -> dict[tuple[str, str], ChatSettings]:
    chats = {}
    template = get(config.value, "session", "store")
    stores: dict[str, dict[str, ChatSettings]] = {}
    for agent in config.agents:
        store = str(template or f"{config.paths.own_state}/agents/{agent}/sessions/sessions.json")
        store = config.paths.locate_store(store.replace("{agentId}", agent))
        if store not in stores:
            stores[store] = read(store)
        for key, chat in stores[store].items():
            chats[agent_in(key) or agent, key] = chat
    return chats


def _chat(entry: Any) -> ChatSettings:
    provider, model = get(entry, "providerOverride"), get(entry, "modelOverride")
    return ChatSettings(
        required=get(entry, "sandbox") == "required",
        opted_out=get(entry, "sandboxMode") == "off",
        exec_host=get(entry, "execHost"),
        model=f"{provider}/{model}" if provider and model else model,
        runtime=get(entry, "agentRuntimeOverride") or get(entry, "agentHarnessId"),
        turn_started=get(entry, "startedAt") if get(entry, "status") == "running" else None,
    )


def _from_json(path: str) -> dict[str, ChatSettings]:
    chats = {}
    for key, entry in object_members(path, _MAX_SIZE):
        chats[key] = _chat(entry)
        if len(chats) > _MAX_SESSIONS:
            raise SandboxError(f"{path} holds over {_MAX_SESSIONS:,} sessions. Run `openclaw sessions cleanup`.")
    return chats


def _from_databases(store: str) -> dict[str, ChatSettings]:
    folder, name = os.path.split(store)
    stem = "openclaw-agent" if name == "sessions.json" else os.path.splitext(name)[0]
    if name == "sessions.json" and folder.split("/")[-3::2] == ["agents", "sessions"]:
        folder = f"{os.path.dirname(folder)}/agent"
    chats: dict[str, ChatSettings] = {}
    for file in files.children(folder):
        # A store that agents share is one file for each of them. Names like x.sqlite.lock.sqlite hold no sessions.
        if file.name.startswith(stem) and file.name.endswith(".sqlite") and ".sqlite." not in file.name:
            with database.opened(file.path) as connection:
                try:
                    chats.update((key, _chat(json.loads(entry))) for key, entry in connection.execute(_QUERY))
                except ValueError:
                    raise SandboxError(f"A session in {file.path} is damaged. Run `openclaw doctor`.") from None
    return chats
