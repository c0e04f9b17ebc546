"""Our model against OpenClaw itself."""

import json
import random
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.parser import Json5Error, parse

from tests.json5_documents import damaged
from tests.lab.conformance import differences
from tests.lab.tools import LATEST, RELEASES

from .support import MAIN, container_id, ran_in


@pytest.mark.parametrize("release", RELEASES)
def test_our_containers_are_adopted_and_equal_openclaws_own(new_host, release):
    assert list(differences(new_host(release), seed=RELEASES.index(release), count=9)) == []


@pytest.mark.parametrize("release", RELEASES)
def test_the_next_real_turn_runs_in_our_container(new_host, release):
    script = "echo once >> /tmp/setup"
    docker = {"setupCommand": ["true", script] if release == LATEST else script, "env": {"FROM": "${SERVICE}"}}
    host = new_host(release).configure({"mode": "all", "scope": "session"})
    host.create("agent:main:earlier")  # This makes the state database.
    host.configure({"mode": "all", "docker": docker}).write(".env", "SERVICE=dotenv\n")
    [made] = host.module("container", agents=["main"])["sandboxes"]

    output = host.local_turn("echo AT $(hostname) $(cat /tmp/setup) $FROM $(ls AGENTS.md)")

    assert f"AT {made['id'][:12]} once dotenv AGENTS.md" in output
    assert container_id(host, ran_in(host, output)) == made["id"]
    assert Path(made["directory"], "AGENTS.md").exists()
    assert "Sandbox config changed" not in (host.home / "openclaw.log").read_text() + output


@pytest.mark.parametrize("release", RELEASES)
def test_routing_agrees_with_openclaws(new_host, release):
    own = {"sandbox": {"mode": "all", "scope": "agent"}}
    roster = (
        {"entries": {"main": {"default": True}, "ops": own}}
        if release == LATEST
        else {"list": [{"id": "main"}, {"id": "ops", **own}]}
    )
    host = new_host(release).configure({"mode": "non-main", "scope": "session"}, agents=roster)

    keys = [MAIN, "agent:main:discord:channel:1", "agent:ops:main"]

    sessions = host.module("info", sessions=keys)["sessions"]

    requests = [
        {"call": "resolveSandboxRuntimeStatus", "arguments": [{"cfg": host.config(), "sessionKey": key}]}
        for key in keys
    ]
    statuses = [answer["value"] for answer in host.probe(requests)]
    assert [(each["agent"], each["sandboxed"]) for each in sessions] == [
        (each["agentId"], each["sandboxed"]) for each in statuses
    ]
    assert [each["sandboxed"] for each in sessions] == [False, True, True]


def test_we_parse_what_openclaws_parser_does(host):
    chance = random.Random(0)
    texts = [damaged(chance) for _ in range(20000)]
    accepted = 0
    for text, theirs in zip(texts, host.probe([{"json5": text} for text in texts]), strict=True):
        try:
            ours = json.loads(json.dumps(parse(text).value), parse_constant=str, parse_int=float)
        except Json5Error:
            assert "error" in theirs, text
        else:
            assert "error" not in theirs, text
            assert ours == json.loads(theirs["value"], parse_int=float), text
            accepted += 1
    assert 5000 < accepted < 15000
