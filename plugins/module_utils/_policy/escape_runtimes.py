"""Models that run through a CLI backend or an ACP harness. Those are programs on the host, with tools of their own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from .._facts.stores import InstalledPlugins, Job
from .._json5.editor import KeyPath
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.names import agent_id
from .._openclaw.routing import ChatSettings, bindings_of
from .._openclaw.values import get, items, leaves
from .findings import Finding, agent_finding

_FIX = "Use OpenClaw's embedded runtime, or exempt the agent."
_MODEL_KEYS = frozenset(("model", "modelByChannel", "utilityModel", "modelPolicy"))
_INHERITED = ("model", "utilityModel", "modelPolicy", "subagents", "heartbeat", "compaction")
_STANDS_IN_FOR = {"claude-cli": "anthropic", "google-gemini-cli": "google"}
_DEFAULT_RUNTIMES = (None, "auto", "default")


class _Route(NamedTuple):
    """The backend that a model leads to, and the key that sends it there, unless its own name does."""

    backend: str
    path: KeyPath = ()


class RuntimeRules:
    def __init__(self, config: GatewayConfig, plugins: InstalledPlugins) -> None:
        self._config = config
        configured = [
            str(name).lower() for name, _entry in items(get(config.value, "agents", "defaults", "cliBackends"))
        ]
        self._backends = {*config.release.cli_backends, *plugins.cli_backends, *configured}
        self._named_for_all = [
            named for section in ("channels", "hooks") for named in _models_named(config.value, (section,))
        ]

    def escapes(self, agent: Agent, chats: Mapping[str, ChatSettings], jobs: Iterable[Job]) -> Iterator[Finding]:
        for path, model in self._reachable(agent):
            if route := self._route(agent, model):
                message = f"The model {model} runs through {route.backend}, on the host."
                yield agent_finding("host-runtime", agent.id, route.path or path, message, _FIX)
        for key, chat in chats.items():
            route = self._backend(chat.runtime) or (self._route(agent, chat.model) if chat.model else None)
            if route:
                message = f"The chat {key} has chosen a model that runs through {route.backend}, on the host."
                fix = "Clear it with the gateway's sessions.patch: model null."
                yield Finding("host-runtime", message, fix, route.path, agent.id)
        for job in jobs:
            for route in filter(None, (self._route(agent, model) for model in job.models)):
                message = f"The stored job {job.id} names a model that runs through {route.backend}, on the host."
                yield Finding(
                    "host-runtime", message, "Give it another with `openclaw cron edit`.", route.path, agent.id
                )
        yield from self._harnesses(agent)

    def _harnesses(self, agent: Agent) -> Iterator[Finding]:
        config = self._config
        path = config.origin(agent, "agentRuntime", "id")  # Older releases choose a runtime for the whole agent.
        if route := self._backend(get(config.value, *path)):
            yield agent_finding("host-runtime", agent.id, path, f"The runtime {route.backend} works on the host.", _FIX)
        paths = [(*binding, "type") for binding in bindings_of(config, agent)]
        if agent.path:
            paths.append((*agent.path, "runtime", "type"))
        for path in paths:
            if get(config.value, *path) == "acp":
                yield Finding("host-runtime", "An ACP harness works on the host.", _FIX, path, agent.id)

    def _reachable(self, agent: Agent) -> Iterator[tuple[KeyPath, str]]:
        """Each model that the config has the agent use, or offers it by an alias or as a backend's own."""
        config = self._config
        for key in _INHERITED:
            inner = () if key in _MODEL_KEYS else ("model",)
            yield from _models_named(config.value, config.origin(agent, key, *inner))
        for path, model in self._named_for_all:
            hook_agent = get(config.value, *path[:-1], "agentId")
            if not hook_agent or agent_id(str(hook_agent)) == agent.id:
                yield path, model
        for table in self._tables(agent):
            for model, entry in items(get(config.value, *table)):
                if get(entry, "alias") or self._backend(str(model).partition("/")[0]):
                    yield (*table, model), str(model)

    def _tables(self, agent: Agent) -> list[KeyPath]:
        """The tables of models that apply to an agent, its own first."""
        shared = ("agents", "defaults", "models")
        return [(*agent.path, "models"), shared] if agent.path else [shared]

    def _backend(self, name: object, path: KeyPath = ()) -> _Route | None:
        spelt = str(name).strip().lower()
        return _Route(spelt, path) if spelt in self._backends else None

    def _route(self, agent: Agent, model: str) -> _Route | None:
        provider, name = self._resolved(agent, model)
        if route := self._backend(provider):
            return route
        for path in self._runtime_paths(agent, provider, name):
            runtime = get(self._config.value, *path)
            if runtime not in _DEFAULT_RUNTIMES:
                return self._backend(runtime, path)
        return self._auth_route(provider)

    def _resolved(self, agent: Agent, model: str) -> tuple[str, str]:
        """A model's provider and name. It may be given by an alias, or without its provider."""
        model = model.strip().lower()
        for table in self._tables(agent):
            for key, entry in items(get(self._config.value, *table)):
                if model in (str(get(entry, "alias")).strip().lower(), str(key).lower().partition("/")[2]):
                    model = str(key).lower()
        provider, slash, name = model.partition("/")
        if slash:
            return provider.strip(), name.partition("@")[0]
        return ("anthropic" if model.startswith(("claude", "opus", "sonnet", "haiku")) else ""), model

    def _runtime_paths(self, agent: Agent, provider: str, name: str) -> Iterator[KeyPath]:
        """The keys that may choose a model's runtime, in the order in which OpenClaw tries them."""
        value, tables = self._config.value, self._tables(agent)
        providers = [("models", "providers", key) for key in _keys(value, ("models", "providers"), provider)]
        entries = [(*table, key) for table in tables for key in _keys(value, table, f"{provider}/{name}")]
        for path in providers:
            models = items(get(value, *path, "models"))
            entries += [(*path, "models", index) for index, entry in models if str(get(entry, "id")).lower() == name]
        entries += [(*table, key) for table in tables for key in _keys(value, table, f"{provider}/*")]
        return ((*entry, "agentRuntime", "id") for entry in (*entries, *providers))

    def _auth_route(self, provider: str) -> _Route | None:
        """An auth profile of a CLI serves that CLI's provider, unless the provider's order leaves it out."""
        config = self._config
        if not config.release.routes_by_auth_profile:
            return None
        order = get(config.value, "auth", "order", provider)
        for name, profile in items(get(config.value, "auth", "profiles")):
            route = self._backend(get(profile, "provider"), ("auth", "profiles", name, "provider"))
            if route and _STANDS_IN_FOR.get(route.backend) == provider and (not order or name in order):
                return route
        return None


def _keys(value: dict[str, Any], table: KeyPath, wanted: str) -> list[str]:
    return [key for key, _entry in items(get(value, *table)) if str(key).strip().lower() == wanted]


def _models_named(value: dict[str, Any], start: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    for path, leaf in leaves(get(value, *start), start):
        if isinstance(leaf, str) and not _MODEL_KEYS.isdisjoint(path):
            yield path, leaf
