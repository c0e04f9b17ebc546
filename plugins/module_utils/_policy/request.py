"""Settings as operators type them, turned into settings as OpenClaw reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .._errors import SandboxError, listed
from .._json5.editor import KeyPath
from .._openclaw.names import agent_id
from .._openclaw.releases import Release
from .._openclaw.schema import SANDBOX, SESSION, TOOLS, Choice, ListOf, MapOf, Number, mismatches, split_governing_path
from .._openclaw.settings import Difference, Settings
from .._openclaw.values import dotted, get, same

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_VARIABLES = {
    "sandbox": "openclaw_sandbox_settings",
    "agents": "openclaw_sandbox_agents",
    "session": "openclaw_session_settings",
    "tools": "openclaw_tool_settings",
    "agent_tools": "openclaw_agent_tool_settings",
}
_NUMBER = re.compile(r"[+-]?(?:\d{1,16}\.?\d{0,16}|\.\d{1,16})")


@dataclass(frozen=True)
class Request:
    """None as a value removes a key. None as a block leaves the block alone."""

    sandbox: dict[str, Any] | None = None
    agents: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    session: dict[str, Any] | None = None
    tools: dict[str, Any] | None = None
    agent_tools: Mapping[str, dict[str, Any]] = field(default_factory=dict)

    def tidied(self, release: Release) -> Request:
        """The request as OpenClaw spells it. Raises if it is wrong or ambiguous."""
        tidy = Request(
            sandbox=_sandbox(self.sandbox, ("sandbox",)),
            agents={str(name): _sandbox(block, ("agents", str(name))) for name, block in self.agents.items()},
            session=_session(self.session),
            tools=_tools(self.tools, ("tools",)),
            agent_tools={
                str(name): _tools(block, ("agent_tools", str(name))) for name, block in self.agent_tools.items()
            },
        )
        problems = list(tidy._problems(release))
        if problems:
            raise SandboxError(f"The settings given are wrong, and nothing was changed:{listed(problems)}")
        return replace(
            tidy,
            agents={name: block or {} for name, block in tidy.agents.items()},
            agent_tools={name: block or {} for name, block in tidy.agent_tools.items()},
        )

    @cached_property
    def _by_block(self) -> Settings:
        blocks = {"sandbox": self.sandbox, "tools": self.tools, "session": self.session}
        blocks.update((f"{agent_id(name)} sandbox", block) for name, block in self.agents.items())
        blocks.update((f"{agent_id(name)} tools", block) for name, block in self.agent_tools.items())
        return {name: block for name, block in blocks.items() if block}

    def add_settings(self, config: dict[str, Any], settings: Mapping[KeyPath, Any]) -> Request:
        """Return the request with `settings`, which are sandbox and session keys of `config`, set to their values."""
        blocks: dict[str, Any] = {"sandbox": self.sandbox, "session": self.session, "agents": dict(self.agents)}
        spellings = {agent_id(name): name for name in self.agents}
        for path, value in settings.items():
            block, *keys = split_governing_path(config, path)
            agent = block.rpartition(" ")[0]
            blocks = _set_key(
                blocks, ("agents", spellings.get(agent, agent), *keys) if agent else (block, *keys), value
            )
        return replace(self, **blocks)

    def names_path(self, config: dict[str, Any], path: KeyPath) -> bool:
        """Whether it gives this key of `config` a value, or removes it."""
        return self.names_key(split_governing_path(config, path))

    def names(self, difference: Difference) -> bool:
        """Whether it gives this key a value, or removes it."""
        return self.names_key(difference.key)

    def names_key(self, keys: tuple[str, ...]) -> bool:
        """The same for a governing block's name, followed by the keys within it."""
        given: Any = self._by_block
        for key in keys:
            if not isinstance(given, dict):
                return True
            if key not in given:
                return False
            given = given[key]
        return True

    def _problems(self, release: Release) -> Iterator[str]:
        """Sandbox and session keys that we do not know pass on a newer release, for OpenClaw to judge."""
        blocks: list[tuple[Any, KeyPath, Any]] = [(SANDBOX, ("sandbox",), self.sandbox)]
        blocks += [(SANDBOX, ("agents", name), block) for name, block in self.agents.items()]
        blocks += [(SESSION, ("session",), self.session), (TOOLS, ("tools",), self.tools)]
        blocks += [(TOOLS, ("agent_tools", name), block) for name, block in self.agent_tools.items()]
        for shape, path, block in blocks:
            found = list(_unsupported_tools(block, path, release)) if shape is TOOLS else []
            if block is not None:
                found += mismatches(shape, without_nulls(block), path, strict=release.known or shape is TOOLS)
            yield from (f"{problem} (A role takes it from {_VARIABLES[str(path[0])]}.)" for problem in found)


def _set_key(block: Any, keys: tuple[str, ...], value: Any) -> Any:
    return {**(block or {}), keys[0]: _set_key(get(block, keys[0]), keys[1:], value)} if keys else value


def without_nulls(value: Any) -> Any:
    """What a value comes to where there is nothing to remove. A block of removals comes to nothing."""
    if not isinstance(value, dict):
        return value
    kept = {key: without_nulls(inner) for key, inner in value.items() if inner is not None}
    return {key: inner for key, inner in kept.items() if inner != {}}


def _sandbox(block: Any, path: KeyPath) -> Any:
    block = _tidy({**SANDBOX, "perSession": bool}, block, path)
    if isinstance(block, dict) and isinstance(block.get("perSession"), bool):
        _set_once(block, "scope", "session" if block.pop("perSession") else "shared", path)
    if isinstance(block, dict) and isinstance(block.get("backend"), str):
        block["backend"] = block["backend"].strip().lower()
    return block


def _session(block: Any) -> Any:
    block = _tidy({**SESSION, **SESSION["reset"]}, block, ("session",))
    if not isinstance(block, dict):
        return block
    flat = [key for key in SESSION["reset"] if block.get(key) is not None]
    if flat and isinstance(block.setdefault("reset", {}), dict):
        for key in flat:
            _set_once(block["reset"], key, block.pop(key), ("session", "reset"))
        if flat == ["idleMinutes"]:  # Alone, the old key chose idle resets. In `reset`, the default is daily.
            block["reset"].setdefault("mode", "idle")
    return block


def _tools(block: Any, path: KeyPath) -> Any:
    block = _tidy({**TOOLS, "elevated": (bool, TOOLS["elevated"])}, block, path)
    if isinstance(block, dict) and isinstance(block.get("elevated"), bool):
        block["elevated"] = {"enabled": block["elevated"]}
    return block


def _unsupported_tools(block: Any, path: KeyPath, release: Release) -> Iterator[str]:
    """What OpenClaw would ignore, or what a release that cannot validate would choke on."""
    if path[0] == "agent_tools" and get(block, "sessions", "visibility"):
        yield f"{dotted(path)}.sessions exists only for all agents. Move it to openclaw_tool_settings."
    if not release.also_allow and get(block, "sandbox", "tools", "alsoAllow"):
        yield f"{dotted(path)}.sandbox.tools.alsoAllow has no effect on OpenClaw {release.version}. Use allow."
    if not release.validates and get(block, "codeMode") is not None:
        yield f"{dotted(path)}.codeMode does not exist on OpenClaw {release.version}. Leave it out."
    if not release.validates and get(block, "exec", "host") == "auto":
        yield f"{dotted(path)}.exec.host cannot be auto on OpenClaw {release.version}. Set it to null."


def _set_once(block: dict[str, Any], key: str, value: Any, path: KeyPath) -> None:
    if isinstance(block.get(key), dict) and isinstance(value, dict):
        for inner_key, inner in value.items():
            _set_once(block[key], inner_key, inner, (*path, key))
    elif not same(block.setdefault(key, value), value):
        raise SandboxError(f"{dotted((*path, key))} is given twice, in two spellings that disagree. Keep one.")


def _tidy(shape: Any, value: Any, path: KeyPath) -> Any:
    """Bring a value to its shape where the meaning is plain. What is left over fails the check afterwards."""
    if isinstance(shape, tuple):
        options = (_tidy(option, value, path) for option in shape)
        return next((tidy for tidy in options if not any(mismatches(shape, without_nulls(tidy), path))), value)
    if isinstance(value, dict) and isinstance(shape, (dict, MapOf)):
        return _tidy_mapping(shape, value, path)
    if isinstance(shape, ListOf) and isinstance(value, (str, int, list)):
        return [_tidy(shape.item, item, path) for item in (value if isinstance(value, list) else [value])]
    return _tidy_scalar(shape, value, path)


def _tidy_mapping(shape: dict[str, Any] | MapOf, value: dict[Any, Any], path: KeyPath) -> dict[str, Any]:
    if isinstance(shape, MapOf):
        return {str(key): _tidy(shape.item, inner, (*path, str(key))) for key, inner in value.items()}
    spellings = {key.lower(): key for key in shape}
    tidy: dict[str, Any] = {}
    for typed, inner in value.items():
        head, dot, rest = str(typed).strip().partition(".")
        if dot and head.lower() in spellings:  # As the manuals write keys: exec.host.
            typed, inner = head, {rest: inner}
        key = spellings.get(str(typed).strip().lower(), str(typed))
        _set_once(tidy, key, _tidy(shape.get(key), inner, (*path, key)), path)
    return tidy


def _tidy_scalar(shape: Any, value: Any, path: KeyPath) -> Any:
    word = value.strip().lower() if isinstance(value, str) else ""
    if isinstance(shape, Choice):
        word = "off" if value is False else word
        return word if word in shape.words else value
    if isinstance(shape, Number):
        number = float(word) if _NUMBER.fullmatch(word) else value
        return int(number) if isinstance(number, float) and number.is_integer() else number
    if shape is bool:
        return _BOOLEANS.get(word, value)
    whole = isinstance(value, int) and not isinstance(value, bool)
    if shape is str and whole and not _needs_its_spelling(path):
        return str(value)
    return value


def _needs_its_spelling(path: KeyPath) -> bool:
    """YAML makes 2013 of an unquoted 33:33, and 18 of 0022. So no number tells what was typed for it."""
    return path[-2:] == ("docker", "user") or path[-3:-1] == ("docker", "env")
