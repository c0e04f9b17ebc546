"""Reads a host into a snapshot."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from .._errors import SandboxError
from .._facts.containers import Container, EngineState, Image, SetAside
from .._facts.gateway import Load, LoadSigns
from .._facts.snapshot import Sandbox, Snapshot
from .._facts.stores import RegistryEntry
from .._host import files
from .._host.clock import now
from .._host.disk import list_prompt_files, read_disk
from .._host.engine import containers, images
from .._host.engine.limits import read_limits
from .._host.stores.attestations import legacy_state
from .._host.stores.chats import read_chats
from .._host.stores.jobs import read_jobs
from .._host.stores.marker import read_marker
from .._host.stores.pairings import read_channel_state
from .._host.stores.plugins import read_plugins
from .._host.stores.registry.base import Registry
from .._host.stores.registry.formats import open_registry
from .._host.threads import parallel_map
from .._openclaw.gateway_config import ENGINES, GatewayConfig
from .._openclaw.includes import ConfigDocument
from .._openclaw.names import SANDBOX_NAME
from .._openclaw.routing import main_layout
from .._openclaw.words import Mode
from .._policy import ownership
from .._policy.directories import directories_in_use
from .._policy.drift import drift_of, layouts_for
from .._policy.limits import LIMIT_KEYS
from .._policy.load import judge_load, wants_answer
from .installation import Installation


class SandboxReader:
    """A gateway with its registry and its engines, as one config describes it: the one on disk, or `document`."""

    def __init__(self, installation: Installation, document: ConfigDocument | None = None) -> None:
        self.installation = installation
        self.config = installation.config(document)
        self.engines = installation.engines
        self.registry: Registry = open_registry(installation.paths, installation.release)

    def examine(self, container: Container) -> Container | None:
        return containers.examine(self.engines[container.backend], container)

    def complete_snapshot(self, *, with_turns: bool = False) -> Snapshot:
        """A snapshot in which every engine could be read."""
        snapshot = self.snapshot(with_turns=with_turns)
        if snapshot.unread_engines:
            raise SandboxError(" ".join(snapshot.unread_engines.values()))
        return snapshot

    def snapshot(self, *, with_load: bool = False, with_turns: bool = False, backends: Iterable[str] = ()) -> Snapshot:
        """`backends` are engines to read besides those in use. One that is out of reach is noted, and no error."""
        installation, config = self.installation, self.config
        # Calls to the gateway take seconds, so they come first and leave the rest fresh.
        gateway = installation.gateway_state
        load = read_load(installation) if with_load else None
        turns = installation.gateway.turns(gateway, config) if with_turns else None
        # Records before containers: one whose container then turns out to be missing has really lost it.
        records = self.registry.records()
        directories = {root: _sandbox_directories(root) for root in config.all_roots}
        engines, everything = self._read_engines({*backends, *_backends_in_use(config, records, directories)})
        unread = {backend for backend, engine in engines.items() if engine.read_problem}

        aside = {container.id: found for container in everything if (found := SetAside.of(container))}
        everything = [each for each in everything if not each.is_at_rest]
        ours = self._ours([each for each in everything if each.id not in aside], records)
        unknown_kinds: list[Container] = []
        if not config.release.known:
            self._check_registry_exists(in_use=bool(gateway.process or ours or any(directories.values())))
            unknown_kinds = self._find_unknown_kinds(ours.values(), records)
            for container in unknown_kinds:
                del ours[container.id]
        examined = list(filter(None, parallel_map(self.examine, ours.values())))
        readable = [record for record in records if record.backend not in unread]
        sandboxes = ownership.join(config, examined, readable)

        layouts = [main_layout(config, agent) for agent in config.agents.values()]
        layouts += [layout for sandbox in sandboxes if sandbox.container for layout in layouts_for(config, sandbox)]
        sources = [bind.source for container in everything for bind in container.binds]
        home = os.environ["HOME"] if config.paths.view.root else config.paths.env["HOME"]
        sources.append(home)
        snapshot = Snapshot(
            now=now(),
            config=config,
            gateway=gateway,
            gateway_container=installation.gateway.container(),
            home=home,
            marker=read_marker(config.paths),
            proof=installation.record.proof,
            installed_release=installation.gateway.installed_release(),
            host_programs=installation.gateway.programs(installation.gateway_state.process),
            chats=read_chats(config),
            jobs=read_jobs(config),
            plugins=read_plugins(config),
            sandboxes=sandboxes,
            others=[container for container in everything if container.id not in ours],
            engines=engines,
            engine_sockets=self.engines.sockets(),
            images=self._images(sandboxes, engines.keys() - unread),
            registry_problem=self.registry.read_only(),
            disk=read_disk(config, layouts, [*directories, *sources]),
            directories=directories,
            set_aside=[each for each in aside.values() if each.gateway == SetAside.mark_of(config.paths.config)],
            legacy_state=legacy_state(config, directories_in_use(config, directories)),
            unknown_kinds=[container.name for container in unknown_kinds],
            channel_state=read_channel_state(config, installation.variables),
            load=load,
            turns=turns,
        )
        workspaces = {config.agents[name].workspace for name, senders in snapshot.senders.items() if senders.channels}
        snapshot = replace(snapshot, prompt_files={at: list_prompt_files(at, config.release) for at in workspaces})
        if gateway.service and any(engine.gateway_lacks_group for engine in engines.values()):
            snapshot = replace(snapshot, bystanders=installation.gateway.bystanders(gateway.service))
        return replace(snapshot, sandboxes=[replace(each, drift=drift_of(snapshot, each)) for each in sandboxes])

    def _check_registry_exists(self, *, in_use: bool) -> None:
        """A later release may keep its state elsewhere, so a missing database is empty only on an unused host."""
        if in_use and not self.registry.exists():
            raise SandboxError(
                f"OpenClaw {self.config.release.version} has no database at {self.config.paths.database}, so its "
                "sandbox registry is unknown. If its state is in another store, upgrade this collection. Otherwise "
                "start the gateway once."
            )

    def _find_unknown_kinds(self, ours: Iterable[Container], records: Sequence[RegistryEntry]) -> list[Container]:
        by_name, unknown_rows = {record.name: record for record in records}, self.registry.list_unknown_kinds()
        return [
            container
            for container in ours
            if container.name in unknown_rows
            or not ownership.is_known_kind(self.config, container, by_name.get(container.name))
        ]

    def _read_engines(self, backends: Collection[str]) -> tuple[dict[str, EngineState], list[Container]]:
        found: dict[str, Container] = {}
        gateway, seen, states = self.installation.gateway, self.installation.gateway_state, {}
        for backend in sorted(backends):
            problem, unenforced = None, frozenset[str]()
            try:
                for container in containers.list_all(self.engines[backend]):
                    # Both backends may lead to one engine. Podman's containers have its name in theirs.
                    if container.id not in found or "podman-" in container.name:
                        found[container.id] = container
                if any(agent.docker.keys() & LIMIT_KEYS for agent in self.config.container_agents):
                    unenforced = read_limits(self.engines[backend]).unenforced
            except SandboxError as error:
                problem = str(error)
            program = gateway.engine_program(seen.process, backend)
            states[backend] = replace(
                self.engines.state(backend, seen.groups, problem, program), unenforced_limits=unenforced
            )
        return states, list(found.values())

    def _ours(self, everything: Sequence[Container], records: Sequence[RegistryEntry]) -> dict[str, Container]:
        folders = [*self.config.all_roots, *(agent.workspace for agent in self.config.agents.values())]
        real = {folder: os.path.realpath(folder) for folder in folders}
        by_name = {(record.backend, record.name): record for record in records}
        return {
            container.id: container
            for container in everything
            if ownership.is_ours(self.config, container, by_name.get((container.backend, container.name)), real)
        }

    def _images(self, sandboxes: Sequence[Sandbox], backends: Collection[str]) -> dict[tuple[str, str], Image | None]:
        agents = [*self.config.agents.values(), *(sandbox.agent for sandbox in sandboxes)]
        wanted = {(agent.backend, name) for agent in agents for name in agent.images.values()}
        return {
            (backend, name): images.find(self.engines[backend], name) for backend, name in wanted if backend in backends
        }


def read_load(installation: Installation) -> Load | None:
    """Whether the gateway has loaded the config on disk. None unless it runs a known release."""
    gateway, process = installation.gateway, installation.gateway_state.process
    if not (process and installation.gateway_state.release):
        return None
    config, document, last = installation.config(), installation.document, installation.record.load
    changed = files.last_change(document.sources)
    signs = LoadSigns(document, changed, gateway.reload_events(process, config, changed))
    load = judge_load(config, process, signs, last, now())
    if process.listening and wants_answer(load, config):
        return judge_load(config, process, replace(signs, answer=gateway.config_answer(process, config)), last, now())
    return load


def _backends_in_use(
    config: GatewayConfig, records: Sequence[RegistryEntry], directories: Mapping[str, Sequence[str]]
) -> set[str]:
    """The engines that have or had a part here. A host that never sandboxed needs none."""
    has_sandboxed = any(directories.values())
    backends = {agent.backend for agent in config.agents.values() if agent.mode is not Mode.OFF or has_sandboxed}
    backends.update(record.backend for record in records)
    return backends.intersection(ENGINES)


def _sandbox_directories(root: str) -> list[str]:
    entries = files.children(root)
    return [
        entry.path for entry in entries if SANDBOX_NAME.fullmatch(entry.name) and entry.is_dir(follow_symlinks=False)
    ]
