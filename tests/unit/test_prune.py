"""Whole prunes, on a fake gateway and a fake engine."""

import os
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._operations import prune

from .fake_engine import refusal

MAIN, GROUP, SENDER = "agent:main:main", "agent:main:discord:channel:1", "agent:main:telegram:default:direct:42"


@pytest.fixture
def expired(fake_host):
    def make(*release):
        host = fake_host(*release).configure({"mode": "all", "scope": "session"})
        host.made = {each["session"]: each for each in host.provision(sessions=[GROUP, SENDER])["sandboxes"]}
        host.age_records(100)
        host.gateway.start()
        return host

    return make


def outcome(host, result):
    reasons = {item["name"]: item["reason"] for item in (*result["removed"], *result["kept"])}
    return [reasons[host.made[key]["name"]] for key in (GROUP, SENDER)]


@pytest.mark.parametrize(("turn", "reasons"), [(GROUP, ["busy", "idle"]), (MAIN, ["idle", "busy"])])
def test_the_gateway_is_asked_once_and_a_thinking_turn_keeps_its_container(expired, turn, reasons):
    host = expired()
    host.gateway.sessions = [turn]
    assert (outcome(host, host.prune()), host.gateway.calls) == (reasons, ["sessions.list"])
    with pytest.raises(SandboxError, match="in the middle of a turn"):
        host.provision(agents=["main"], state="absent")


@pytest.mark.parametrize("doubt", [{"answers": False}, {"process": None, "problem": "The gateway did not show."}])
def test_where_turns_are_unknown_only_stopped_containers_go_unless_forced(expired, doubt):
    host = expired()
    host.engine.stop(host.made[GROUP]["id"], timeout=0)
    vars(host.gateway).update(doubt)

    result = host.prune()

    assert outcome(host, result) == ["idle", "turns-unknown"]
    assert "The gateway did not" in result["kept"][0]["problem"]
    assert "The gateway did not" in host.warnings[-1]
    assert [item["reason"] for item in host.prune(force=True)["removed"]] == ["idle"]


def test_a_prune_with_nothing_due_makes_no_call(expired):
    host = expired()
    assert (host.prune(idle_hours=0)["changed"], host.gateway.calls) == (False, [])


def test_a_release_that_cannot_list_turns_keeps_the_five_minute_rule(fake_host):
    host = fake_host("2026.2.26").configure({"mode": "all", "workspaceAccess": "rw"})
    host.provision(agents=["main"])
    host.configure({"mode": "all"}).gateway.start()
    assert (host.prune(containers=["drifted"])["kept"][0]["reason"], host.gateway.calls) == ("recently-used", [])


def test_a_command_shows_its_program_and_no_argument(expired):
    host = expired()
    host.engine.jobs[host.made[GROUP]["id"]] = ["/usr/bin/mysql -pSECRET", "curl -u name:SECRET x", "curl"]
    with pytest.raises(SandboxError, match=r"is running mysql, curl\. ") as refused:
        host.provision(agents=["main"], state="absent")
    assert "SECRET" not in f"{refused.value} {host.prune()} {host.info()}"


def test_a_directory_that_is_written_to_after_the_plan_stays(expired, monkeypatch):
    host = expired()
    folder = Path(host.made[GROUP]["directory"])
    for path in (*folder.iterdir(), folder):
        os.utime(path, (0, 0))
    stop = host.engine.stop
    monkeypatch.setattr(host.engine, "stop", lambda name, timeout: ((folder / "late").touch(), stop(name, timeout)))

    assert folder.name in [item["name"] for item in host.prune(check_mode=True)["removed"]]
    host.prune()
    assert (folder / "late").exists()


@pytest.mark.parametrize("options", [{"directory_idle_days": 30}, {"max_size": "4K"}], ids=["idle", "budget"])
def test_file_dated_in_future_does_not_keep_directory(fake_host, options):
    host = fake_host().configure({"mode": "all", "scope": "session"})
    notes = host.write("sandboxes/chat-0123abcd/notes", "x" * 65536, days=100)
    os.utime(notes, (0, time.time() + 365 * 86400))
    host.prune(trash_days=0, **options)
    assert not notes.exists()


def test_prune_that_fails_after_a_removal_reports_a_change(expired, monkeypatch):
    host = expired()

    def refuse(**_options):
        raise refusal(500, "no listing")

    monkeypatch.setattr(host.engine, "images", refuse)
    with pytest.raises(SandboxError, match="no listing") as failure:
        host.prune()
    assert failure.value.results["changed"]


def provision_container_with_files(host, **docker):
    host.configure({"mode": "all", "docker": {"readOnlyRoot": False, **docker}})
    [sandbox] = host.provision(agents=["main"])["sandboxes"]
    host.engine.changes[sandbox["id"]] = ["/opt/tool"]
    return sandbox["id"]


def test_each_replacement_without_a_turn_gets_its_own_set_aside_name(fake_host):
    host = fake_host()
    container_ids = []
    for limit in (10, 20, 30, 40):
        container_ids.append(provision_container_with_files(host, pidsLimit=limit))
        with closing(sqlite3.connect(host.paths.database)) as connection, connection:
            connection.execute("UPDATE sandbox_registry_entries SET last_used_at_ms = 1900000000000")
    assert list(host.engine.by_id) == container_ids
    assert len(host.info()["set_aside"]) == 3


def test_set_aside_container_that_is_started_during_prune_stays(fake_host, monkeypatch):
    host = fake_host()
    container_id = provision_container_with_files(host)
    host.provision(agents=["main"], state="absent")
    container = host.engine.by_id[container_id]
    container["Name"] = re.sub(r"kept-\d+", "trash-1700000000000", container["Name"])
    plan_prune = prune.plan_prune
    monkeypatch.setattr(prune, "plan_prune", lambda *inputs: (host.engine.start(container_id), plan_prune(*inputs))[1])

    result = host.prune()

    assert container["State"]["Status"] == "running"
    assert [item["reason"] for item in result["kept"] if item["kind"] == "container"] == ["busy"]
