"""Who may send messages through each account of each channel."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._json5.editor import KeyPath
from .values import get, items, leaves
from .variables import Unresolved
from .words import Word

DEFAULT_ACCOUNT = "default"
_NOT_CHANNELS = ("defaults", "modelByChannel")
# These use `dmPolicy`, `groupPolicy` and `allowFrom`. Any other plugin may admit senders by keys of its own.
_STANDARD_CHANNELS = (
    *("bluebubbles", "discord", "feishu", "googlechat", "imessage", "irc", "line", "matrix", "mattermost", "msteams"),
    *("nextcloud-talk", "nostr", "signal", "slack", "telegram", "whatsapp", "zalo", "zalouser"),
)
_GROUP_TABLES = ("groups", "rooms", "teams", "guilds", "channels")
_TABLES_WITHOUT_FALLBACK = ("guilds", "channels")  # The account's `allowFrom` does not restrict their members.
_SENDER_LISTS = frozenset(("allowFrom", "users", "roles"))
_CREDENTIAL_KEY = re.compile(r"token|secret|password|privateKey|authDir|serviceAccount|^account$", re.IGNORECASE)
_ACCESS_GROUP = "accessGroup:"


class Audience(Word):
    """Narrowest first."""

    OWNER = "owner"
    SEVERAL = "several"
    PUBLIC = "public"


@dataclass(frozen=True)
class ChannelState:
    """What decides a channel's senders besides the config."""

    pairings: Mapping[tuple[str, str], Collection[str]] = field(default_factory=dict)  # By channel and account.
    is_readable: bool = True
    token_variables: Collection[str] = ()  # The names, such as TELEGRAM_BOT_TOKEN, in the gateway's environment.


class Ingress(NamedTuple):
    """One way for messages to arrive: direct messages or groups, from one peer or from any that the account admits."""

    channel: str
    account: str
    is_direct: bool
    peer: str | None
    audience: Audience
    agent: str | None = None  # A group or a topic may name its agent itself.


def list_ingresses(config: dict[str, Any], state: ChannelState) -> Iterator[Ingress]:
    """A channel that has approved pairings and no config section is enabled through the environment."""
    sections: dict[str, Any] = {channel: {} for channel, _account in state.pairings}
    sections.update(item for item in items(get(config, "channels")) if item[0] not in _NOT_CHANNELS)
    for channel, section in sections.items():
        if isinstance(section, dict) and section.get("enabled") is not False:
            for name, settings in _list_accounts(channel, section, state).items():
                account = _Account(config, channel, name, settings)
                if settings.get("enabled") is not False:
                    yield from account.list_direct_ingresses(state)
                    yield from account.list_group_ingresses()


def normalize_account(name: object) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", str(name or "").strip().lower()).strip("-") or DEFAULT_ACCOUNT


def normalize_peer(channel: str, peer: object) -> str:
    return re.sub(rf"^(?:(?:{re.escape(channel)}|tg|user|channel|group):)+", "", str(peer).strip().lower())


def _list_accounts(channel: str, section: dict[str, Any], state: ChannelState) -> dict[str, dict[str, Any]]:
    """Each account inherits the section's keys. Beside named accounts, the section is one only with credentials."""
    named = {normalize_account(name): own for name, own in items(section.get("accounts")) if isinstance(own, dict)}
    has_token = any(name.startswith(f"{channel.upper()}_") for name in state.token_variables)
    if not named or has_token or any(map(_CREDENTIAL_KEY.search, section)):
        named.setdefault(DEFAULT_ACCOUNT, {})
    return {name: {**section, **own} for name, own in named.items()}


class _Account(NamedTuple):
    config: dict[str, Any]
    channel: str
    name: str
    settings: dict[str, Any]

    def list_direct_ingresses(self, state: ChannelState) -> Iterator[Ingress]:
        policy = self.settings.get("dmPolicy") or get(self.settings, "dm", "policy") or "pairing"
        if policy == "disabled" or get(self.settings, "dm", "enabled") is False:
            return
        entries = [*_to_list(self.settings.get("allowFrom")), *_to_list(get(self.settings, "dm", "allowFrom"))]
        overrides = dict(items(self.settings.get("direct")))
        entries += [peer for peer, override in overrides.items() if _is_open(override)]
        entries += [entry for override in overrides.values() for entry in _to_list(get(override, "allowFrom"))]
        if policy == "pairing":
            entries += state.pairings.get((self.channel, self.name), ())
        senders = self._expand_senders(entries)
        is_unknown = policy not in ("pairing", "allowlist") or (policy == "pairing" and not state.is_readable)
        if policy == "open" or "*" in senders:
            yield Ingress(self.channel, self.name, True, None, Audience.PUBLIC)
        elif is_unknown or None in senders or self.channel not in _STANDARD_CHANNELS:
            yield Ingress(self.channel, self.name, True, None, Audience.SEVERAL)
        for sender in sorted(sender for sender in senders if sender not in (None, "*") and sender):
            yield Ingress(self.channel, self.name, True, sender, Audience.OWNER)

    def list_group_ingresses(self) -> Iterator[Ingress]:
        policy = self.settings.get("groupPolicy")
        is_open = (policy or get(self.config, "channels", "defaults", "groupPolicy")) == "open"
        senders = _to_list(self.settings.get("groupAllowFrom"))
        # Groups fall back on the list for direct messages, whose wildcard then opens them too.
        has_wildcard = "*" in self._expand_senders(senders or _to_list(self.settings.get("allowFrom")))
        groups = [
            (table, str(peer), group)
            for table in _GROUP_TABLES
            for peer, group in items(self.settings.get(table))
            if get(group, "enabled") is not False and (policy != "disabled" or _is_open(group))
        ]
        for table, peer, group in groups:
            has_fallback = table not in _TABLES_WITHOUT_FALLBACK
            is_restricted = any(_SENDER_LISTS.intersection(path) for path, _value in leaves(group))
            is_restricted = is_restricted or (has_fallback and bool(senders or self.settings.get("allowFrom")))
            is_public = is_open or _is_open(group) or (has_fallback and has_wildcard)
            audience = Audience.PUBLIC if is_public or (peer == "*" and not is_restricted) else Audience.SEVERAL
            named_agents = [str(value) for path, value in leaves(group) if path[-1:] == ("agentId",)]
            for agent in (None, *named_agents):
                yield Ingress(self.channel, self.name, False, None if peer == "*" else peer, audience, agent)
        has_unlisted = get(self.settings, "dm", "groupEnabled") or isinstance(policy, Unresolved)
        if policy != "disabled" and (is_open or has_unlisted or (senders and not groups)):
            audience = Audience.PUBLIC if is_open or (senders and has_wildcard) else Audience.SEVERAL
            yield Ingress(self.channel, self.name, False, None, audience)

    def _expand_senders(self, entries: Sequence[Any]) -> set[str | None]:
        """Return the normalized sender ids. None stands for an entry whose senders cannot be read."""
        senders: set[str | None] = set()
        for entry in entries:
            members = [entry]
            if str(entry).startswith(_ACCESS_GROUP):
                group = get(self.config, "accessGroups", entry.removeprefix(_ACCESS_GROUP))
                members = [member for key in ("*", self.channel) for member in _to_list(get(group, "members", key))]
                if get(group, "type") != "message.senders":
                    senders.add(None)
            senders.update(
                None if isinstance(each, Unresolved) else normalize_peer(self.channel, each) for each in members
            )
        return senders


def _is_open(override: Any) -> bool:
    """Whether the settings of one group or chat have an open policy or a sender wildcard, at any depth."""
    return any(_is_open_setting(path, value) for path, value in leaves(override))


def _is_open_setting(path: KeyPath, value: Any) -> bool:
    if _SENDER_LISTS.intersection(path):
        return str(value).strip() == "*"
    return path[-1:] in (("dmPolicy",), ("groupPolicy",)) and bool(value == "open")


def _to_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] * (value is not None)
