"""Whole rollouts, on a fake gateway and a fake engine."""

import json
import stat
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import GatewayState
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.processes import Finished
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.editor import REMOVE
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.edits import rollback_edits
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.profiles import PROFILES

from .support import PROFILE_DOCKER

STABLE, NO_RELOAD, OLDEST = "2026.7.35", "2026.6.35", "2026.2.26"
MAIN, GROUP = "agent:main:main", "agent:main:discord:channel:1"
PRODUCTION = {"mode": "all", "workspaceAccess": "none", "docker": PROFILE_DOCKER}
WEAK = {"mode": "all", "scope": "session", "workspaceAccess": "rw"}


def sandbox_of(config):
    return config["agents"]["defaults"]["sandbox"]


def faults(result):
    return [finding["id"] for finding in result["findings"] if finding["severity"] != "advice"]


@pytest.fixture
def live(fake_host):
    def start(*release, sandbox=None, **sections):
        host = fake_host(*release).configure(sandbox, **sections)
        host.gateway.start()
        return host

    return start


def test_a_confirmed_load_is_recorded_and_needs_neither_a_call_nor_a_log_again(live):
    host = live()
    assert host.rollout()["gateway"] == {"running": True, "restarted": False, "confirmed_by": "answer"}
    host.gateway.calls, host.gateway.logs = [], False

    assert (host.rollout()["changed"], host.audit()["compliant"], host.gateway.calls) == (False, True, [])
    assert stat.S_IMODE((host.state / "openclaw.json.ansible-record").stat().st_mode) == 0o600


def test_an_ordinary_restart_or_a_loaded_edit_leaves_a_good_host_good(live):
    host = live(STABLE)
    host.rollout()
    host.gateway.start()
    assert (host.audit()["compliant"], host.rollout()["changed"]) == (True, False)
    host.configure(PRODUCTION, ui={"seamColor": "red"}).gateway.sessions = [MAIN]
    assert (host.audit()["compliant"], host.rollout()["changed"], host.gateway.restarts) == (True, False, 0)


def test_without_evidence_the_audit_says_unknown_and_the_rollout_restarts(live):
    host = live(STABLE)
    host.configure(PRODUCTION).gateway.logs = False
    assert (host.audit()["compliant"], faults(host.audit())) == (None, ["load-unknown"])

    host.gateway.sessions = [MAIN]
    with pytest.raises(SandboxError, match="restart would cut off work"):
        host.rollout()
    host.gateway.sessions = []
    assert host.rollout()["gateway"] == {"running": True, "restarted": True, "confirmed_by": "start"}
    assert host.audit()["compliant"]


def test_a_gateway_that_rejects_the_write_keeps_running(live):
    host = live(STABLE)
    host.gateway.rejects = True
    with pytest.raises(SandboxError, match="has not loaded it: config rejected") as failure:
        host.rollout()
    assert (failure.value.results, host.gateway.restarts, host.audit()["compliant"]) == ({"changed": True}, 0, False)


@pytest.mark.parametrize("profile", ["personal", "production"])
def test_an_unknown_gateway_is_never_green(fake_host, profile):
    host = fake_host(STABLE).configure(PROFILES[profile].sandbox)
    host.gateway.problem = "Set openclaw_user."
    assert host.audit(profile=profile)["compliant"] is None
    for check_mode in (True, False):
        with pytest.raises(SandboxError, match="Set openclaw_user"):
            host.rollout(profile=profile, escapes="keep", force=True, check_mode=check_mode)


def test_an_earlier_turn_holds_the_marker_until_it_ends(live):
    host = live()
    host.gateway.sessions = [MAIN]
    for _ in range(2):
        with pytest.raises(SandboxError, match=f"under the old one:\n- {MAIN}\n"):
            host.rollout()
        assert (sandbox_of(host.gateway.loaded), faults(host.audit())) == (PRODUCTION, ["config-not-loaded"])
        host.gateway.sessions = [MAIN, GROUP]

    host.gateway.sessions = [GROUP]
    assert host.rollout()["compliant"]


def test_turns_that_cannot_be_listed_are_unknown_unless_forced(live):
    host = live(STABLE)
    host.gateway.answers = False
    with pytest.raises(SandboxError, match=r"unknown\. The gateway did not answer"):
        host.rollout(wait=300)
    assert not host.audit()["compliant"]
    assert host.rollout(force=True)["compliant"]
    assert "were not waited for" in "".join(host.warnings)


def test_a_release_that_cannot_list_turns_draws_a_warning(live):
    host = live(OLDEST)
    assert host.rollout()["compliant"]
    assert (host.gateway.calls, "cannot list its turns" in "".join(host.warnings)) == ([], True)


def test_a_free_sandbox_is_replaced_while_an_earlier_turn_goes_on(live):
    host = live(sandbox=WEAK)
    [old] = host.provision(sessions=[GROUP])["sandboxes"]
    host.gateway.sessions = [MAIN]
    with pytest.raises(SandboxError, match=MAIN):
        host.rollout()
    [new] = host.info()["sandboxes"]
    assert (new["name"], new["id"] == old["id"], new["drift"]) == (old["name"], False, [])


def test_a_direct_message_in_the_main_session_keeps_its_senders_sandbox(live):
    host = live(sandbox=WEAK)
    host.provision(sessions=["agent:main:telegram:default:direct:42"])
    host.gateway.sessions = [MAIN]
    with pytest.raises(SandboxError, match=f"nothing was changed:\n.* serves {MAIN}"):
        host.rollout()
    assert sandbox_of(host.config()) == WEAK


@pytest.mark.parametrize("meddling", ["chat", "exec-host", "mode", "engine"])
def test_the_closing_audit_sees_what_changed_during_the_wait(live, meddling):
    host = live(STABLE)
    store = host.state / "agents/main/sessions/sessions.json"
    store.parent.mkdir(parents=True)
    actions = {
        "chat": lambda: store.write_text(json.dumps({GROUP: {"execHost": "gateway"}})),
        "exec-host": lambda: host.configure(PRODUCTION, tools={"exec": {"host": "gateway"}}),
        "mode": host.configure,
        "engine": lambda: setattr(host.engine, "deadlocked", True),
    }
    host.gateway.sessions = [lambda: actions[meddling]() and None]
    words = {"chat": "on the gateway", "engine": "cannot start containers"}.get(meddling, "Something else changed")
    with pytest.raises(SandboxError, match=words):
        host.rollout()


def test_a_rollback_takes_back_only_the_keys_that_still_hold_what_we_wrote(live):
    host = live(NO_RELOAD, sandbox={"mode": "off", "scope": "shared"}, gateway={"auth": {"token": "old"}})

    def meddle_and_refuse(config):
        if sandbox_of(config)["mode"] == "all":
            later = {**sandbox_of(config), "docker": {"memory": "2g", "cpus": 1}}
            host.configure(later, gateway={"auth": {"token": "new"}})
        return sandbox_of(config)["mode"] == "off"

    host.gateway.starts_on = meddle_and_refuse
    with pytest.raises(SandboxError, match="previous config is back, and the gateway runs"):
        host.rollout(sandbox={"scope": None, "docker": {"memory": "1g"}})

    assert sandbox_of(host.gateway.loaded) == {"mode": "off", "scope": "shared", "docker": {"memory": "2g", "cpus": 1}}
    assert host.gateway.loaded["gateway"] == {"auth": {"token": "new"}}


def test_a_rollback_finds_an_agent_that_has_moved_in_the_list():
    def listing(*entries):
        return {"agents": {"list": list(entries)}}

    before, written = listing({"id": "a"}, {"id": "b"}), listing({"id": "a"}, {"id": "b", "sandbox": {"mode": "all"}})
    current = listing(written["agents"]["list"][1], {"id": "c", "sandbox": {"mode": "all"}})
    assert rollback_edits(before, written, current) == {("agents", "list", 0, "sandbox"): REMOVE}


@pytest.mark.parametrize("comes_up", [True, False])
def test_a_marker_of_format_1_is_completed_and_never_causes_a_rollback(fake_host, comes_up):
    host = fake_host(NO_RELOAD).configure()
    backup = Path(host.paths.config).rename(host.state / "openclaw.json.ansible-20260101T000000.000Z")
    marker = {"format": 1, "backups": {host.paths.config: str(backup)}, "health": 3, "restarting": True}
    (host.state / "openclaw.json.ansible-pending").write_text(json.dumps(marker))
    before = host.configure(PRODUCTION, gateway={"auth": {"token": "rotated"}}).config()
    host.gateway.starts_on = lambda _: comes_up

    if comes_up:
        assert host.rollout()["gateway"]["restarted"]
    else:
        with pytest.raises(SandboxError, match="the config stays as it is"):
            host.rollout()

    assert (host.config(), host.audit()["compliant"]) == (before, comes_up)


def test_a_restart_command_that_complains_of_a_gateway_that_is_up_causes_no_rollback(live, monkeypatch):
    host = live(NO_RELOAD)

    def restart(*_arguments, **_options):
        host.gateway.start()
        raise SandboxError("The restart command ended with status 1: a channel is down.")

    monkeypatch.setattr(host.gateway, "restart", restart)
    assert host.rollout()["compliant"]


def test_a_paused_container_is_shown_refused_and_left_paused(live):
    host = live(STABLE, sandbox=PRODUCTION)
    [made] = host.provision(agents=["main"])["sandboxes"]
    host.engine.jobs[made["id"]] = ["make"]
    host.engine.pause(made["id"])
    host.age_records(100)

    assert faults(host.audit()) == ["container-paused"]
    for attempt in (lambda: host.rollout(force=True), lambda: host.provision(agents=["main"])):
        with pytest.raises(SandboxError, match="is paused"):
            attempt()
    assert host.prune()["kept"][0]["reason"] == "paused"
    assert [(each["state"], each["running"], each["busy"]) for each in host.info()["sandboxes"]] == [
        ("paused", False, False)
    ]


def test_a_proof_stands_until_what_it_was_made_for_changes(fake_host):
    host = fake_host(STABLE).configure(PRODUCTION)
    assert (host.audit()["proof"]["status"], host.audit()["compliant"]) == ("none", True)
    assert host.rollout(check_mode=True)["proof"]["status"] == "proved"
    assert host.audit(prove=True)["proof"]["status"] == "proved"
    host.gateway.proofs = 0

    for change in (
        lambda: None,
        lambda: host.set(sandbox={"docker": {"memory": "1g"}}),
        lambda: setattr(host.gateway, "installed", "2026.7.34"),
        lambda: setattr(host.engine, "release", "26.1.5"),
        lambda: setattr(host.engine, "inspect_image", lambda _: {"Id": "rebuilt"}),
    ):
        change()
        proofs, audit = host.gateway.proofs, host.audit()
        assert (audit["proof"]["status"], audit["compliant"]) == ("stale" if proofs else "none", True)
        assert [host.rollout()["changed"] for _ in range(2)] == [False, False]
        assert (host.gateway.proofs, host.audit()["proof"]["status"]) == (proofs + 1, "proved")


def test_a_release_that_should_run_the_script_and_does_not_gets_no_fallback(fake_host):
    host = fake_host().configure()
    host.gateway.execute = lambda *_: Finished(1, "", "SyntaxError: no such export")
    with pytest.raises(SandboxError, match=r"could not run the proof.*no such export"):
        host.rollout()
    assert sorted(path.name for path in host.state.iterdir()) == ["openclaw.json", "state"]


def test_a_gateway_that_its_manager_keeps_restarting_is_rolled_back(live):
    host = live("2026.6.35")
    before, look = host.config(), host.gateway.look
    host.gateway.starts_on = lambda config: config == before
    host.gateway.look = lambda port: (
        look(port) if host.gateway.process else GatewayState(problem="It fails.", failing=True)
    )
    with pytest.raises(SandboxError, match="The previous config is back, and the gateway runs"):
        host.rollout()
    assert host.config() == before


def test_rollback_never_restores_backup_of_earlier_run(live):
    host = live(NO_RELOAD, gateway={"auth": {"token": "old"}})
    restart = host.gateway.restart_in_its_own_way
    host.gateway.restart_in_its_own_way = lambda *_, **__: Finished(0, "", "")
    with pytest.raises(SandboxError, match="has not loaded"):
        host.rollout()
    rotated = host.edit({"gateway.auth.token": "new"}).config()
    host.gateway.restart_in_its_own_way, host.gateway.starts_on = restart, lambda _: False

    with pytest.raises(SandboxError, match="the config stays as it is"):
        host.rollout(force=True)

    assert host.config() == rotated
    host.gateway.starts_on = lambda _: True
    assert host.rollout()["compliant"]
