"""Keeps the config's secrets out of results."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from .schema import SANDBOX, sandbox_paths
from .values import get, leaves

HIDDEN = "********"

_MAX_QUOTE = 800
_SECRET_KEYS = frozenset(("env", "setupCommand", "identityData", "certificateData", "knownHostsData"))
_SECRET_PARAMS = frozenset(("agents", "env", "restart_command"))
_CREDENTIAL = re.compile(
    r"""((?:token|secret|passw(?:or)?d|api[_-]?key)["']?(?:=|: ?|\ )["']?|bearer\ |basic\ """
    r"""|://[^\s/:@]{1,80}:(?=[^\s"'@]+@))[^\s"'@]+""",
    re.IGNORECASE,
)


def redacted(block: Any, earlier: Any = None) -> Any:
    """A sandbox block that is safe to show. With `earlier`, it marks the secrets that differ from that block's."""
    return _redacted(block, earlier, SANDBOX)


def _redacted(block: Any, earlier: Any, shape: Any) -> Any:
    if block is None or not isinstance(shape, dict):
        return block
    if not isinstance(block, dict):  # A malformed block may hold anything.
        return HIDDEN
    return {
        key: _redacted(value, get(earlier, key), shape[key])
        if key in shape and key not in _SECRET_KEYS
        else _hidden(value, get(earlier, key))  # An unknown key may be a misspelt secret one.
        for key, value in block.items()
    }


def _hidden(value: Any, earlier: Any) -> Any:
    if isinstance(value, dict):
        return {key: _hidden(inner, get(earlier, key)) for key, inner in value.items()}
    return HIDDEN if earlier in (None, value) else f"{HIDDEN} (changed)"


def redact_params(params: Mapping[str, Any], known_names: Collection[str]) -> dict[str, Any]:
    """Return a module's parameters with the secrets hidden. They need not have passed validation."""
    return {name: _redact_param(name, value) if name in known_names else HIDDEN for name, value in params.items()}


def _redact_param(name: str, value: Any) -> Any:
    if name == "sandbox":
        return redacted(value)
    if name == "agents" and isinstance(value, dict):
        return {agent: redacted(block) for agent, block in value.items()}
    is_agent_list = name == "agents" and isinstance(value, list) and all(isinstance(item, str) for item in value)
    return _hidden(value, None) if value and name in _SECRET_PARAMS and not is_agent_list else value


def find_param_secrets(params: Mapping[str, Any]) -> set[str]:
    """Return the secret values in a module's parameters, for `mask_secrets`."""
    secret_keys = {key.lower() for key in (*_SECRET_KEYS, "restart_command")}
    return _split_lines(
        value
        for path, value in leaves(dict(params))
        if secret_keys.intersection(part.strip() for key in path for part in str(key).lower().split("."))
    )


def secrets_in(config: dict[str, Any]) -> set[str]:
    found = [value for path, value in leaves(get(config, "gateway", "auth")) if path != ("mode",)]
    for start in sandbox_paths(config):
        found += [value for path, value in leaves(get(config, *start)) if _SECRET_KEYS.intersection(path)]
    return _split_lines(found)


def _split_lines(values: Iterable[Any]) -> set[str]:
    return {line.strip() for value in values if isinstance(value, str) for line in value.splitlines() if line.strip()}


def mask_secrets(text: str, secrets: Iterable[str]) -> str:
    """Return `text` without the `secrets`, and without anything that is written like a credential."""
    for secret in sorted((secret for secret in secrets if secret in text), key=len, reverse=True):
        # A value as short as "1" is masked only where it stands alone, or nothing would be left to read.
        text = re.sub(re.escape(secret) if len(secret) > 3 else rf"(?<!\w){re.escape(secret)}(?!\w)", HIDDEN, text)
    return _CREDENTIAL.sub(rf"\1{HIDDEN}", text)


def masked(text: str, secrets: Iterable[str]) -> str:
    """The end of another program's output, with its secrets masked."""
    return mask_secrets(text, secrets).strip()[-_MAX_QUOTE:]
