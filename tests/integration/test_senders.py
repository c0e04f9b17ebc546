"""Untrusted senders on OpenClaw's real Telegram channel, and our audiences against its own security audit."""

import random
import re
import shlex
from collections import defaultdict

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.audience import resolve_senders
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.channels import ChannelState

from tests.lab.fleet import play, rows
from tests.lab.telegram import TelegramServer
from tests.unit.support import gateway_config

OWNER, ALICE, BOB = 1000001, 1000002, 1000003


@pytest.fixture
def telegram():
    with TelegramServer() as server:
        yield server
        server.shutdown()


def test_production_keeps_telegram_senders_apart(host, telegram):
    channel = {**telegram.channel_settings, "dmPolicy": "open", "allowFrom": ["*"]}
    owner_binding = {"agentId": "main", "match": {"channel": "telegram", "peer": {"kind": "direct", "id": str(OWNER)}}}
    host.configure(channels={"telegram": channel}, bindings=[owner_binding])
    host.write("workspace/MEMORY.md", "canary-memory")

    def run_turn(sender, command):
        """Return the reply, and the requests that the turn sent to the model."""
        earlier_count = len(host.read_model_requests())
        reply = telegram.run_turn(sender, command)
        return reply, "".join(host.read_model_requests()[earlier_count:])

    refusal = play("production", host, fails=True)
    assert rows(refusal)["refused"] == f"1  {host.name}"
    host.run(*shlex.split(re.search(r"^ +(openclaw agents add .*)", refusal, re.MULTILINE)[1]))
    assert "$REDACTED$" not in play("production", host, "--diff")
    host.gateway.start()

    alice_reply, alice_requests = run_turn(ALICE, "echo canary-alice > notes; cat notes")
    bob_reply, bob_requests = run_turn(BOB, "echo canary-bob >> notes; cat notes")
    second_reply, second_requests = run_turn(ALICE, "cat notes")
    _, owner_requests = run_turn(OWNER, "true")

    assert (alice_reply, bob_reply, second_reply) == ("OUTPUT canary-alice", "OUTPUT canary-bob", "OUTPUT canary-alice")
    assert "canary-alice" not in bob_requests
    assert "canary-bob" not in second_requests
    assert "canary-memory" not in alice_requests + bob_requests + second_requests
    assert "canary-memory" in owner_requests
    host_configs = [host.docker.inspect_container(name)["HostConfig"] for name in host.containers()]
    memory = min(2 << 30, host.docker.info()["MemTotal"] // 2) >> 20 << 20
    assert [(each["PidsLimit"], each["Memory"]) for each in host_configs] == [(512, memory)] * 3
    check_share(host, telegram)


def check_share(host, telegram):
    faq = host.write("workspace-public/docs/faq.md", "first")
    terms = host.write("workspace-public/terms.md", "first")
    assert host.module("rollout", profile="production", share=["docs", "terms.md"])["compliant"]
    host.write(faq.with_name("new"), "second").replace(faq)

    reply = telegram.run_turn(BOB, "cat /shared/docs/faq.md; touch /shared/docs/x 2>/dev/null || echo -read-only")

    assert reply == "OUTPUT second-read-only"
    assert host.module("audit")["compliant"]
    host.write(terms.with_name("new"), "second").replace(terms)
    drift = [[each["setting"] for each in sandbox["drift"]] for sandbox in host.module("info")["sandboxes"]]
    assert sorted(drift) == [[], ["share"], ["share"]]


def generate_config(generator):
    def generate_account():
        choices = {
            "dmPolicy": ["pairing", "allowlist", "open", "disabled"],
            "allowFrom": [["1"], ["1", "tg:1"], ["1", "2"], ["3"]],
            "groupPolicy": ["allowlist", "allowlist", "open", "disabled"],
        }
        account = {key: generator.choice(values) for key, values in choices.items()}
        if account["dmPolicy"] == "open":
            account["allowFrom"] = ["*"]
        return {
            **account,
            "botToken": f"{generator.randrange(999)}:lab",
            **generator.choice([{}, {}, {"groups": {"-1": {}}}]),
        }

    named = {"accounts": {name: generate_account() for name in ("default", "work")}, "groupPolicy": "allowlist"}
    matches = [{}, {"accountId": "work"}, {"accountId": "*"}, {"accountId": "*", "peer": {"kind": "direct", "id": "2"}}]
    bindings = [
        {"agentId": generator.choice(["main", "other"]), "match": {"channel": "telegram", **match}}
        for match in generator.sample(matches, generator.randrange(3))
    ]
    channels = {"telegram": generator.choice([generate_account(), generate_account(), named])}
    return gateway_config(entries={"main": {"default": True}, "other": {}}, channels=channels, bindings=bindings)


def test_audiences_agree_with_openclaws_security_audit(host):
    generator = random.Random(0)
    configs = [generate_config(generator) for _ in range(60)]
    options = [{"config": config.value, "includeFilesystem": False} for config in configs]
    reports = host.configure().probe([{"call": "runSecurityAuditCore", "arguments": [each]} for each in options])
    seen = set()
    for config, report in zip(configs, reports, strict=True):
        details = {finding["checkId"]: finding["detail"] for finding in report["value"]["findings"]}
        signals = details.get("security.trust_model.multi_user_heuristic", "")
        senders = resolve_senders(config, ChannelState()).values()
        audiences = {each.audience for each in senders}
        seen |= audiences
        # Its heuristic looks at open policies, wildcards and groups, and does not count listed senders.
        has_listed_senders = any(each.select(is_direct=True).audience == "several" for each in senders)

        assert ("public" in audiences) is ('="open"' in signals), config.value
        assert (audiences != {"owner"}) is bool(signals or has_listed_senders), config.value
    assert seen == {"owner", "several", "public"}


def list_admitted_senders(config):
    """Yield each account id with each sender that may send it direct messages. 8 and 9 stand for strangers."""
    channel = config.value["channels"]["telegram"]
    for account_id, account in channel.get("accounts", {"default": channel}).items():
        listed = [sender.removeprefix("tg:") for sender in account["allowFrom"]]
        for sender in {"open": ["2", "8", "9"], "disabled": []}.get(account["dmPolicy"], listed):
            yield account_id, sender


def test_audiences_agree_with_openclaws_routing(host):
    generator = random.Random(1)
    configs = [generate_config(generator) for _ in range(200)]
    messages = [(index, *each) for index, config in enumerate(configs) for each in list_admitted_senders(config)]
    requests = [
        {
            "route": {"channel": "telegram", "accountId": account_id, "peer": {"kind": "direct", "id": sender}},
            "config": configs[index].value,
        }
        for index, account_id, sender in messages
    ]
    routed = defaultdict(set)
    for (index, _, sender), route in zip(messages, host.configure().probe(requests), strict=True):
        routed[index, route["agentId"]].add(sender)

    for index, config in enumerate(configs):
        for agent, senders in resolve_senders(config, ChannelState()).items():
            actual = routed[index, agent]
            expected = "public" if "9" in actual else "several" if len(actual) > 1 else "owner"
            assert senders.select(is_direct=True).audience == expected, (agent, config.value)
