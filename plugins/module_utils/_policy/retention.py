"""Which sandbox directories a prune takes. Every doubt keeps the directory."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._facts.containers import Container
from .._facts.directories import History, TreeSummary
from .._facts.snapshot import Snapshot
from .._openclaw.names import SANDBOX_NAME, SHARED, sha256, slug, slugs_ever
from .._openclaw.paths import lineage
from .._openclaw.times import DAY
from .._openclaw.words import Scope
from .directories import keys_by_directory
from .reasons import Reason, Verdict


class Mounts:
    """Answers whether any container reaches a folder, in a time that does not grow with their number."""

    def __init__(self, containers: Iterable[Container], real: Mapping[str, str]) -> None:
        binds = [(each, real.get(bind.source, bind.source)) for each in containers for bind in each.binds]
        self._at_or_below = {folder for _container, source in binds for folder in lineage(source)}
        self._sources = {source for _container, source in binds}
        # A monitoring or backup container may mount all of /home. A sandbox that does so can work in it.
        self.by_sandboxes = {source for container, source in binds if container.is_sandbox}

    def reach(self, path: str) -> bool:
        near = path in self._at_or_below or posixpath.dirname(path) in self._sources
        return near or not self.by_sandboxes.isdisjoint(lineage(path))


@dataclass(frozen=True)
class Retention:
    """`staying` are the containers that outlast this prune."""

    snapshot: Snapshot
    history: History
    staying: Sequence[Container]
    idle_days: int | None

    def real(self, path: str) -> str:
        root, name = posixpath.split(path)
        return posixpath.join(self.snapshot.disk.real[root], name)

    @cached_property
    def mounts(self) -> Mounts:
        return Mounts(self.staying, self.snapshot.disk.real)

    @cached_property
    def configured(self) -> set[str]:
        """The folders that the config gives to sandboxes, whether or not a container has them now."""
        agents = self.snapshot.config.agents.values()
        paths = (path for agent in agents for path in (agent.workspace, *agent.bind_sources))
        return {self.snapshot.disk.real[path] for path in paths}

    @cached_property
    def _holding_configured(self) -> set[str]:
        return {folder for path in self.configured for folder in lineage(path)}

    @cached_property
    def _recorded_use(self) -> dict[str, int]:
        times: dict[str, int] = {}
        for sandbox in self.snapshot.sandboxes:
            name = slug(sandbox.scope_key)
            times[name] = max(times.get(name, 0), sandbox.last_used)
        return times

    @cached_property
    def _homes(self) -> set[str]:
        config = self.snapshot.config
        past = [
            path for path in self.history.workspaces if posixpath.dirname(config.paths.locate(path)) not in config.roots
        ]
        common = [*past, f"{config.paths.own_state}/workspace", f"{config.paths.home}/.openclaw/workspace"]
        homes = {
            slug(each.scope_key)
            for each in self.snapshot.sandboxes
            if each.parsed_key.scope is Scope.AGENT and each.agent.id in config.agents
        }
        for agent in config.agents.values():
            own = [agent.own_workspace, f"{config.paths.own_state}/workspace-{agent.id}"]
            homes |= slugs_ever(f"agent:{agent.id}", own + common)
        return homes

    @cached_property
    def _known(self) -> set[str]:
        return {*keys_by_directory(self.snapshot), *self._homes}

    @cached_property
    def shared_roots(self) -> set[str]:
        """The roots that are, or once were, a shared sandbox's own directory."""
        config = self.snapshot.config
        roots = {agent.root for agent in config.agents.values() if agent.scope is Scope.SHARED}
        if any(sandbox.scope_key == SHARED for sandbox in self.snapshot.sandboxes):
            roots.update(config.roots)
        return roots | {root for root in config.roots if root in self.history.once_shared or self._attested(root)}

    def _attested(self, path: str) -> int:
        real = self.snapshot.disk.real.get(path) or self.real(path)
        names = (path, real, *self.snapshot.config.paths.view.own_names(path))
        return max(self.history.attested.get(sha256(name), 0) for name in names)

    def recorded_use(self, path: str) -> int:
        return max(self._recorded_use.get(posixpath.basename(path), 0), self._attested(path))

    def _may_be_shared_files(self, path: str) -> bool:
        root, name = posixpath.split(path)
        if not SANDBOX_NAME.fullmatch(name):
            return True
        return root in self.shared_roots and name not in self._known and not self._attested(path)

    def protection(self, path: str) -> Reason | None:
        """Why a directory stays, as far as can be told without looking into it."""
        if self.mounts.reach(self.real(path)):
            return Reason.MOUNTED
        if self.real(path) in self._holding_configured:
            return Reason.IN_CONFIG
        if self._may_be_shared_files(path):
            return Reason.MAYBE_SHARED_FILES
        return Reason.RECENTLY_USED if self.snapshot.now - self.recorded_use(path) <= DAY else None

    def judge(self, path: str, tree: TreeSummary, trash: str, *, over_budget: bool = False) -> Verdict:
        """For a directory without `protection`. `trash` is the real path of the trash that would take it."""
        idle = self.snapshot.now - self.last_use(path, tree)
        if tree.problem:
            return Verdict(False, Reason.UNREADABLE)
        if idle <= DAY:
            return Verdict(False, Reason.RECENTLY_USED)
        if not tree.holds_work:
            return Verdict(True, Reason.NOTHING_WRITTEN)
        if posixpath.basename(path) in self._homes:
            return Verdict(False, Reason.AGENT_HOME)
        expired = bool(self.idle_days and idle > self.idle_days * DAY)
        if not (expired or over_budget):
            return Verdict(False, Reason.HOLDS_WORK)
        if self.is_within_reach(trash):
            return Verdict(False, Reason.TRASH_IS_MOUNTED)
        return Verdict(True, Reason.EXPIRED if expired else Reason.OVER_BUDGET)

    def is_within_reach(self, trash: str) -> bool:
        """Whether a sandbox could get at this real path."""
        return any(folder in self.configured or folder in self.mounts.by_sandboxes for folder in lineage(trash))

    def last_use(self, path: str, tree: TreeSummary) -> int:
        return max(tree.modified, self.recorded_use(path))
