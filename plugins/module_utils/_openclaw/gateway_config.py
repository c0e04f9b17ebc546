"""A gateway's agents and their effective sandbox settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._errors import SandboxError
from .._json5.editor import KeyPath
from .names import SHARED, ScopeKey, agent_id, agent_in, qualified
from .paths import Paths, absolute
from .releases import Release
from .schema import roster, sandbox_paths, suggestion
from .secrets import secrets_in
from .security import Bind
from .values import DEFAULT_SANDBOX, dotted, get, leaves
from .variables import Unresolved
from .words import ACCESS, MODES, SCOPES, Access, Mode, Scope

ENGINES = ("docker", "podman")
SYSTEM_SOCKET = "/var/run/docker.sock"

DOCKER_DEFAULTS: dict[str, Any] = {
    "containerPrefix": "openclaw-sbx-",
    "workdir": "/workspace",
    "readOnlyRoot": True,
    "tmpfs": ["/tmp", "/var/tmp", "/run"],
    "network": "none",
    "capDrop": ["ALL"],
    "env": {"LANG": "C.UTF-8"},
}
_DEFAULTS: dict[str, Any] = {
    "mode": "off",
    "backend": "docker",
    "scope": "agent",
    "workspaceAccess": "none",
    "docker": DOCKER_DEFAULTS,
    "browser": {"enabled": False, "image": "openclaw-sandbox-browser:bookworm-slim"},
    "prune": {"idleHours": 24, "maxAgeDays": 7},
    "ssh": {},
}
_SECTIONS = ("docker", "browser", "prune", "ssh")


def effective(defaults: dict[str, Any], own: dict[str, Any], release: Release) -> dict[str, Any]:
    """An agent's whole sandbox block: OpenClaw's defaults, then the config's, then the agent's own."""
    given = {**defaults, **own}
    if "perSession" in given:
        given.setdefault("scope", "session" if given.pop("perSession") else SHARED)
    settings = {**_DEFAULTS, **given}
    built_in = {**_DEFAULTS, "docker": {"image": release.default_image, **DOCKER_DEFAULTS}}
    for name in _SECTIONS:
        inherited = {**built_in[name], **defaults.get(name, {})}
        mine = {} if settings["scope"] == SHARED else own.get(name, {})
        section = settings[name] = {**inherited, **mine}
        for key in {"env", "ulimits"} & mine.keys():
            section[key] = {**inherited.get(key, {}), **mine[key]}
        section["binds"] = inherited.get("binds", []) + mine.get("binds", [])
        if not section["binds"]:
            del section["binds"]
    return settings


@dataclass(frozen=True)
class Agent:
    """`path` leads to the agent's entry in the config. The implicit main agent and removed agents have none."""

    id: str
    path: KeyPath | None
    workspace: str
    root: str
    settings: dict[str, Any]
    own_workspace: str
    own_root: str

    @property
    def mode(self) -> Mode:
        return Mode(self.settings["mode"])

    @property
    def scope(self) -> Scope:
        return Scope(self.settings["scope"])

    @property
    def access(self) -> Access:
        return Access(self.settings["workspaceAccess"])

    @property
    def backend(self) -> str:
        return str(self.settings["backend"]).strip().lower()

    @property
    def docker(self) -> Mapping[str, Any]:
        docker: Mapping[str, Any] = self.settings["docker"]
        return docker

    @property
    def images(self) -> dict[str, str]:
        """The images that its sandboxes need, by the section that names them."""
        sections = ("docker", "browser") if self.settings["browser"]["enabled"] else ("docker",)
        return {section: self.settings[section]["image"] for section in sections}

    @property
    def bind_sources(self) -> list[str]:
        """The host paths that its settings bind, into the sandbox or the browser."""
        return [Bind.parse(text).source for at in ("docker", "browser") for text in self.settings[at].get("binds", ())]

    @property
    def uses_containers(self) -> bool:
        return self.mode is not Mode.OFF and self.backend in ENGINES


@dataclass(frozen=True)
class GatewayConfig:
    """One gateway as OpenClaw would see it. `value` has its variables expanded, and has passed the schema."""

    value: dict[str, Any]
    paths: Paths
    release: Release

    def __post_init__(self) -> None:
        entries = [("agents", "defaults"), *self._entries.values()]
        needed = [(*entry, *key) for entry in entries for key in (("workspace",), ("tools", "exec", "host"))]
        needed += [*sandbox_paths(self.value), ("tools", "exec", "host")]
        needed += [("session", key) for key in ("scope", "dmScope", "groupScope", "store")]
        for start in needed:
            for path, value in leaves(get(self.value, *start), start):
                if isinstance(value, Unresolved) and not {"env", "setupCommand", "ssh"} & set(path):
                    raise SandboxError(
                        f"{dotted(path)} depends on a variable that is not set here: {value}. "
                        "Add the gateway service's value to openclaw_environment (the modules' env option)."
                    )
        for agent in self.agents.values():
            for key, words in (("mode", MODES), ("scope", SCOPES), ("workspaceAccess", ACCESS)):
                if agent.settings[key] not in words:
                    raise SandboxError(
                        f"Agent {agent.id} has the {key} {agent.settings[key]!r}, which this collection cannot "
                        f"judge. Use one of {', '.join(words)}."
                    )

    @cached_property
    def secrets(self) -> set[str]:
        return secrets_in(self.value)

    @cached_property
    def _entries(self) -> dict[str, KeyPath]:
        return roster(self.value)

    @cached_property
    def default_agent(self) -> str | None:
        names = list(self._entries) or ["main"]
        marked = [name for name, path in self._entries.items() if get(self.value, *path, "default") is True]
        if marked or len(names) == 1 or self.release.first_agent_is_default:
            return (marked or names)[0]
        return None

    @cached_property
    def agents(self) -> dict[str, Agent]:
        return {name: self._resolve(name) for name in self._entries or ["main"]}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return effective(get(self.value, *DEFAULT_SANDBOX, default={}), {}, self.release)

    @cached_property
    def roots(self) -> list[str]:
        """The folders that hold sandbox directories, the default one included: the config may have moved on."""
        return sorted({self.paths.sandboxes, *(agent.root for agent in self.agents.values())})

    @property
    def all_roots(self) -> tuple[str, ...]:
        """The roots, and the folder in which OpenClaw keeps the skills of sandboxes that work in the workspace."""
        return (*self.roots, self.paths.skills_workspaces)

    @property
    def container_agents(self) -> list[Agent]:
        """The agents whose sandboxes are containers."""
        return [agent for agent in self.agents.values() if agent.uses_containers]

    def agent(self, name: str) -> Agent:
        """An agent that the config lacks gets the default settings, as in OpenClaw."""
        return self.agents.get(name) or self._resolve(name)

    def configured(self, name: str) -> Agent:
        if agent_id(name) not in self.agents:
            raise SandboxError(f"The config has no agent {name!r}. {suggestion(name, self.agents)}")
        return self.agents[agent_id(name)]

    def owner(self, key: str) -> Agent:
        """The agent of a session key or scope key."""
        bare = ScopeKey.of(key).bare  # A key such as `global` names no agent, but may carry its workspace's hash.
        by_workspace = (agent.id for agent in self.agents.values() if qualified(bare, agent.own_workspace) == key)
        return self.agent(agent_in(key) or next(by_workspace, None) or self.default_agent or next(iter(self.agents)))

    def origin(self, agent: Agent, *path: str, inherited: KeyPath = ("agents", "defaults")) -> KeyPath:
        """The key that decides `path` for this agent: its own if it has one, else the one under `inherited`."""
        ignored = agent.scope is Scope.SHARED and path[0] == "sandbox" and path[1] in _SECTIONS
        if agent.path and not ignored and get(self.value, *agent.path, *path) is not None:
            return (*agent.path, *path)
        return (*inherited, *path)

    def _resolve(self, name: str) -> Agent:
        path = self._entries.get(name)
        entry = get(self.value, *path) if path else {}
        settings = effective(get(self.value, *DEFAULT_SANDBOX, default={}), entry.get("sandbox", {}), self.release)
        root = absolute(settings.get("workspaceRoot") or self.paths.own_sandboxes, self.paths.home)
        workspace, view = absolute(self._workspace(name, entry), self.paths.home), self.paths.view
        return Agent(name, path, view.on_host(workspace), view.on_host(root), settings, workspace, root)

    def _workspace(self, name: str, entry: dict[str, Any]) -> str:
        own = str(entry.get("workspace") or "").strip()
        common = str(get(self.value, "agents", "defaults", "workspace") or "").strip()
        if own:
            return own
        if name == self.default_agent:
            return common or self.paths.own_default_workspace(self.release)
        if common and self.release.agents_nest_in_workspace:
            return f"{common}/{name}"
        return f"{self.paths.own_state}/workspace-{name}"
