import json
import shutil

import pytest

from tests.lab.images import BUSYBOX
from tests.lab.tools import LATEST, OLDEST, STABLE, run

from .support import MAIN, SMALL, age_records, by_name, chat, database, files_of, ids, reasons, start_job

SESSIONS = {"mode": "all", "scope": "session", "docker": SMALL}
# From another pid namespace, as with an engine in a virtual machine, only the engine sees the processes.
APART = ["unshare", "--pid", "--fork", "--mount-proc"]


def test_a_weak_container_that_openclaw_goes_on_using_is_drift(host):
    host.configure({"mode": "all", "docker": {"readOnlyRoot": False, "capDrop": []}})
    [name] = host.create(MAIN)
    host.configure({"mode": "all"}).create(MAIN)
    host.docker.update_container(name, mem_limit="64m", memswap_limit="64m")

    [sandbox] = host.module("info")["sandboxes"]

    assert sandbox["drift"] == [
        {"setting": "readOnlyRoot", "wanted": True, "actual": False},
        {"setting": "capDrop", "wanted": ["ALL"], "actual": []},
        {"setting": "memory", "wanted": 0, "actual": 64 * 2**20},
    ]
    assert ids(host.module("audit", profile="production"), "drift") == {"container-drift"}


def test_leftovers_are_told_apart_and_nothing_is_changed(host):
    sound, unrecorded, ghost = host.configure(SESSIONS).create(chat(1), chat(2), chat(3))
    host.remove_containers(ghost)
    stray = host.write("sandboxes/stray-0123abcd/file", "12345").parent
    with database(host) as connection:
        connection.execute("DELETE FROM sandbox_registry_entries WHERE container_name = ?", (unrecorded,))
        connection.execute(
            "INSERT INTO sandbox_registry_entries (registry_kind, container_name, session_key, backend_id, entry_json,"
            " updated_at) VALUES ('container', 'remote', 'agent:main:x', 'ssh', '{}', 0)"
        )
    before = files_of(host.state)

    result = host.module("info")

    seen = by_name(result["sandboxes"])
    assert [seen[name]["leftover"] for name in (sound, unrecorded, ghost)] == [None, "no-record", "no-container"]
    assert (seen[sound]["session"], seen[sound]["agent"], seen["remote"]["state"]) == (chat(1), "main", "unmanaged")
    assert seen[sound]["size_bytes"] > 1000
    assert [(each["path"], each["size_bytes"]) for each in result["directories"] if not each["sandbox"]] == [
        (str(stray), 5)
    ]
    assert files_of(host.state) == before


@pytest.mark.parametrize("release", [LATEST, OLDEST])
def test_background_jobs_count_as_busy_and_zombies_do_not(new_host, release):
    host = new_host(release).configure({**SESSIONS, "docker": {**SMALL, "env": {"KEY": "hunter2"}}})
    names = host.create(chat(1), chat(2), chat(3), chat(4))
    start_job(host, names[0], "sleep 600; echo hunter2")
    start_job(host, names[1], "sleep 600 >/dev/null 2>&1 &")
    start_job(host, names[2], "sleep infinity >/dev/null 2>&1 &")
    start_job(host, names[3], "sleep 0.01 & exit")

    seen = by_name(host.module("info")["sandboxes"])

    remote = by_name(host.module("info", root=True, state_dir=host.state, prefix=APART)["sandboxes"])
    assert [remote[name]["commands"] for name in names] == [seen[name]["commands"] for name in names]
    assert [seen[name]["commands"] for name in names] == [["sh", "sleep"], ["sleep"], ["sleep"], []]


def test_a_rebuilt_image_is_drift(new_host):
    host = new_host(OLDEST)
    host.docker.tag(BUSYBOX, host.name)
    [name] = host.configure({"mode": "all", "docker": {"image": host.name}}).create(MAIN)
    host.docker.commit(name, host.name)
    assert [drift["setting"] for drift in host.module("info")["sandboxes"][0]["drift"]] == ["image"]


def test_an_upgraded_host_shows_old_and_new_sandboxes(new_host):
    host = new_host(OLDEST).configure({"mode": "all"})
    [old] = host.create(MAIN)
    host.install(LATEST)
    host.write("sandboxes/agent-main-f331f052/work.txt", "mine")
    [new] = host.module("container", agents=["main"])["sandboxes"]

    result = host.module("info")

    assert {each["name"]: each["leftover"] for each in result["sandboxes"]} == {
        old: "earlier-naming",
        new["name"]: "no-record",
    }
    assert not by_name(result["sandboxes"])[old]["registered"]
    assert result["registry"] == {"format": "sqlite", "stale_files": [str(host.state / "sandbox/containers.json")]}


def test_chats_that_cannot_be_read_are_unknown(new_host):
    host = new_host(STABLE).configure({"mode": "all"})
    store = host.write(
        "agents/main/sessions/sessions.json", json.dumps({MAIN: {"sessionId": "1", "execHost": "gateway"}})
    )
    [session] = host.module("info", sessions=[MAIN])["sessions"]
    assert (session["sandboxed"], session["certain"]) == (False, True)

    store.write_text("{")
    assert not host.module("info", sessions=[MAIN])["sessions"][0]["certain"]
    assert host.module("audit", profile="production")["compliant"] is None
    assert "sessions.json" in host.module("rollout", profile="production", fails=True)["msg"]


ENTRYPOINTS = {
    "init": '["/init", "--"]',
    "wrapper": '["/bin/sh", "-c", "tail -f /dev/null & \\"$@\\"; exit", "wrapper"]',
    "new-session": '["/bin/sh", "-c", "setsid \\"$@\\" & wait", "wrapper"]',
}


@pytest.mark.parametrize("release", [LATEST, OLDEST])
def test_an_images_entrypoint_is_no_work(new_host, release):
    host = new_host(release).configure()
    base = host.docker.create_container(BUSYBOX, "true", name=f"{host.name}-base")
    run("docker", "cp", "--follow-link", shutil.which("catatonit"), f"{base['Id']}:/init")
    roster = []
    for agent, entrypoint in ENTRYPOINTS.items():
        host.docker.commit(base, host.name, agent, changes=f"ENTRYPOINT {entrypoint}")
        roster.append({"id": agent, "default": not roster, "sandbox": {"docker": {"image": f"{host.name}:{agent}"}}})
    entries = {"entries": {entry.pop("id"): entry for entry in roster}} if release == LATEST else {"list": roster}
    names = host.configure(SESSIONS, agents=entries).create(*(f"agent:{a}:{n}" for a in ENTRYPOINTS for n in "12"))
    for name in names[1::2]:
        start_job(host, name, "sleep 600 >/dev/null 2>&1 &")

    for options in ({}, {"root": True, "state_dir": host.state, "prefix": APART}):
        seen = by_name(host.module("info", **options)["sandboxes"])
        assert [seen[name]["commands"] for name in names] == [[], ["sleep"]] * len(ENTRYPOINTS)


def test_a_paused_container_is_shown_and_never_unpaused(new_host):
    host = new_host(OLDEST).configure(SESSIONS)
    [name] = host.create(MAIN)
    start_job(host, name)
    host.docker.pause(name)
    age_records(host, 100)

    [sandbox] = host.module("info")["sandboxes"]

    assert (sandbox["state"], sandbox["running"], sandbox["busy"]) == ("paused", False, False)
    assert ids(host.module("audit", profile="production"), "error") == {"container-paused"}
    assert f"docker unpause {name}" in host.module("rollout", profile="production", fails=True)["msg"]
    assert reasons(host.module("prune")["kept"], "container") == {name: "paused"}
    assert host.containers()[name]["State"] == "paused"
    assert reasons(host.module("prune", force=True)["removed"], "container") == {name: "idle"}
