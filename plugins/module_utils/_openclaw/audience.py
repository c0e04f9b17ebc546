"""Each agent's audience: the channels' senders, routed through the bindings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._json5.editor import KeyPath
from .channels import Audience, ChannelState, Ingress, list_ingresses, normalize_account, normalize_peer
from .gateway_config import GatewayConfig
from .names import agent_id
from .values import get, items, leaves


class Delivery(NamedTuple):
    """An ingress that leads to an agent. `binding` is the path of the one that routes it, or empty."""

    ingress: Ingress
    binding: KeyPath


class Senders(NamedTuple):
    """All that reaches one agent."""

    deliveries: Sequence[Delivery] = ()

    @property
    def audience(self) -> Audience:
        ingresses = {delivery.ingress for delivery in self.deliveries}
        peers = {(ingress.channel, ingress.peer) for ingress in ingresses}
        audiences = {ingress.audience for ingress in ingresses}
        if Audience.PUBLIC in audiences:
            return Audience.PUBLIC
        has_second_sender = any(count > 1 for count in Counter(channel for channel, _peer in peers).values())
        return Audience.SEVERAL if has_second_sender or Audience.SEVERAL in audiences else Audience.OWNER

    @property
    def channels(self) -> list[str]:
        """The channels that admit more than one sender."""
        by_channel = defaultdict(list)
        for delivery in self.deliveries:
            by_channel[delivery.ingress.channel].append(delivery)
        return [channel for channel, own in by_channel.items() if Senders(own).audience is not Audience.OWNER]

    def select(self, *, is_direct: bool) -> Senders:
        return Senders([delivery for delivery in self.deliveries if delivery.ingress.is_direct is is_direct])


def resolve_senders(config: GatewayConfig, state: ChannelState) -> dict[str, Senders]:
    """Return the senders of each configured agent, by its id."""
    deliveries: dict[str | None, list[Delivery]] = defaultdict(list)
    routers: dict[tuple[str, str], _Router] = {}
    for ingress in list_ingresses(config.value, state):
        account = (ingress.channel, ingress.account)
        if account not in routers:
            routers[account] = _Router(config, *account)
        for name, delivery in routers[account].route(ingress):
            deliveries[name if name in config.agents else config.default_agent].append(delivery)
    for path, name in leaves(get(config.value, "broadcast")):
        if len(path) > 1:  # A list of the agents that also get one peer's messages.
            ingress = Ingress("broadcast", "", False, str(path[0]), Audience.SEVERAL)
            deliveries[agent_id(str(name))].append(Delivery(ingress, ()))
    return {name: Senders(deliveries[name]) for name in config.agents}


class _Binding(NamedTuple):
    path: KeyPath
    agent: str
    is_direct: bool | None  # None if it takes both direct messages and groups.
    peer: str | None  # The sender, group or guild that it names.
    is_partial: bool  # It also depends on a team, a role or a channel of a guild, so later bindings get the rest.
    rank: int  # OpenClaw tries the lowest first.


class _Router:
    """The bindings of one account."""

    def __init__(self, config: GatewayConfig, channel: str, account: str) -> None:
        self._by_peer: dict[str | None, list[_Binding]] = defaultdict(list)
        for index, binding in items(get(config.value, "bindings")):
            pattern = str(get(binding, "match", "accountId") or "").strip()
            is_for_channel = str(get(binding, "match", "channel")).strip().lower() == channel
            if is_for_channel and (pattern == "*" or normalize_account(pattern) == account):
                parsed = _parse_binding(("bindings", index), binding, channel, is_any_account=pattern == "*")
                self._by_peer[parsed.peer].append(parsed)

    def route(self, ingress: Ingress) -> Iterator[tuple[str | None, Delivery]]:
        """Yield each agent that may get messages of `ingress`. None stands for the default agent."""
        if ingress.agent:
            yield agent_id(ingress.agent), Delivery(ingress, ())
            return
        if ingress.peer is None:  # The bindings that name a peer each take that one out of the whole.
            for binding in (each for peer, bindings in self._by_peer.items() if peer for each in bindings):
                if binding.is_direct is ingress.is_direct:
                    audience = Audience.OWNER if ingress.is_direct else ingress.audience
                    yield binding.agent, Delivery(ingress._replace(peer=binding.peer, audience=audience), binding.path)
        named = self._by_peer.get(normalize_peer(ingress.channel, ingress.peer), []) if ingress.peer else []
        for binding in sorted((*named, *self._by_peer.get(None, ())), key=lambda binding: binding.rank):
            if binding.is_direct in (None, ingress.is_direct):
                yield binding.agent, Delivery(ingress, binding.path)
                if not binding.is_partial:
                    return
        yield None, Delivery(ingress, ())


def _parse_binding(path: KeyPath, binding: Any, channel: str, *, is_any_account: bool) -> _Binding:
    agent, match = agent_id(str(get(binding, "agentId"))), get(binding, "match")
    peer, guild = get(match, "peer", "id"), get(match, "guildId")
    is_partial = bool(get(match, "teamId") or get(match, "roles"))
    if peer is None:
        rank = 2 if guild or is_partial else 3 + is_any_account
        return _Binding(path, agent, False if guild else None, guild and str(guild), is_partial, rank)
    is_direct, name = get(match, "peer", "kind") in ("direct", "dm"), normalize_peer(channel, peer)
    # The config lists a guild and not all of its channels, so a binding for one of those may apply to any group.
    if name == "*" or (channel == "discord" and not is_direct):
        return _Binding(path, agent, is_direct, None, is_partial or bool(guild) or name != "*", 1)
    return _Binding(path, agent, is_direct, name, is_partial, 0)
