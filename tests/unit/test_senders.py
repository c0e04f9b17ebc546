"""What keeps untrusted senders apart from each other, from the agent's memory and from the host."""

from pathlib import Path

import pytest
import yaml
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError

from .support import get_severities

PUBLIC = {"telegram": {"dmPolicy": "open", "allowFrom": ["*"]}}
SEVERAL = {"telegram": {"allowFrom": ["1", "2"]}}
OWNER = {"telegram": {"allowFrom": ["1"]}}
OPEN_GROUPS = {"telegram": {"allowFrom": ["1"], "groupPolicy": "open"}}
SCOPE, DM_SCOPE = "agents.defaults.sandbox.scope", "session.dmScope"
PUBLIC_AGENT = {
    "agents.entries": {"main": {"default": True}, "public": {}},
    "bindings": [{"agentId": "public", "match": {"channel": "telegram"}}],
}


def get_scopes(host):
    config = host.config()
    return config["agents"]["defaults"]["sandbox"].get("scope"), config.get("session", {}).get("dmScope")


@pytest.fixture
def host(fake_host):
    return fake_host().configure(channels=PUBLIC)


@pytest.mark.parametrize(
    ("profile", "channels", "expected"),
    [
        ("production", PUBLIC, ("session", "per-channel-peer")),
        ("production", SEVERAL, ("session", "per-channel-peer")),
        ("production", OWNER, (None, None)),
        ("team", PUBLIC, ("session", "per-channel-peer")),
        ("team", SEVERAL, (None, "per-channel-peer")),
        ("personal", PUBLIC, (None, None)),
    ],
)
@pytest.mark.parametrize("exclusive", [False, True])
def test_rollout_separates_untrusted_senders(fake_host, profile, channels, expected, exclusive):
    host = fake_host().configure(channels=channels)
    assert host.rollout(profile=profile, exclusive=exclusive)["compliant"]
    assert get_scopes(host) == expected
    assert not host.rollout(profile=profile, exclusive=exclusive)["changed"]


def test_preview_says_why_senders_are_separated(host):
    host.rollout(check_mode=True)
    [note] = [warning for warning in host.warnings if "scope: session" in warning]
    assert "main (public, by channels.telegram)" in note


def test_rollout_leaves_scope_of_owners_agent(host):
    host.edit(PUBLIC_AGENT).rollout()
    assert {agent["id"]: agent["scope"] for agent in host.info()["agents"]} == {"main": "agent", "public": "session"}


def test_second_pairing_is_escape_until_next_rollout(fake_host):
    host = fake_host().configure(channels=OWNER)
    host.rollout()
    host.approve_pairings("telegram", "2")
    assert get_severities(host.audit(), "senders-share-state") == {SCOPE: "escape", DM_SCOPE: "escape"}
    assert host.rollout()["compliant"]


def test_rollout_stops_before_leaving_work_behind_and_offers_two_choices(host):
    host.configure({"mode": "all"}, channels=PUBLIC)
    host.write(Path(host.directory(agents=["main"])["directories"][0], "notes"))
    before = host.config()
    with pytest.raises(SandboxError, match="holds work") as refusal:
        host.rollout()
    assert host.config() == before

    lines = [line for line in str(refusal.value).splitlines() if line.startswith("openclaw_sandbox_settings")]
    choices = [yaml.safe_load(line)["openclaw_sandbox_settings"] for line in lines]
    assert choices == [{"scope": "session"}, {"scope": "agent"}]
    assert all(host.rollout(sandbox=choice, check_mode=True)["compliant"] for choice in choices)


def test_rollout_leaves_unused_agent_directory_without_stopping(host):
    host.configure({"mode": "all"}, channels=PUBLIC).directory(agents=["main"])
    assert host.rollout()["compliant"]


@pytest.mark.parametrize(
    ("profile", "key", "value", "options"),
    [
        ("production", SCOPE, "agent", {"sandbox": {"scope": "agent"}}),
        ("production", SCOPE, "shared", {"sandbox": {"scope": "shared"}}),
        ("production", DM_SCOPE, "main", {"session": {"dmScope": "main"}}),
        ("production", "session.scope", "global", {"session": {"scope": "global"}}),
        ("team", "agents.defaults.sandbox.workspaceAccess", "rw", {"sandbox": {"workspaceAccess": "rw"}}),
    ],
)
def test_sharing_is_escape_unless_inventory_names_it(host, profile, key, value, options):
    host.edit({key: value})
    with pytest.raises(SandboxError) as refusal:
        host.rollout(profile=profile)
    assert get_severities(refusal.value.results, "senders-share-state") == {key: "escape"}

    result = host.rollout(profile=profile, **options)

    assert get_severities(result, "senders-share-state") == {key: "advice"}
    assert host.audit(profile=None)["compliant"]


def test_binding_that_shares_conversation_is_escape(host):
    binding = {"agentId": "main", "match": {"channel": "telegram"}, "session": {"dmScope": "main"}}
    with pytest.raises(SandboxError, match=r"bindings\[0\]\.session\.dmScope"):
        host.edit({"bindings": [binding]}).rollout()


def test_visible_session_history_is_escape(host):
    with pytest.raises(SandboxError, match=r"sessionToolsVisibility: Untrusted senders can read"):
        host.edit({"sandbox.sessionToolsVisibility": "all"}).rollout()


@pytest.mark.parametrize(
    ("release", "profile", "channels", "name", "content", "is_exposed"),
    [
        ("2026.9.6", "production", PUBLIC, "MEMORY.md", "words", True),
        ("2026.9.6", "production", SEVERAL, "MEMORY.md", "words", True),
        ("2026.9.6", "team", PUBLIC, "MEMORY.md", "words", True),
        ("2026.9.6", "team", SEVERAL, "MEMORY.md", "words", False),
        ("2026.9.6", "production", OWNER, "MEMORY.md", "words", False),
        ("2026.9.6", "production", PUBLIC, "MEMORY.md", "\ufeff \r\n", False),
        ("2026.9.6", "production", OPEN_GROUPS, "MEMORY.md", "words", False),
        ("2026.7.35", "production", OPEN_GROUPS, "MEMORY.md", "words", True),
        ("2026.9.6", "production", PUBLIC, "memory.md", "words", False),
        ("2026.2.26", "production", PUBLIC, "memory.md", "words", True),
    ],
)
def test_memory_file_in_untrusted_prompt_is_escape(fake_host, release, profile, channels, name, content, is_exposed):
    host = fake_host(release).configure({"mode": "all" if profile == "production" else "non-main"}, channels=channels)
    host.write(f"workspace/{name}", content)
    assert list(get_severities(host.audit(profile=profile), "memory-exposed").values()) == ["escape"] * is_exposed


@pytest.mark.parametrize("tool", ["memory_get", "group:memory", "MEMORY_*"])
def test_memory_tool_in_untrusted_sandbox_is_escape(host, tool):
    tools = {"sandbox": {"tools": {"alsoAllow": [tool]}}}
    with pytest.raises(SandboxError) as refusal:
        host.rollout(tools=tools)
    assert get_severities(refusal.value.results, "memory-exposed") == {"tools.sandbox.tools.alsoAllow": "escape"}


def test_readable_workspace_exposes_memory_to_groups(fake_host):
    host = fake_host().configure(channels=OPEN_GROUPS)
    host.write("workspace/MEMORY.md")
    with pytest.raises(SandboxError, match=r"workspaceAccess: Untrusted senders can read"):
        host.rollout(profile="team", sandbox={"workspaceAccess": "ro"})


def test_public_memory_accepts_exposure_and_is_recorded(host):
    host.write("workspace/MEMORY.md")
    assert host.rollout(public_memory=["Main"], tools={"sandbox": {"tools": {"alsoAllow": ["memory_get"]}}})[
        "compliant"
    ]
    assert host.audit(profile=None)["compliant"]
    assert host.audit()["compliant"] is False


def test_binding_to_agent_with_own_workspace_hides_memory(host):
    host.write("workspace/MEMORY.md")
    assert host.edit(PUBLIC_AGENT).rollout()["compliant"]


def test_preview_lists_files_in_untrusted_prompt(host):
    for name in ("USER.md", "AGENTS.md", "notes.md"):
        host.write(f"workspace/{name}")
    host.rollout(check_mode=True)
    [note] = [warning for warning in host.warnings if "prompt" in warning]
    assert note.endswith("main: AGENTS.md, USER.md")


@pytest.mark.parametrize(
    "policy",
    [
        {"alsoAllow": ["plugins"]},
        {"alsoAllow": ["file_write"]},
        {"alsoAllow": ["Computer"]},
        {"alsoAllow": ["tool_from_the_future"]},
        {"alsoAllow": ["group:plugins"]},
        {"alsoAllow": ["group:from-the-future"]},
        {"alsoAllow": ["notion_*"]},
        {"allow": ["group:runtime"]},
        {"allow": []},
    ],
    ids=str,
)
@pytest.mark.parametrize(("channels", "severity"), [(PUBLIC, "escape"), (OWNER, "advice")], ids=["public", "owner"])
def test_host_tool_is_escape_where_senders_are_untrusted(fake_host, policy, channels, severity):
    host = fake_host().configure({"mode": "all"}, channels=channels, tools={"sandbox": {"tools": policy}})
    assert get_severities(host.audit(), "host-tools") == {f"tools.sandbox.tools.{next(iter(policy))}": severity}


@pytest.mark.parametrize(
    ("release", "policy"),
    [
        ("2026.9.6", {"alsoAllow": ["web_search", "group:web", "tts", "bash"]}),
        ("2026.9.6", {"allow": ["group:runtime", "group:fs"], "deny": ["secrets"]}),
        ("2026.9.6", {"alsoAllow": ["plugins", "other"], "deny": ["group:automation", "oth*"]}),
        ("2026.7.35", {"allow": ["group:runtime", "group:sessions"]}),
    ],
    ids=str,
)
def test_safe_or_denied_tools_give_no_finding(fake_host, release, policy):
    host = fake_host(release).configure({"mode": "all"}, channels=PUBLIC, tools={"sandbox": {"tools": policy}})
    assert get_severities(host.audit(), "host-tools") == {}


def test_exempt_agent_gets_advice_and_keeps_its_scope(host):
    host.write("workspace/MEMORY.md")
    assert host.rollout(exempt_agents=["main"])["compliant"]
    assert get_scopes(host) == (None, None)
