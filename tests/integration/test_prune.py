import json
import os
import random
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.lab.fleet import play, rows
from tests.lab.images import BUSYBOX
from tests.lab.processes import wait_for
from tests.lab.tools import LATEST, OLDEST, RELEASES, STABLE, run

from .support import (
    MAIN,
    SMALL,
    age_everything,
    age_files,
    age_records,
    by_name,
    chat,
    database,
    files_of,
    on_shared_gateway,
    ran_in,
    reasons,
    records,
    start_job,
)

SESSIONS = {"mode": "all", "scope": "session", "docker": SMALL}


def prune(host, **arguments):
    """A real prune, which must give exactly what its preview did."""
    before = host.containers().keys()
    preview = host.module("prune", check_mode=True, **arguments)
    assert host.containers().keys() == before
    assert host.module("prune", **arguments) == preview
    return preview


def directories(host):
    return {each["session"]: Path(each["directory"]) for each in host.module("info", sizes=False)["sandboxes"]}


@pytest.fixture
def old_host(new_host):
    """The release that needs no OpenClaw process before we can provision."""
    return new_host(OLDEST).configure(SESSIONS)


@pytest.mark.parametrize("release", RELEASES)
def test_against_real_openclaw(new_host, release):
    host = new_host(release).configure(SESSIONS)
    empty, worked, busy, ghost, fresh = host.create(chat(1), MAIN, chat(3), chat(4), chat(5))
    folders = directories(host)
    host.write(folders[MAIN] / "notes.txt", "my work")
    start_job(host, busy)
    host.remove_containers(ghost)
    age_everything(host, 24 * 40)
    age_records(host, 0, fresh)

    result = prune(host)

    assert reasons(result["removed"], "container") == {empty: "idle", worked: "idle"}
    assert reasons(result["removed"], "record") == {ghost: "no-container"}
    assert reasons(result["removed"], "directory") == dict.fromkeys(
        (folders[chat(n)].name for n in (1, 4)), "nothing-written"
    )
    assert reasons(result["kept"], "container") == {busy: "busy", fresh: "recently-used"}
    assert by_name(result["kept"])[busy]["commands"] == ["sleep"]
    assert reasons(result["kept"], "directory")[folders[MAIN].name] == "holds-work"
    assert result["freed_bytes"] > 1000
    assert not prune(host)["changed"]
    assert {each["containerName"] for each in host.openclaw_json("sandbox", "list")["containers"]} == {busy, fresh}

    assert prune(host, directory_idle_days=30)["trashed_bytes"] > 1000
    assert not folders[MAIN].exists()
    assert prune(host, restore=[folders[MAIN].name])["restored"] == [str(folders[MAIN])]
    assert not prune(host, directory_idle_days=30)["changed"]
    assert host.create(chat(1), MAIN) == [empty, worked]
    assert run("docker", "exec", worked, "cat", "notes.txt") == "my work"


@pytest.mark.parametrize("release", RELEASES)
def test_no_default_prune_loses_a_file_wherever_an_agent_wrote_it(new_host, release):
    """Copies of a real directory each get one write, at a path of OpenClaw's own or beside one."""
    host = new_host(release).configure(SESSIONS)
    host.write("workspace/skills/own/SKILL.md", "---\nname: own\ndescription: The operator's.\n---\n")
    host.create(chat(1))
    host.remove_containers()
    [fresh] = (host.state / "sandboxes").iterdir()
    own = sorted(str(path.relative_to(fresh)) for path in fresh.rglob("*") if path.is_file())
    own += [".git/config", "openclaw-workspace-state.json", ".openclaw/sandbox-skills/skills/own/SKILL.md"]
    chance, written = random.Random(release), []
    outside_skills = [name for name in own if name.count("/") < 2 or name.startswith(".openclaw")]
    for number, name in enumerate([*outside_skills, *chance.choices(own, k=20)]):
        copy = fresh.with_name(f"chat-{number:08x}")
        host.run("cp", "--archive", fresh, copy)
        path = copy / name
        if number >= len(outside_skills) and chance.random() < 0.5:
            path = path.with_name(chance.choice(["notes", "SKILL.md", ".openclaw-sync.json"]))
        earlier = path.read_bytes() if path.exists() and chance.random() < 0.5 else b""
        written.append(host.write(path, earlier + chance.randbytes(chance.randint(1, 20)).hex().encode()))
    age_everything(host, 100)

    result = host.module("prune")

    assert [path for path in written if not path.exists()] == []
    assert reasons(result["removed"], "directory") == {fresh.name: "nothing-written"}


def test_a_directory_that_openclaw_vouched_for_today_stays(host):
    host.configure(SESSIONS, agents={"defaults": {"skipBootstrap": True}})
    host.write("workspace/AGENTS.md", "seed")
    [name] = host.create(MAIN)
    age_records(host, 48)
    age_files(host, 48)

    result = prune(host, directory_idle_days=1, force=True)

    assert list(reasons(result["kept"], "directory").values()) == ["recently-used"]
    assert host.create(MAIN) == [name]


def test_a_directory_keeps_its_last_use_when_its_record_goes(old_host):
    old_host.module("container", sessions=[MAIN])
    age_records(old_host, 2)
    age_files(old_host, 48)
    assert [each["kind"] for each in prune(old_host, idle_hours=1)["removed"]] == ["container"]
    assert not prune(old_host)["changed"]


def test_force_and_drift(old_host):
    [made] = old_host.module("container", sessions=[MAIN])["sandboxes"]
    start_job(old_host.configure({**SESSIONS, "workspaceAccess": "ro"}), made["name"])
    assert not prune(old_host, force=True)["changed"]
    assert not prune(old_host, containers=["drifted"])["changed"]
    assert reasons(prune(old_host, containers=["drifted"], force=True)["removed"], "container") == {
        made["name"]: "drifted"
    }


def test_the_trash(old_host):
    work = old_host.write("sandboxes/chat-0123abcd/notes", "12345")
    age_files(old_host, 100)
    assert prune(old_host, directory_idle_days=1)["freed_bytes"] == 0
    assert reasons(prune(old_host)["kept"], "directory") == {"chat-0123abcd": "in-trash"}

    old_host.write(work, "newer")
    assert "exists again" in old_host.module("prune", restore=[str(work.parent)], fails=True)["msg"]
    assert "has no 'other'" in old_host.module("prune", restore=["other"], fails=True)["msg"]

    assert prune(old_host, trash_days=0)["freed_bytes"] == 5
    assert (work.read_text(), list((old_host.state / "sandbox-trash").iterdir())) == ("newer", [])


def test_a_root_on_another_filesystem_gets_a_trash_there(old_host):
    disk = old_host.home / "disk"
    disk.mkdir()
    run("mount", "-t", "tmpfs", "-o", f"uid={old_host.uid}", "disk", disk)
    work = old_host.configure({**SESSIONS, "workspaceRoot": "~/disk/boxes"}).write(
        disk / "boxes/chat-0123abcd/notes", "x"
    )
    age_files(old_host, 100, disk)
    prune(old_host, directory_idle_days=1)
    assert len(list(disk.glob("boxes.trash/*/tree/notes"))) == 1
    prune(old_host, restore=["chat-0123abcd"])
    assert work.read_text() == "x"


@pytest.mark.parametrize("kind", [["-t", "tmpfs"], ["--bind"]], ids=["disk", "bind"])
def test_a_root_that_is_a_mount_point_has_its_trash_within(old_host, kind):
    root, source = old_host.state / "sandboxes", old_host.home / "source"
    old_host.run("mkdir", root, source)
    run("mount", *kind, source, root)
    os.chown(root, old_host.uid, old_host.gid)
    (root / "lost+found").mkdir(mode=0o700)
    work = old_host.write("sandboxes/chat-0123abcd/notes", "x")
    age_files(old_host, 100)
    assert reasons(prune(old_host, directory_idle_days=1)["removed"], "directory") == {"chat-0123abcd": "expired"}
    prune(old_host, restore=["chat-0123abcd"])
    assert work.read_text() == "x"


def test_a_prune_frees_a_full_disk(new_host):
    host = new_host(STABLE)
    run("mount", "-t", "tmpfs", "-o", f"size=24m,uid={host.uid}", "disk", host.state)
    gone, _expiring = host.configure(SESSIONS).create(chat(1), chat(2))
    host.remove_containers(gone)
    age_everything(host, 100)
    host.run("dd", "if=/dev/zero", f"of={host.state}/filler", "bs=4k", check=False)
    assert shutil.disk_usage(host.state).free == 0

    result = host.module("prune")

    assert (list(reasons(result["removed"], "directory").values()), records(host)) == (["nothing-written"] * 2, {})


def test_homes_shared_files_and_skills_workspaces(new_host):
    host = new_host().configure({"mode": "all", "workspaceAccess": "rw", "docker": SMALL})
    host.create(MAIN)
    for name in ("agent-main-f331f052/work", "report-20240101/work", "AGENTS.md"):
        host.write(f"sandboxes/{name}", "mine")
    age_everything(host, 24 * 40)

    result = prune(host, directory_idle_days=1, trash_days=0)

    assert reasons(result["kept"], "directory") == {
        "agent-main-f331f052": "agent-home",
        "report-20240101": "maybe-shared-files",
    }
    assert list((host.state / "sandbox/skills-workspaces").iterdir()) == []


def test_trees_that_an_agent_could_make(old_host):
    root, precious = old_host.state / "sandboxes", old_host.write("precious/file", "precious")
    for name in ("odd", "mounting", "foreign", "hidden"):
        old_host.write(f"sandboxes/{name}-0123abcd/sub/file", "x")
    script = f"""
        ln -s {precious.parent} link-0123abcd; cd odd-0123abcd; ln -s {precious.parent} link; mkfifo pipe
        touch "$(printf 'a\\377\\nb')"; python3 -c 'import os; [(os.mkdir("d"), os.chdir("d")) for _ in range(2500)]'
        chmod 500 sub .; chmod 0 ../hidden-0123abcd/sub"""
    old_host.run("sh", "-ec", script, cwd=root)
    os.chown(root / "foreign-0123abcd/sub", 12345, 12345)
    run("mount", "--bind", precious.parent, root / "mounting-0123abcd/sub")
    age_files(old_host, 100)

    result = prune(old_host, directory_idle_days=1, trash_days=0, fails=True)

    assert reasons(result["removed"], "directory") == {"odd-0123abcd": "expired"}
    kept = {"foreign-0123abcd": "failed", "hidden-0123abcd": "unreadable", "mounting-0123abcd": "unreadable"}
    assert reasons(result["kept"], "directory") == kept
    assert "uid 12345" in result["msg"]
    assert precious.read_text() == "precious"
    assert sorted(path.name for path in root.iterdir()) == sorted([*kept, "link-0123abcd"])


def test_strangers_are_never_touched_and_their_mounts_count(old_host):
    folder = old_host.write("sandboxes/chat-0123abcd/notes", "x").parent
    host_config = {"Binds": [f"{folder}:/data"]}
    old_host.docker.create_container(BUSYBOX, "true", name=f"{old_host.name}-stranger", host_config=host_config)
    age_files(old_host, 100)
    result = prune(old_host, directory_idle_days=1, force=True)
    assert (result["removed"], reasons(result["kept"], "directory")) == ([], {folder.name: "mounted"})


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ("openclaw.json", "line 1, column 2"),
        ("sandbox/containers.json", "not valid JSON"),
        ("agents/main/sessions/sessions.json", "JSON"),
        ("nowhere.sock", "Cannot reach docker"),
    ],
)
def test_what_cannot_be_read_stops_the_prune(old_host, broken, cause):
    old_host.module("container", sessions=[MAIN])
    old_host.write("sandboxes/empty-0123abcd/skills/.openclaw-sync.json", "{}")
    age_everything(old_host, 100)
    path = old_host.write(broken, "{")
    before = files_of(old_host.state)

    result = old_host.module("prune", docker_host=path if path.suffix == ".sock" else None, fails=True)

    assert str(path) in result["msg"]
    assert cause in result["msg"]
    assert result["outcome"] == "refused"
    assert (len(old_host.containers()), files_of(old_host.state)) == (1, before)


def test_what_comes_into_use_during_a_prune_stays(old_host):
    """OpenClaw's lock holds the prune up after its first batch, while turns begin."""
    sandboxes = by_name(old_host.module("container", sessions=[chat(n) for n in range(34)])["sandboxes"])
    recreated, gone, *_, busy, used = sorted(sandboxes)
    folder, unused = (Path(sandboxes[name]["directory"]) for name in (recreated, gone))
    age_everything(old_host, 100)
    lock = old_host.write("sandbox/containers.json.lock", json.dumps({"pid": os.getpid()}))
    process = old_host.module_process("prune")
    wait_for(lambda: len(old_host.containers()) == 2, "the first batch")

    start_job(old_host, busy)
    age_records(old_host, 0, used)
    age_records(old_host, 99, recreated)
    old_host.docker.create_container(
        BUSYBOX, "true", name=f"{old_host.name}-new", host_config={"Binds": [f"{folder}:/w"]}
    )
    lock.unlink()
    result = json.loads(process.communicate()[0])

    assert reasons(result["kept"], "container") == {busy: "busy", used: "recently-used"}
    assert reasons(result["kept"], "directory")[folder.name] == "mounted"
    assert (folder.exists(), unused.exists()) == (True, False)
    assert records(old_host).keys() == {recreated, busy, used}
    assert records(old_host)[recreated][0] > (time.time() - 60) * 1000


def test_killed_and_rival_prunes_leave_what_the_next_completes(old_host):
    old_host.module("container", sessions=[chat(number) for number in range(40)])
    for number in range(30):
        old_host.write(f"sandboxes/work-{number:08x}/notes", "mine")
    age_everything(old_host, 100)

    def progress():
        return len(old_host.containers()), len(os.listdir(old_host.state / "sandboxes"))

    kills = 0
    for _ in range(8):
        before, process = progress(), old_host.module_process("prune", directory_idle_days=1)
        wait_for(lambda seen=before, run=process: progress() != seen or run.poll() is not None, "a step", pause=0.005)
        process.kill()
        process.communicate()
        kills += process.returncode == -signal.SIGKILL
    rivals = [old_host.module_process("prune", directory_idle_days=1) for _ in range(2)]

    assert ['"failed"' in process.communicate()[0] for process in rivals] == [False, False]
    assert kills > 2
    assert (progress(), records(old_host)) == ((0, 0), {})
    assert len(list(old_host.state.glob("sandbox-trash/*/tree/notes"))) == 30


@on_shared_gateway(LATEST)
def test_a_live_gateway_loses_no_turn_to_prunes(live_host):
    host = live_host.reconfigure(SESSIONS)
    stop, removed = threading.Event(), []

    def churn():
        while not stop.is_set():
            made = host.module("container", sessions=[chat(f"idle{len(removed)}")])["sandboxes"]
            age_records(host, 2, made[0]["name"])
            removed.extend(host.module("prune", idle_hours=1)["removed"])

    with ThreadPoolExecutor(1) as pool:
        pruner, places = pool.submit(churn), []
        try:
            while not pruner.done() and (len(removed) < 4 or len(places) < 6):
                places.append(ran_in(host, host.gateway.turn(chat(len(places) % 3))))
        finally:
            stop.set()
        pruner.result()

    assert set(places) == set(host.containers()) == set(records(host))
    with database(host) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_the_playbook_ends_with_a_summary(old_host):
    old_host.module("container", sessions=[MAIN])
    age_records(old_host, 2)
    assert rows(play("prune", old_host, "-e", "openclaw_prune_idle_hours=1"))["removed"] == "1  container: 1 idle"
    old_host.write("sandbox/containers.json", "{")
    assert "not valid JSON" in play("prune", old_host, fails=True)
