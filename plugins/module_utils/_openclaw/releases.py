"""Every difference between OpenClaw releases. No other file compares versions."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

from .._errors import SandboxError

OLDEST = "2026.2.17"
NEWEST = "2026.9.6"

# `make check-release` has passed on these. On others, OpenClaw gets to judge our containers first.
VERIFIED = (
    *("2026.2.26", "2026.7.1", "2026.7.33", "2026.7.34", "2026.7.35", "2026.8.1", "2026.8.2"),
    *("2026.9.1", "2026.9.2", "2026.9.3", "2026.9.4", "2026.9.5", "2026.9.6"),
)
BOOKWORM_IMAGE = "openclaw-sandbox:bookworm-slim"
TRIXIE_IMAGE = "openclaw-sandbox:trixie-slim"


@dataclass(frozen=True)
class Release:
    """One release's traits. The defaults are those of the oldest release."""

    version: str
    known: bool
    hash_verified: bool

    # The config file
    validates: bool = False  # It has `openclaw config validate`.
    reverts_edits: bool = False  # It restores `.bak` over a file that looks damaged.
    absent_keys: frozenset[str] = frozenset(("backend", "ssh", "docker.gpus", "browser.noVncEnabled"))
    setup_command_list: bool = False
    per_session_key: bool = True
    reset_modes: tuple[str, ...] = ("daily", "idle")
    podman: bool = False

    # Agents and sessions
    first_agent_is_default: bool = True
    agents_nest_in_workspace: bool = False
    workspace_variable: bool = False
    workspace_follows_state: bool = False
    discord_senders_elevated: bool = True
    chat_store: str = "json"
    chat_opt_out: bool = False
    derives_sender_key: bool = False  # A direct message in the main session gets a sandbox by its sender.
    refuses_state_files: bool = False
    memory_files: tuple[str, ...] = ("MEMORY.md", "memory.md")  # The workspace's, which go into the system prompt.
    memory_in_groups: bool = True  # Group chats get those too, and not only direct messages.

    # Tools and runtimes
    has_sdk: bool = False  # Its plugin SDK has the calls that make a proof and that reach a live gateway.
    also_allow: bool = False  # The sandbox's policy has `alsoAllow`, and allowing a tool lifts its default denial.
    has_extended_tools: bool = False
    guards_spawn: bool = False  # A sandboxed session cannot spawn one on the host.
    session_visibility: str = "tree"
    agent_to_agent: bool = False
    cli_backends: frozenset[str] = frozenset(("claude-cli", "codex-cli"))
    routes_by_auth_profile: bool = False
    code_mode_on_host: bool = False  # Code Mode is on by default, and runs in the gateway's process by default.
    job_store: str = "json"

    # Containers
    default_image: str = BOOKWORM_IMAGE  # The name in the installed code overrides this.
    browser_epoch: str = "2026-02-21-novnc-auth-default"  # Right for the verified releases.
    workspace_in_scope_key: bool = False
    derives_user: bool = False
    read_only_under: tuple[str, ...] = ()  # The kinds of access that mount the working directory read-only.
    skill_mounts_under: tuple[str, ...] = ()
    materializes_skills: bool = False
    mount_format: int | None = None
    hashed_mounts: str | None = None
    create_epoch: str | None = None  # It comes with `--init`.
    marks_env: bool = False
    drops_secret_env: bool = True
    env_by_file: bool = False
    translates_mounts: bool = False  # In a Docker container, it gives the engine the host's paths.
    blocks_home_secrets: bool = False
    blocks_parents: bool = False

    # The registry and the gateway
    registry: str = "json"
    reloads: bool = True
    reports_active_turns: bool = False
    flags_every_turn: bool = False  # Without it, only chat turns have `hasActiveRun`, and the others a `status`.
    lists_active_only: bool = False
    reports_loaded_config: bool = False

    @property
    def default_image_names(self) -> frozenset[str]:
        """The names that this release, or any other that is known, gives its default image."""
        return frozenset((BOOKWORM_IMAGE, TRIXIE_IMAGE, self.default_image))


# A row holds from its release on. Version order is not feature order: 2026.6.33 has a backport that 2026.7 lacks.
_CHANGES: dict[str, dict[str, Any]] = {
    "2026.2.22": {"derives_user": True},
    "2026.3.2": {
        "validates": True,
        "setup_command_list": True,
        "read_only_under": ("none", "ro"),
        "guards_spawn": True,
    },
    "2026.3.22": {
        "absent_keys": frozenset(("docker.gpus", "browser.noVncEnabled")),
        "marks_env": True,
        "discord_senders_elevated": False,
    },
    "2026.3.28": {"also_allow": True, "cli_backends": frozenset(("claude-cli", "codex-cli", "google-gemini-cli"))},
    "2026.3.31": {"mount_format": 2, "blocks_home_secrets": True},
    "2026.4.5": {"per_session_key": False, "agents_nest_in_workspace": True},
    "2026.4.22": {"derives_sender_key": True, "reloads": False, "reverts_edits": True},
    "2026.4.27": {"absent_keys": frozenset(("browser.noVncEnabled",))},
    "2026.5.3": {"registry": "shards", "reverts_edits": False, "reports_active_turns": True},
    "2026.5.18": {
        "drops_secret_env": False,
        "workspace_variable": True,
        "cli_backends": frozenset(("claude-cli", "google-gemini-cli")),
    },
    "2026.5.26": {
        "mount_format": 3,
        "hashed_mounts": "skills",
        "skill_mounts_under": ("rw",),
        "routes_by_auth_profile": True,
    },
    "2026.6.1": {"job_store": "sqlite"},
    "2026.6.5": {"registry": "sqlite", "materializes_skills": True, "reverts_edits": True},
    "2026.6.33": {"create_epoch": "2026-07-10-init"},
    "2026.6.35": {"has_sdk": True, "memory_files": ("MEMORY.md",), "browser_epoch": "2026-05-12-cdp-relay-auth"},
    "2026.7.1": {"create_epoch": None, "reloads": True, "blocks_parents": True, "flags_every_turn": True},
    "2026.8.1": {
        "absent_keys": frozenset(("browser.enableNoVnc",)),
        "reset_modes": ("daily", "idle", "none"),
        "podman": True,
        "has_extended_tools": True,
        "refuses_state_files": True,
        "first_agent_is_default": False,
        "workspace_follows_state": True,
        "chat_store": "sqlite",
        "workspace_in_scope_key": True,
        "create_epoch": "2026-08-25-container-env-file",
        "env_by_file": True,
        "reports_loaded_config": True,
    },
    "2026.9.1": {
        "mount_format": 4,
        "read_only_under": ("ro",),
        "skill_mounts_under": ("rw", "none"),
        "session_visibility": "agent",
    },
    "2026.9.2": {"session_visibility": "all", "agent_to_agent": True},
    "2026.9.5": {"hashed_mounts": "all", "translates_mounts": True},
    "2026.9.6": {"chat_opt_out": True, "lists_active_only": True, "code_mode_on_host": True, "memory_in_groups": False},
    "2026.11.7": {"default_image": TRIXIE_IMAGE},
}

_VERSION = re.compile(r"(\d{4})\.(\d{1,2})\.(\d{1,3})")
_PRERELEASE = re.compile(rf"{_VERSION.pattern}(?:-\d+)?(-[A-Za-z][\w.-]*)")  # 2026.7.1-2 is a stable correction.


def release_of(text: str) -> Release:
    """The traits of the version in `text`. A release newer than the table gets the newest row's."""
    number = _number(text)
    prerelease = _PRERELEASE.search(text)
    version = prerelease[0] if prerelease else ".".join(map(str, number))
    if number < _number(OLDEST):
        raise SandboxError(f"OpenClaw {version} is too old. Upgrade it to {OLDEST} or later.")
    traits: dict[str, Any] = {}
    for since, changes in _CHANGES.items():
        if _number(since) <= number:
            traits.update(changes)
    return replace(Release(version, number <= _number(NEWEST), version in VERIFIED), **traits)


def _number(text: str) -> tuple[int, ...]:
    found = _VERSION.search(text)
    if not found:
        raise SandboxError(
            f"{text[:40]!r} is not an OpenClaw version. Set openclaw_version (openclaw_sandbox_release) to one "
            f"such as {NEWEST}."
        )
    return tuple(map(int, found.groups()))
