"""Reads the senders that an operator has approved by pairing."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..._errors import SandboxError
from ..._openclaw.channels import ChannelState, normalize_account
from ..._openclaw.gateway_config import GatewayConfig
from ..._openclaw.values import get, items
from .. import files
from . import database

_TABLE = "channel_pairing_allow_entries"
_SUFFIX = "-allowFrom.json"
_MAX_SIZE = 16 * files.MIB


def read_channel_state(config: GatewayConfig, variable_names: Iterable[str]) -> ChannelState:
    """Read both stores on every release: `openclaw doctor` moves the files' entries into the database."""
    token_variables = [name for name in variable_names if name.endswith("TOKEN")]
    pairings = defaultdict(set)
    try:
        for channel, account, sender in (*_read_database(config), *_read_files(config)):
            pairings[channel, normalize_account(account)].add(str(sender))
    except SandboxError:
        return ChannelState({}, False, token_variables)
    return ChannelState(dict(pairings), True, token_variables)


def _read_database(config: GatewayConfig) -> list[tuple[str, str, str]]:
    if not database.exists(config.paths.database):
        return []
    with database.opened(config.paths.database) as connection:
        if not database.columns(connection, _TABLE):
            return []
        return [tuple(row) for row in connection.execute(f"SELECT channel_key, account_id, entry FROM {_TABLE}")]


def _read_files(config: GatewayConfig) -> Iterator[tuple[str, str, str]]:
    """A file is named `<channel>-<account>` or, for the default account, just `<channel>`. Both may hold dashes."""
    paths = config.paths
    directory = paths.locate_store(paths.env.get("OPENCLAW_OAUTH_DIR") or f"{paths.own_state}/credentials")
    channels = sorted((str(name) for name, _section in items(get(config.value, "channels"))), key=len, reverse=True)
    for file in files.children(directory):
        if file.name.endswith(_SUFFIX):
            stem = file.name.removesuffix(_SUFFIX)
            channel = next((name for name in channels if f"{stem}-".startswith(f"{name}-")), stem.partition("-")[0])
            for _index, sender in items(get(files.read_object(file.path, _MAX_SIZE), "allowFrom")):
                yield channel, stem[len(channel) + 1 :], sender
