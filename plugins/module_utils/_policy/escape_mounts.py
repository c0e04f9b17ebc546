"""Mounts that give a sandbox a way to the host."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from .._facts.snapshot import Snapshot
from .._openclaw.gateway_config import Agent, GatewayConfig
from .._openclaw.mounts import build_share_bind
from .._openclaw.paths import inside, overlap
from .._openclaw.routing import SandboxLayout, main_layout
from .._openclaw.security import Bind
from .._openclaw.spec import configured_binds
from .._openclaw.values import DEFAULT_SANDBOX, get, items
from .._openclaw.words import Access, Scope
from .findings import Finding, agent_finding
from .inventory import setting_for
from .ownership import sharers
from .profiles import Profile

_ENGINE_SOCKET = re.compile(r"/(?:docker|podman|containerd|crio)[^/]*\.sock$")
# In anyone's home, these hold credentials.
_CREDENTIALS = (
    *(".ssh", ".gnupg", ".netrc", ".git-credentials", ".password-store", ".local/share/keyrings", ".vault-token"),
    *(".aws", ".azure", ".oci", ".kube", ".docker", ".terraform.d", ".config/gcloud", ".config/gh", ".config/git"),
    *(".config/containers", ".config/openclaw", ".config/rclone", ".config/sops", ".config/op"),
    *(".npmrc", ".pypirc", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml", ".pgpass", ".my.cnf"),
    *(".claude", ".claude.json", ".codex", ".gemini", ".cache/huggingface/token"),
    *(".bash_history", ".zsh_history", ".mozilla", ".config/chromium", ".config/google-chrome"),
)
# In a home, the host runs what these hold or name.
_RUN_FROM_HOME = (
    *(".bashrc", ".bashrc.d", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile"),
    *(".zshrc", ".zshenv", ".zprofile", ".zlogin", ".oh-my-zsh", ".pam_environment", ".gitconfig", ".vimrc", ".vim"),
    *("bin", ".local/bin", ".local/lib", ".config", ".local/share/systemd", ".local/share/containers", ".ansible"),
    *(".local/share/pnpm", ".npm", ".npm-global", ".nvm", ".volta", ".bun", ".yarn", ".cargo", ".pyenv"),
)
_RUN_BY_SYSTEM = (
    *("/etc", "/bin", "/sbin", "/lib", "/lib64", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/libexec"),
    *("/usr/local/bin", "/usr/local/sbin", "/usr/local/lib", "/var/spool/cron", "/var/lib/docker"),
)


class MountRules:
    def __init__(self, snapshot: Snapshot, profile: Profile) -> None:
        config, real = snapshot.config, snapshot.disk.real
        self._snapshot, self._profile = snapshot, profile
        self._workspaces = {real[agent.workspace] for agent in config.agents.values()}
        self._home = real[snapshot.home]
        plugins = [
            config.paths.locate(str(path)) for _index, path in items(get(config.value, "plugins", "load", "paths"))
        ]
        self._run_by_host = [*snapshot.host_programs, *plugins, *_RUN_BY_SYSTEM]

    def escapes(self, agent: Agent) -> Iterator[Finding]:
        if not agent.uses_containers:
            return
        config = self._snapshot.config
        layout = main_layout(config, agent)
        binds = {path: text for section in agent.images for path, text in configured_binds(config, layout, section)}
        exposed = {path: self._exposed_by_bind(Bind.parse(text), layout) for path, text in binds.items()}
        for path, what in exposed.items():
            if what:
                harmless = tuple(text for at, text in binds.items() if at[:-1] == path[:-1] and not exposed[at])
                message = f"Mounting {Bind.parse(binds[path]).source} exposes {what}."
                remedy = setting_for(agent, path[:-1], harmless or None)
                yield agent_finding("exposing-mount", agent.id, path, message, "Mount another folder.", remedy)
        in_workspace = agent.access is Access.RW
        what = self._exposed(self._snapshot.disk.real[layout.mounted], layout, may_be_workspace=in_workspace)
        if what:
            path = (
                config.origin(agent, "workspace") if in_workspace else config.origin(agent, "sandbox", "workspaceRoot")
            )
            message = f"Mounting {layout.mounted} exposes {what}."
            yield agent_finding("exposing-mount", agent.id, path, message, "Mount another folder.")

    def _exposed(self, source: str, layout: SandboxLayout, *, may_be_workspace: bool = False) -> str | None:
        """What of OpenClaw or the engine a mount of this real path shows."""
        paths, real = self._snapshot.config.paths, self._snapshot.disk.real
        state = real[paths.state]
        if _ENGINE_SOCKET.search(source) or any(inside(socket, source) for socket in self._snapshot.engine_sockets):
            return "the engine's socket"
        if inside(real[paths.config], source) or inside(state, source):
            return "OpenClaw's state directory"
        if inside(source, state) and not self._is_an_agents(source, layout):
            return "OpenClaw's state directory"
        hides_workspaces = "workspaceAccess" in self._profile.sandbox and not may_be_workspace
        if hides_workspaces and any(overlap(source, folder) for folder in self._workspaces):
            return "an agent's workspace"
        return None

    def _is_an_agents(self, source: str, layout: SandboxLayout) -> bool:
        return any(inside(source, folder) for folder in (self._snapshot.disk.real[layout.mounted], *self._workspaces))

    def _exposed_by_bind(self, bind: Bind, layout: SandboxLayout) -> str | None:
        source = self._snapshot.disk.real[bind.source]
        exposed = self._exposed(source, layout, may_be_workspace=self._is_shared_by_inventory(bind, layout.agent))
        if exposed or self._is_an_agents(source, layout):
            return exposed
        # A dotfile may be a link into a repository, so the name as given counts as well.
        spellings = (source, bind.source)
        if any(self._touches(path, _CREDENTIALS) for path in spellings):
            return "a user's credentials"
        in_home = any(self._touches(path, _RUN_FROM_HOME) for path in spellings)
        if not bind.read_only and (in_home or any(overlap(source, folder) for folder in self._run_by_host)):
            return "files that the host runs, and lets the sandbox change them"
        return None

    def _is_shared_by_inventory(self, bind: Bind, agent: Agent) -> bool:
        """Whether `bind` mounts a path in the `share` option, which is still a part of this agent's workspace alone."""
        real = self._snapshot.disk.real
        is_named = bind in (build_share_bind(agent, path) for path in self._profile.allowances.share)
        holds_workspace = any(inside(workspace, real[bind.source]) for workspace in self._workspaces)
        return is_named and inside(real[bind.source], real[agent.workspace]) and not holds_workspace

    def _touches(self, path: str, entries: Iterable[str]) -> bool:
        """Whether the path holds, or lies in, one of these entries of the gateway's home or of another user's."""
        other = re.match(r"/root(?=/|$)|/home/[^/]+", path)
        homes = (self._home, other[0]) if other else (self._home,)
        return any(overlap(path, f"{home}/{entry}") for home in homes for entry in entries)


def shared_scope(config: GatewayConfig, exempt: Collection[str]) -> Iterator[Finding]:
    """Under shared scope one container serves all, with the mounts of the agent that came first."""
    agents = [agent for agent in sharers(config) if agent.uses_containers]
    held = [agent for agent in agents if agent.id not in exempt]
    for agent in agents:
        if held and agent.id in exempt:
            message = f"Agent {agent.id} is exempt, and shares its sandbox with agent {held[0].id}, which is not."
        elif held and _mounted(agent) != _mounted(held[0]):
            message = f"Agents {held[0].id} and {agent.id} share a sandbox, and need different folders mounted in it."
        else:
            continue
        own = setting_for(agent, (*(agent.path or DEFAULT_SANDBOX[:2]), "sandbox", "scope"), Scope.AGENT.value)
        path = config.origin(agent, "sandbox", "scope")
        yield Finding("shared-scope", message, f"Give agent {agent.id} a sandbox of its own.", path, agent.id, (own,))


def _mounted(agent: Agent) -> tuple[Access, str | None, str | None]:
    workspace = None if agent.access is Access.NONE else agent.workspace
    return agent.access, workspace, None if agent.access is Access.RW else agent.root
