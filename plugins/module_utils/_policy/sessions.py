"""Finds sessions by a key or a chat id, and says where each runs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from .._errors import SandboxError
from .._facts.snapshot import Snapshot
from .._openclaw.names import ScopeKey, agent_in
from .._openclaw.routing import Route, SandboxLayout, canonical_key, main_key, route
from .._openclaw.values import get
from .._openclaw.words import Mode, Scope

_DIRECT = re.compile(r"agent:[^:]+:(?:(?P<channel>[^:]+):)?(?:(?P<account>[^:]+):)?(?:direct|dm):(?P<sender>.+)")


@dataclass(frozen=True)
class Session:
    """`sandbox_key` is the key by which it gets its sandbox, which for a direct message may not be its own."""

    key: str
    sandbox_key: str
    route: Route
    known: bool  # The host has a stored chat, a record or a container for it.
    doubt: str | None = None


def is_key(text: str) -> bool:
    return text.strip().lower().startswith("agent:") or text.strip() in ("main", "global")


class Sessions:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._config = snapshot, snapshot.config

    @cached_property
    def _keys(self) -> dict[str, str]:
        """The key of each stored chat, registry row and container label, by its lower case."""
        labels = [sandbox.scope_key for sandbox in self._snapshot.sandboxes]
        labels += [aside.container.scope_key for aside in self._snapshot.set_aside]
        of_sandboxes = [key.bare for key in map(ScopeKey.of, labels) if key.scope is Scope.SESSION]
        return {key.lower(): key for key in (*(key for _agent, key in self._snapshot.chats.by_key), *of_sandboxes)}

    def matching(self, text: str) -> list[Session]:
        """A key gives its session, known or not. A chat id gives each known session that has all of it in its key."""
        if is_key(text):
            return [self._session(text.strip())]
        wanted = text.strip().lower()
        if not wanted:
            raise SandboxError("A session key or a chat id is empty. Give one, such as agent:main:main.")
        spellings = (f":{wanted}:", f":+{wanted}:")  # YAML drops a phone number's plus.
        keys = [key for lower, key in self._keys.items() if any(each in _without_agent(lower) for each in spellings)]
        return [self._session(key) for key in sorted(keys)]

    def others_in(self, layout: SandboxLayout, besides: Collection[str]) -> list[str]:
        """The other known sessions that this sandbox serves."""
        if layout.agent.scope is Scope.SESSION:
            return []
        named = {canonical_key(self._config, key).lower() for key in besides}
        return [key for key in self._by_container.get(layout.name, ()) if key.lower() not in named]

    @cached_property
    def _by_container(self) -> dict[str, list[str]]:
        served: dict[str, list[str]] = {}
        for key in sorted(self._keys.values()):
            layout = self._route(key).layout if agent_in(key) or self._config.default_agent else None
            if layout:
                served.setdefault(layout.name, []).append(key)
        return served

    def _route(self, key: str) -> Route:
        return route(self._config, key, self._snapshot.chats.find(self._config, key))

    def _session(self, key: str) -> Session:
        config, problem = self._config, self._snapshot.chats.problem
        stored = self._keys.get(canonical_key(config, key).lower())
        direct = _DIRECT.fullmatch(key.lower())
        # A stored chat shows that the key is a session's. So does a sandbox, unless it has the form of a sender's.
        is_own_session = self._snapshot.chats.find(config, key) or (stored and not (direct and direct["account"]))
        if direct and self._shares_main and not is_own_session:
            session = self._direct_message(key, direct)
        else:
            found = self._route(stored or key)
            session = Session(key, stored or key, self._with_senders(key, found), known=stored is not None)
        if problem:
            return replace(session, doubt=f"Its own choices are unknown, and may change this. {problem}")
        return session

    @property
    def _shares_main(self) -> bool:
        """Whether direct messages go to the main session."""
        return get(self._config.value, "session", "dmScope") in (None, "main")

    def _direct_message(self, key: str, direct: re.Match[str]) -> Session:
        config, agent = self._config, self._config.owner(key)
        main, lead = main_key(config, agent), "session.dmScope is main, so a direct message goes to the main session"
        if not config.release.derives_sender_key:
            found = self._route(main)
            return Session(key, main, found._replace(reason=f"{lead}, where {found.reason}"), known=False)
        channel, account = direct["channel"] or "unknown", direct["account"] or "default"
        own = f"agent:{agent.id}:{channel}:{account}:direct:{direct['sender']}"
        found = route(config, own, self._snapshot.chats.find(config, main))
        found = found._replace(reason=f"{lead}, but gets its sandbox as {own}: {found.reason}")
        doubts = list(self._doubts(direct))
        return Session(key, own, found, known=own in self._keys, doubt=" ".join(doubts) or None)

    def _doubts(self, direct: re.Match[str]) -> Iterator[str]:
        value = self._config.value
        if not direct["channel"]:
            yield "That depends on its channel, which the key does not name."
        elif not direct["account"] and get(value, "channels", direct["channel"], "accounts"):
            yield "That depends on the channel's account, which the key does not name."
        if get(value, "session", "identityLinks"):
            yield "session.identityLinks may give its sender another name."

    def _with_senders(self, key: str, found: Route) -> Route:
        config = self._config
        is_main = canonical_key(config, key) == main_key(config, found.agent)
        differs = found.agent.mode is Mode.NON_MAIN or (found.sandboxed and found.agent.scope is Scope.SESSION)
        if is_main and differs and self._shares_main and config.release.derives_sender_key:
            return found._replace(reason=f"{found.reason}. A direct message in it gets a sandbox by its sender")
        return found


def _without_agent(key: str) -> str:
    return ":" + re.sub(r"^agent:[^:]+:", "", key) + ":"
