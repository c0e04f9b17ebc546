"""The rollout plan, over status, release, reload mode, marker and running work."""

import itertools
from dataclasses import replace

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import (
    Evidence,
    GatewayState,
    Load,
    LoadState,
    Turn,
    Turns,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.stores import Marker, StoredChats
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.names import ScopeKey
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.routing import may_serve
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.times import DAY, HOUR
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.profiles import PROFILES
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.rollout_plan import (
    Activation,
    Intent,
    plan_rollout,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.work import earlier_turns

from .support import NOW, gateway_config, made_by, running, snapshot

PRODUCTION = PROFILES["production"]
LATEST, STABLE, NO_RELOAD, OLDEST = "2026.9.6", "2026.7.35", "2026.6.35", "2026.2.26"
NONE, CONFIRM, RESTART = Activation
MARKERS = {"none": None, "pending": Marker(gateway_ran=True), "restarting": Marker(gateway_ran=True, restarting=True)}
LOADED = Load(LoadState.LOADED, NOW - DAY, Evidence.LOG, recorded=True, same_settings=True)
WEAK = gateway_config({"workspaceAccess": "rw"})
TURN = Turns((Turn("agent:main:main", NOW),))


def plan(release=LATEST, *, reload="hybrid", level="info", status="running", writes=False, load=LOADED, **facts):
    config = gateway_config(release=release, gateway={"reload": {"mode": reload}}, logging={"level": level})
    states = {"running": running(config), "stopped": GatewayState(), "unknown": GatewayState(problem="Set this.")}
    facts.setdefault("gateway", states[status])
    load = load if status == "running" and not writes else None
    intent = Intent(PRODUCTION, keep_escapes=True, writes=writes)
    return plan_rollout(snapshot(config, *facts.pop("pairs", ()), load=load, **facts), intent)


@pytest.mark.parametrize(
    ("status", "release", "reload", "marker", "unchanged", "written"),
    [
        ("stopped", LATEST, "hybrid", "none", NONE, NONE),
        ("stopped", NO_RELOAD, "off", "pending", NONE, NONE),
        ("stopped", LATEST, "hybrid", "restarting", RESTART, RESTART),
        ("running", LATEST, "hybrid", "none", NONE, CONFIRM),
        ("running", STABLE, "hybrid", "none", NONE, CONFIRM),
        ("running", OLDEST, "hybrid", "none", NONE, CONFIRM),
        ("running", NO_RELOAD, "hybrid", "none", NONE, RESTART),
        ("running", LATEST, "off", "none", NONE, RESTART),
        ("running", STABLE, "off", "none", NONE, RESTART),
        ("running", LATEST, "hybrid", "pending", CONFIRM, CONFIRM),
        ("running", NO_RELOAD, "hybrid", "pending", CONFIRM, RESTART),
        ("running", NO_RELOAD, "hybrid", "restarting", CONFIRM, RESTART),
    ],
)
def test_how_the_config_goes_live(status, release, reload, marker, unchanged, written):
    for writes, activation in ((False, unchanged), (True, written)):
        found = plan(release, reload=reload, status=status, marker=MARKERS[marker], writes=writes)
        assert found.activation is activation
        assert found.changes is (writes or marker != "none")
        assert found.awaits_earlier_turns is (activation is CONFIRM)


@pytest.mark.parametrize(
    ("release", "level", "state", "age", "activation"),
    [
        (STABLE, "info", LoadState.UNKNOWN, DAY, RESTART),
        (STABLE, "info", LoadState.UNKNOWN, 200, CONFIRM),
        (STABLE, "warn", LoadState.UNKNOWN, 200, RESTART),
        (LATEST, "warn", LoadState.UNKNOWN, 200, CONFIRM),
        (LATEST, "info", LoadState.NOT_LOADED, DAY, RESTART),
        (NO_RELOAD, "info", LoadState.NOT_LOADED, 200, RESTART),
    ],
)
def test_a_file_that_is_right_and_not_known_to_be_loaded(release, level, state, age, activation):
    assert plan(release, level=level, load=Load(state, NOW - age)).activation is activation


def test_over_every_combination_nothing_unknown_passes_and_no_work_is_overlooked():
    planned = 0
    for status, release, reload, marker, writes, work in itertools.product(
        ("running", "stopped", "unknown"),
        (LATEST, STABLE, NO_RELOAD, OLDEST),
        ("hybrid", "off"),
        MARKERS.values(),
        (False, True),
        ("none", "command", "turn", "unknown"),
    ):
        maker = gateway_config({"workspaceAccess": "rw"}, release=release)
        pair = made_by(maker, commands=("make",) if work == "command" else ())
        turns = {"turn": TURN, "unknown": Turns(problem="No answer.")}.get(work, Turns())
        case = {"reload": reload, "status": status, "marker": marker, "writes": writes, "pairs": [pair], "turns": turns}
        if status == "unknown":
            with pytest.raises(SandboxError, match=r"gateway runs is unknown\. Set this\.$"):
                plan(release, **case)
            continue
        found = plan(release, **case)
        assert len(found.running_work) == (0 if work == "none" else 1)
        assert [sandbox.name for sandbox in found.replace] == [pair[0].name]
        planned += 1
    assert planned == 384


def test_only_a_restart_waits_for_work_in_sound_sandboxes_and_on_the_host():
    busy = {"pairs": [made_by(gateway_config(), commands=("make",))], "turns": TURN, "writes": True}
    assert plan(**busy).running_work == ()
    assert len(plan(reload="off", **busy).running_work) == 2


def test_a_gateway_of_an_unknown_release_is_restarted():
    assert plan(gateway=replace(running(WEAK), release=None), load=None).activation is RESTART


def test_a_rejected_file_is_no_reason_to_restart():
    with pytest.raises(SandboxError, match=r"turned its config down.*no such secret"):
        plan(load=Load(LoadState.REJECTED, NOW - DAY, words="no such secret"))


@pytest.mark.parametrize(
    ("by", "same_settings", "awaits"),
    [(Evidence.LOG, False, True), (Evidence.ANSWER, True, False), (Evidence.START, False, False)],
)
def test_turns_from_before_someone_elses_edit_are_waited_for_once(by, same_settings, awaits):
    found = plan(load=Load(LoadState.LOADED, NOW, by, same_settings=same_settings))
    assert (found.awaits_earlier_turns, found.changes) == (awaits, False)


def test_keeping_escapes_waives_no_doubt():
    with pytest.raises(SandboxError, match="Damaged") as refused:
        plan(chats=StoredChats(problem="Damaged."))
    assert "keep" not in str(refused.value)


def test_a_session_counts_as_earlier_until_it_is_seen_idle():
    old, queued, new = Turn("a", NOW - 1), Turn("b", NOW + 9000), Turn("c", NOW + HOUR)
    assert earlier_turns(Turns((old, queued, new, Turn("d", None))), None, NOW) == ("a", "b", "d")
    assert earlier_turns(Turns((Turn("a", NOW + HOUR), Turn("e", None))), ("a", "b"), NOW) == ("a",)


@pytest.mark.parametrize(
    ("scope_key", "session", "served"),
    [
        ("shared", "agent:ops:x", True),
        ("agent:main", "agent:main:x", True),
        ("agent:main", "agent:ops:x", False),
        ("agent:main:Discord:channel:1", "agent:main:discord:channel:1", True),
        ("agent:main:discord:channel:12", "agent:main:discord:channel:1", False),
        ("agent:main:telegram:default:direct:42", "agent:main:main", True),
        ("agent:main:telegram:default:direct:42", "global", True),
        ("agent:main:telegram:default:direct:42", "agent:ops:main", False),
        ("agent:main:telegram:group:42", "agent:main:main", False),
        ("agent:main:cron:job:run:1", "agent:main:cron:job", True),
        (f"agent:main:principal:{'a' * 32}", "agent:main:x", True),
    ],
)
def test_which_sandbox_a_turn_may_be_in(scope_key, session, served):
    assert may_serve(ScopeKey.of(scope_key), "main", session) is served
