"""Which directories a request names, and whether they may go."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .._errors import SandboxError, listed
from .._facts.directories import History
from .._facts.snapshot import Sandbox, Snapshot
from .._openclaw.names import SHARED
from .._openclaw.routing import canonical_key, main_key, main_layout, route
from .._openclaw.words import Access
from .directories import keys_by_directory
from .provision_plan import has_own_sandbox, sandboxes_named
from .reasons import Reason
from .retention import Retention
from .sessions import Sessions, is_key


@dataclass(frozen=True)
class Selection:
    """Agents by id, and sessions by the key of their sandbox."""

    agents: Sequence[str]
    sessions: Sequence[str]

    @classmethod
    def of(cls, snapshot: Snapshot, agents: Sequence[str], sessions: Sequence[str]) -> Selection:
        for text in sessions:
            if not is_key(text):
                raise SandboxError(
                    f"{text!r} is not a session key. Look a chat id up with sandbox_info or session.yml."
                )
        return cls([snapshot.config.configured(name).id for name in agents], [key.strip() for key in sessions])

    def with_senders(self, snapshot: Snapshot) -> Selection:
        """With the keys by which direct messages get their sandboxes, where those are their senders' own."""
        sessions, config = Sessions(snapshot), snapshot.config
        found = (session for key in self.sessions for session in sessions.matching(key))
        own = [each.sandbox_key for each in found if each.sandbox_key != main_key(config, each.route.agent)]
        return replace(self, sessions=list(dict.fromkeys((*self.sessions, *own))))

    def sandboxes(self, snapshot: Snapshot) -> list[Sandbox]:
        """A session that runs on the host has none, whichever one its agent has."""
        sandboxed = [key for key in self.sessions if route(snapshot.config, key, None).sandboxed]
        return sandboxes_named(snapshot, self.agents, sandboxed)

    def directories(self, snapshot: Snapshot) -> list[str]:
        """Those in use now, whether or not they exist, and those that exist under earlier names."""
        config = snapshot.config
        layouts = [
            main_layout(config, config.agents[name]) for name in self.agents if has_own_sandbox(config.agents[name])
        ]
        layouts += filter(None, (route(config, key, None).layout for key in self.sessions))
        found = [layout.directory for layout in layouts if layout.agent.access is not Access.RW]
        keys, sessions = keys_by_directory(snapshot), {canonical_key(config, key) for key in self.sessions}
        for path in (path for root in config.roots for path in snapshot.directories[root]):
            key = keys.get(posixpath.basename(path))
            if key and (key in sessions or (key != SHARED and config.owner(key).id in self.agents)):
                found.append(path)
        return list(dict.fromkeys(found))


def check_removal(snapshot: Snapshot, selection: Selection, trash_of: Mapping[str, str]) -> None:
    """`trash_of` has the real path of the trash that would take each directory that exists."""
    config, sessions = snapshot.config, Sessions(snapshot)
    snapshot.chats.check_read()
    for key in selection.sessions:
        layout = route(config, key, None).layout
        others = (
            sessions.others_in(layout, selection.sessions) if layout and layout.agent.id not in selection.agents else []
        )
        if others:
            raise SandboxError(
                f"The sandbox of {key} also serves these sessions, so nothing was changed:{listed(others, 10)}\n"
                "To start them all afresh, name the agent in sandbox_directory."
            )
    going = {sandbox.name for sandbox in selection.sandboxes(snapshot)}
    staying = [each.container for each in snapshot.sandboxes if each.container and each.name not in going]
    retention = Retention(snapshot, History({}, (), ()), [*snapshot.others, *staying], None)
    for path, trash in trash_of.items():
        if path in config.roots:
            problem = "is the shared sandbox's, and holds the files of every agent. Give its agents another scope first"
        elif retention.protection(path) in (Reason.MOUNTED, Reason.IN_CONFIG):
            problem = "is mounted by another container, or holds a configured workspace or bind. End that first"
        elif retention.is_within_reach(trash):
            problem = f"would go to {trash}, which a sandbox can reach. Move the root, or that mount"
        else:
            continue
        raise SandboxError(f"Nothing was changed. {path} {problem}.")
