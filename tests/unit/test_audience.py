"""Each agent's audience, from the channels, their accounts, the approved pairings and the bindings."""

import json

import pytest

OPEN = {"dmPolicy": "open", "allowFrom": ["*"]}
ROSTER = {"agents.entries": {"main": {"default": True}, "public": {}}}


def get_audiences(host):
    return {agent["id"]: agent["audience"] for agent in host.info()["agents"]}


def build_binding(agent, **match):
    return {"agentId": agent, "match": {"channel": "telegram", **match}}


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ({}, "owner"),
        ({"defaults": {"groupPolicy": "allowlist"}, "modelByChannel": {}}, "owner"),
        ({"telegram": {}}, "owner"),
        ({"telegram": {"allowFrom": [1, "tg:1", " Telegram:1"]}, "discord": {"allowFrom": ["2"]}}, "owner"),
        ({"telegram": {**OPEN, "enabled": False}}, "owner"),
        ({"telegram": {"dmPolicy": "disabled", "allowFrom": ["1", "2"]}}, "owner"),
        ({"telegram": {"groupPolicy": "disabled", "groups": {"-1": {}}}}, "owner"),
        ({"telegram": {**OPEN, "accounts": {"a": {"dmPolicy": "allowlist", "allowFrom": ["1"]}}}}, "owner"),
        ({"telegram": {"allowFrom": ["1", "2"]}}, "several"),
        ({"telegram": {"accounts": {"a": {"allowFrom": ["1"]}, "b": {"allowFrom": ["2"]}}}}, "several"),
        ({"telegram": {"allowFrom": ["1"], "groups": {"-1": {}}}}, "several"),
        ({"telegram": {"allowFrom": ["1"], "groups": {"*": {"requireMention": True}}}}, "several"),
        ({"telegram": {"allowFrom": ["${UNSET}"]}}, "several"),
        ({"telegram": {"dmPolicy": "${UNSET}"}}, "several"),
        ({"telegram": {"allowFrom": ["accessGroup:missing"]}}, "several"),
        ({"discord": {"guilds": {"7": {}}}}, "several"),
        ({"slack": {"dm": {"groupEnabled": True}}}, "several"),
        ({"some-plugin": {"url": "x"}}, "several"),
        ({"telegram": OPEN}, "public"),
        ({"telegram": {"allowFrom": ["*"]}}, "public"),
        ({"telegram": {"groupPolicy": "open"}}, "public"),
        ({"telegram": {}, "defaults": {"groupPolicy": "open"}}, "public"),
        ({"telegram": {"groups": {"-1": {}}, "groupAllowFrom": ["*"]}}, "public"),
        ({"telegram": {"groups": {"-1": {"groupPolicy": "open"}}}}, "public"),
        ({"telegram": {"direct": {"*": {"dmPolicy": "open"}}}}, "public"),
        ({"telegram": {"accounts": {"a": {}, "b": OPEN}}}, "public"),
        (
            {"telegram": {**OPEN, "botToken": "1:a", "accounts": {"a": {"dmPolicy": "disabled", "allowFrom": []}}}},
            "public",
        ),
        ({"discord": {"dm": {"policy": "open"}}}, "public"),
        ({"discord": {"allowFrom": ["1"], "guilds": {"*": {}}}}, "public"),
    ],
    ids=json.dumps,
)
def test_audience_follows_channel_settings(fake_host, channels, expected):
    assert get_audiences(fake_host().configure(channels=channels)) == {"main": expected}


@pytest.mark.parametrize(
    ("policy", "paired", "expected"),
    [("pairing", ["1"], "owner"), ("pairing", ["2"], "several"), ("allowlist", ["2"], "owner")],
)
def test_audience_counts_approved_pairings(fake_host, policy, paired, expected):
    host = fake_host().configure(channels={"telegram": {"dmPolicy": policy, "allowFrom": ["1"]}})
    assert get_audiences(host.approve_pairings("telegram", *paired)) == {"main": expected}


@pytest.mark.parametrize("name", ["telegram-allowFrom.json", "telegram-default-allowFrom.json"])
@pytest.mark.parametrize(("content", "expected"), [('["1"]', "owner"), ('["1", "2"]', "several"), ("[", "several")])
def test_audience_reads_pairing_files_of_older_releases(fake_host, name, content, expected):
    host = fake_host("2026.7.35").configure(channels={"telegram": {}})
    host.write(f"credentials/{name}", f'{{"version": 1, "allowFrom": {content}}}')
    assert get_audiences(host) == {"main": expected}


def test_audience_counts_pairings_of_channel_enabled_by_environment(fake_host):
    host = fake_host().configure().approve_pairings("telegram", "1", "2")
    assert get_audiences(host) == {"main": "several"}


def test_audience_expands_access_groups(fake_host):
    groups = {"staff": {"type": "message.senders", "members": {"telegram": ["1"], "discord": ["2", "3"]}}}
    host = fake_host().configure(channels={"telegram": {"allowFrom": ["accessGroup:staff"]}}, accessGroups=groups)
    assert get_audiences(host) == {"main": "owner"}


@pytest.mark.parametrize(
    ("telegram", "bindings", "expected"),
    [
        (OPEN, [], ("public", "owner")),
        (OPEN, [build_binding("Public")], ("owner", "public")),
        (OPEN, [build_binding("public", channel="discord")], ("public", "owner")),
        ({"accounts": {"bot": OPEN}}, [build_binding("public")], ("public", "owner")),
        ({"accounts": {"bot": OPEN}}, [build_binding("public", accountId="*")], ("owner", "public")),
        (OPEN, [build_binding("public"), build_binding("main", peer={"kind": "direct", "id": 1})], ("owner", "public")),
        (OPEN, [build_binding("public", peer={"kind": "direct", "id": "*"})], ("owner", "public")),
        ({"groups": {"-1": {}}}, [build_binding("public", peer={"kind": "group", "id": "-1"})], ("owner", "several")),
        ({"groupPolicy": "open"}, [build_binding("public", peer={"kind": "group", "id": "-1"})], ("public", "public")),
        ({"groups": {"-1": {"topics": {"2": {"agentId": "public"}}}}}, [], ("several", "several")),
    ],
)
def test_audience_follows_bindings(fake_host, telegram, bindings, expected):
    host = fake_host().configure(channels={"telegram": telegram}, bindings=bindings).edit(ROSTER)
    assert tuple(get_audiences(host).values()) == expected
