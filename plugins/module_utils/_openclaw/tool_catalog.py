"""OpenClaw's tools, their groups, and which of them a sandbox may safely have."""

from __future__ import annotations

from .releases import Release

MEMORY_TOOLS = ("memory_get", "memory_search")
# These act in the sandbox or the conversation, or call a provider. Any other tool counts as acting on the host.
SAFE_TOOLS = frozenset(
    (
        *("exec", "process", "ls", "read", "write", "edit", "apply_patch", "browser"),
        *("web_search", "web_fetch", "x_search", "code_execution", "message"),
        *("image", "view_image", "pdf", "tts", "image_generate", "music_generate", "video_generate"),
        *("sessions_list", "sessions_history", "sessions_search", "sessions_send", "sessions_spawn", "sessions_yield"),
        *("subagents", "session_status", "agents_list", "agents_wait", "heartbeat_respond"),
        *("ask_user", "progress_card", "update_plan", "get_goal", "create_goal", "update_goal"),
    )
)

_GROUPS = {
    "group:runtime": ("exec", "process", "code_execution"),
    "group:fs": ("read", "write", "edit", "apply_patch"),
    "group:sessions": (
        *("sessions_list", "sessions_history", "sessions_send", "sessions_spawn", "sessions_yield"),
        *("subagents", "session_status"),
    ),
    "group:memory": MEMORY_TOOLS,
    "group:web": ("web_search", "web_fetch", "x_search"),
    "group:ui": ("browser", "canvas"),
    "group:automation": ("cron", "gateway", "heartbeat_respond"),
    "group:messaging": ("message",),
    "group:nodes": ("nodes",),
    "group:agents": ("agents_list", "get_goal", "create_goal", "update_goal", "update_plan", "skill_workshop"),
    "group:media": ("image", "image_generate", "music_generate", "video_generate", "tts"),
    "group:plugins": ("bundle-mcp",),
}
# The tools that came after 2026.7.35.
_EXTENDED_GROUPS = {
    "group:runtime": ("secrets",),
    "group:fs": ("ls",),
    "group:sessions": (
        *("sessions", "sessions_search", "conversations_list", "conversations_send", "conversations_turn"),
        *("github_identity_status", "github_publish", "agents_wait", "suggest_task", "dismiss_task"),
    ),
    "group:ui": ("screen", "theme", "dashboard", "terminal", "portal", "show_widget"),
    "group:automation": ("plugins", "openclaw"),
    "group:nodes": ("computer", "mobile_ui"),
    "group:agents": ("progress_card", "ask_user"),
    "group:media": ("view_image", "pdf"),
    "group:plugins": ("file_write", "file_fetch", "dir_list", "dir_fetch"),
}
_NOT_IN_OPENCLAW_GROUP = ("exec", "process", "canvas")

TOOL_GROUPS = {name: (*tools, *_EXTENDED_GROUPS.get(name, ())) for name, tools in _GROUPS.items()}
TOOL_GROUPS["group:openclaw"] = tuple(
    tool
    for name, tools in TOOL_GROUPS.items()
    for tool in tools
    if name not in ("group:fs", "group:plugins") and tool not in _NOT_IN_OPENCLAW_GROUP
)


def list_tools(release: Release) -> list[str]:
    tables = (_GROUPS, _EXTENDED_GROUPS) if release.has_extended_tools else (_GROUPS,)
    return sorted(tool for table in tables for tools in table.values() for tool in tools)
