"""The settings that the team and production profiles write where the config and the inventory leave them unset."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Collection
from typing import Any

from .._errors import SandboxError, listed
from .._facts.containers import EngineLimits
from .._host import trees
from .._host.engine.limits import read_limits
from .._host.originals import Originals
from .._host.stores.pairings import read_channel_state
from .._json5.editor import KeyPath
from .._openclaw.audience import resolve_senders
from .._openclaw.gateway_config import Agent
from .._openclaw.routing import main_layout
from .._openclaw.values import DEFAULT_SANDBOX, get
from .._openclaw.words import Access, Scope
from .._policy.escape_senders import SEPARATE_DM_SCOPE, has_untrusted_senders
from .._policy.inventory import as_lines, setting_for
from .._policy.limits import DEFAULT_DOCKER, LIMIT_KEYS, is_memory_limit, select_limits
from .._policy.profiles import Profile
from .installation import Installation
from .read import SandboxReader

_IMAGE: KeyPath = (*DEFAULT_DOCKER, "image")
_SCOPE: KeyPath = (*DEFAULT_SANDBOX, "scope")
_DM_SCOPE: KeyPath = ("session", "dmScope")


class ProfileDefaults:
    """The defaults for the config `value`. The host is read only for the keys that `is_unset` accepts."""

    def __init__(self, installation: Installation, value: dict[str, Any], is_unset: Callable[[KeyPath], bool]) -> None:
        self._installation, self._value, self._is_unset = installation, value, is_unset
        self._config = installation.config_of(value)

    def select_image(self) -> dict[KeyPath, Any]:
        return {_IMAGE: _select_image(self._installation)} if self._is_unset(_IMAGE) else {}

    def select_limits(self, is_eligible: Callable[[KeyPath], bool]) -> dict[KeyPath, Any]:
        paths = {key: (*DEFAULT_DOCKER, key) for key in LIMIT_KEYS}
        unset = [key for key, path in paths.items() if self._is_unset(path) and is_eligible(path)]
        docker = get(self._value, *DEFAULT_DOCKER, default={})
        if "memory" not in unset and not is_memory_limit(docker.get("memory")):
            unset = [key for key in unset if key != "memorySwap"]
        if not (unset and self._config.container_agents):
            return {}
        limits = select_limits(docker, self._read_engine_limits())
        return {paths[key]: limits[key] for key in unset if key in limits}

    def _read_engine_limits(self) -> EngineLimits:
        """A preview assumes that an engine which is still to be installed enforces every limit."""
        engines = []
        for backend in {agent.backend for agent in self._config.container_agents}:
            with contextlib.suppress(SandboxError):  # A real run reports this, or installs the engine and retries.
                engines.append(read_limits(self._installation.engines[backend]))
        host_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        unenforced = frozenset(key for engine in engines for key in engine.unenforced)
        return EngineLimits(unenforced, min((engine.total_memory for engine in engines), default=host_memory))

    def select_scopes(self, profile: Profile, exempt: Collection[str]) -> tuple[dict[KeyPath, Any], str | None]:
        """Return the settings that keep untrusted senders apart, and a note with the reason."""
        config = self._config
        senders = resolve_senders(config, read_channel_state(config, self._installation.variables))
        agents = [
            agent
            for agent in config.agents.values()
            if agent.id not in exempt and has_untrusted_senders(agent, senders[agent.id], profile)
        ]
        settings: dict[KeyPath, Any] = {}
        unscoped = {
            self._get_scope_path(agent, is_for_all=len(agents) == len(config.agents)): agent for agent in agents
        }
        for path, agent in unscoped.items():
            if self._is_scope_unset(agent if path != _SCOPE else None):
                settings[path] = Scope.SESSION.value
        if agents and self._is_unset(_DM_SCOPE):
            settings[_DM_SCOPE] = SEPARATE_DM_SCOPE
        audiences = [
            f"{agent.id} ({senders[agent.id].audience}, by channels.{', channels.'.join(senders[agent.id].channels)})"
            for agent in agents
        ]
        keys = ", ".join(dict.fromkeys(f"{path[-1]}: {value}" for path, value in settings.items()))
        note = (
            f"These agents have untrusted senders, who are kept apart with {keys}. Their earlier conversations and "
            f"files stay on the host, and each sender starts anew:{listed(audiences)}"
        )
        return settings, note if settings else None

    @staticmethod
    def _get_scope_path(agent: Agent, *, is_for_all: bool) -> KeyPath:
        """An agent that only its owner reaches keeps its sandbox, so the default is set only if it suits all."""
        return (*agent.path, "sandbox", "scope") if agent.path and not is_for_all else _SCOPE

    def _is_scope_unset(self, agent: Agent | None) -> bool:
        blocks = [DEFAULT_SANDBOX, *([(*agent.path, "sandbox")] if agent and agent.path else [])]
        has_older_key = any(get(self._value, *block, "perSession") is not None for block in blocks)
        inherits_none = len(blocks) == 1 or get(self._value, *_SCOPE) is None
        return self._is_unset((*blocks[-1], "scope")) and inherits_none and not has_older_key


def check_no_work_is_left(installation: Installation, after: dict[str, Any], scope_paths: Collection[KeyPath]) -> None:
    """Raise if setting session scope at `scope_paths` takes an agent out of a directory that holds work."""
    try:
        before = installation.config()
    except SandboxError:  # The rollout repairs an invalid config, which has served no turn.
        return
    config, originals = installation.config_of(after), Originals(before, installation.gateway.package_folder())
    stranded = {}
    for agent in before.container_agents:
        path, directory = (
            config.origin(config.agent(agent.id), "sandbox", "scope"),
            main_layout(before, agent).directory,
        )
        is_in_use = agent.scope is Scope.AGENT and agent.access is not Access.RW and os.path.isdir(directory)
        if path in scope_paths and is_in_use and trees.holds_work(directory, originals):
            stranded[directory] = (agent, path)
    if stranded:
        separate, share = (
            as_lines(setting_for(agent, path, scope.value) for agent, path in stranded.values())
            for scope in (Scope.SESSION, Scope.AGENT)
        )
        raise SandboxError(
            f"Untrusted senders share a directory that holds work, so nothing was changed:{listed(list(stranded))}\n"
            f"To give each sender an empty one and leave those files, add this to the inventory:\n{separate}\n"
            f"To let them go on sharing it, add this instead:\n{share}"
        )


def _select_image(installation: Installation) -> str:
    """Return the default image that the host already uses, or else that of the installed release."""
    release, proof = installation.gateway.installed_release(), installation.record.proof
    sources: tuple[Callable[[], list[str]], ...] = (
        lambda: [str(get(installation.document.value, *_IMAGE))],
        lambda: _list_container_images(installation),
        lambda: [entry.partition(" ")[2] for entry in proof.basis.images] if proof else [],
    )
    for list_images in sources:
        in_use = release.default_image_names.intersection(list_images())
        if in_use:
            return release.default_image if release.default_image in in_use else min(in_use)
    return release.default_image


def _list_container_images(installation: Installation) -> list[str]:
    with contextlib.suppress(SandboxError):  # The rollout may repair an invalid config. Other errors recur later.
        sandboxes = SandboxReader(installation).snapshot().sandboxes
        return [each.container.setup.image for each in sandboxes if each.container and each.container.setup]
    return []
