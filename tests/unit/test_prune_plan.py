"""Over generated hosts, nothing protected is ever selected."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.directories import History, TreeSummary
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.stores import StoredChats
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.names import sha256
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.routing import ChatSettings, layout_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.security import Bind
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.times import DAY, HOUR, MINUTE
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.expiry import ContainerRules, judge_container
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.retention import Retention

from .support import NOW, STATE, gateway_config, made_by, snapshot

ROOT, TRASH = f"{STATE}/sandboxes", f"{STATE}/sandbox-trash"
AGES = (0, 4 * MINUTE, 2 * HOUR, DAY, DAY + 1, 8 * DAY, 400 * DAY, 400 * DAY, 400 * DAY)
AGENTS = {"main": {"default": True}, "docs": {}}


def directory(key, scope, release):
    gateway = gateway_config({"scope": scope}, entries=AGENTS, release=release)
    return layout_of(gateway, gateway.owner(key), key).directory


def test_no_protected_container_is_selected():
    chance, selected = random.Random(0), Counter()
    for _ in range(600):
        prune = {"idleHours": chance.choice((0, 1, 24)), "maxAgeDays": chance.choice((0, 7))}
        gateway = gateway_config({"prune": {"idleHours": 9999}}, entries={"main": {"sandbox": {"prune": prune}}})
        idle, age = sorted(chance.choices(AGES, k=2))
        commands, stale = ("make",) * (chance.random() < 0.3), chance.random() < 0.3
        maker = gateway_config({"workspaceAccess": "rw"}) if stale else gateway
        seen = snapshot(gateway, made_by(maker, used=NOW - idle, created=NOW - age, commands=commands))
        rules = ContainerRules(chance.sample(("idle", "aged", "drifted"), 2), force=chance.random() < 0.2)

        remove, reason = judge_container(seen, seen.sandboxes[0], rules)

        due = {
            "idle": 0 < prune["idleHours"] * HOUR < idle,
            "aged": 0 < prune["maxAgeDays"] * DAY < age,
            "drifted": stale,
        }
        protected = (commands or idle < 5 * MINUTE) and not rules.force
        assert remove == (any(due[name] for name in rules.reasons) and not protected)
        selected[reason] += 1
    assert set(selected) == {"idle", "aged", "drifted", "busy", "recently-used", "not-expired"}


def test_no_protected_directory_is_selected():
    chance, verdicts = random.Random(0), Counter()
    for _ in range(1500):
        settings = {
            "mode": ("off", "all"),
            "scope": ("agent", "session", "session", "shared"),
            "workspaceAccess": ("none", "rw"),
        }
        gateway = gateway_config({key: chance.choice(values) for key, values in settings.items()}, entries=AGENTS)
        key, scope = f"agent:{chance.choice([*AGENTS])}:x", chance.choice(("agent", "session"))
        release = chance.choice(("2026.7.35", "2026.9.6"))
        path = directory(key, scope, release)
        used, attested, modified = chance.choices(AGES, k=3)
        has_record, has_attestation, stored, cluttered, mounted, works, hidden = (
            chance.random() < odds for odds in (0.3, 0.3, 0.3, 0.2, 0.2, 0.6, 0.1)
        )
        container, record = made_by(
            gateway_config({"scope": scope}, entries=AGENTS, release=release), key, used=NOW - used
        )
        stranger = replace(container, labels={}, binds=(Bind(chance.choice((path, f"{path}/sub", ROOT)), "/x", True),))
        history = History(
            {sha256(path): NOW - attested} if has_attestation else {},
            (),
            [ROOT] * cluttered,
        )
        chats = StoredChats({(key.split(":")[1], key): ChatSettings()} if stored else {})
        idle_days = chance.choice((None, 0, 1, 30))
        retention = Retention(
            snapshot(gateway, *[(None, record)] * has_record, chats=chats), history, [stranger] * mounted, idle_days
        )
        tree = TreeSummary(1, NOW - modified, works, "unreadable" if hidden else None)

        reason = retention.protection(path)
        remove, reason = (False, reason) if reason else retention.judge(path, tree, TRASH)

        verdicts[reason] += 1
        if remove:
            idle = min(modified, used if has_record else modified, attested if has_attestation else modified)
            assert idle > DAY
            assert not mounted
            assert not hidden
            assert not works or (scope == "session" and idle_days and idle > idle_days * DAY)
            shared = cluttered or gateway.agents["main"].scope == "shared"
            assert not shared or has_record or has_attestation or stored or scope == "agent"
    assert set(verdicts) == {
        *("nothing-written", "expired", "mounted", "recently-used", "agent-home"),
        *("holds-work", "maybe-shared-files", "unreadable"),
    }


@pytest.mark.parametrize(
    ("gateway", "reason"),
    [
        (gateway_config(entries={"main": {"workspace": f"{ROOT}/notes-0123abcd/w"}}), "in-config"),
        (gateway_config(entries={"main": {"workspace": STATE}}), "trash-is-mounted"),
    ],
)
def test_rarer_reasons_to_keep_a_directory(gateway, reason):
    path = f"{ROOT}/notes-0123abcd"
    retention = Retention(snapshot(gateway), History({}, (), ()), [], 1)
    assert (retention.protection(path) or retention.judge(path, TreeSummary(1, 0, True), TRASH).reason) == reason


def test_a_home_is_known_by_a_workspace_that_the_agent_has_left():
    earlier = gateway_config(entries={"main": {"workspace": "/old"}})
    home = layout_of(earlier, earlier.agents["main"], "agent:main").directory
    retention = Retention(snapshot(gateway_config()), History({}, ["/old"], ()), [], 1)
    assert retention.judge(home, TreeSummary(1, 0, True), TRASH) == (False, "agent-home")


def test_records_that_are_not_ours_to_clear():
    container, record = made_by(gateway_config(), used=0)
    remote = record._replace(entry={**record.entry, "backendId": "ssh"})
    for seen, reason in (
        (snapshot(gateway_config(), (None, remote)), "unmanaged-backend"),
        (snapshot(gateway_config(), (None, record), others=[container]), "name-taken"),
    ):
        assert judge_container(seen, seen.sandboxes[0], ContainerRules(force=True)) == (False, reason)
