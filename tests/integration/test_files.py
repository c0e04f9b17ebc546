"""The agents' files, judged by real turns: in containers, carried, and in an incident."""

import json
import os
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.lab.fleet import inventory, local_variables, playbook, rows
from tests.lab.images import BUSYBOX
from tests.lab.tools import LATEST, OLDEST, STABLE

from .support import (
    MAIN,
    SMALL,
    age_everything,
    age_records,
    by_name,
    chat,
    ids,
    on_shared_gateway,
    ran_in,
    reasons,
    start_job,
)

SESSIONS = {"mode": "all", "scope": "session", "docker": SMALL}


def with_volume(host):
    """An image whose volume begins with a file."""
    made = host.docker.create_container(BUSYBOX, ["sh", "-c", "mkdir -m 777 /data && echo seed > /data/seed"])
    host.docker.start(made)
    host.docker.wait(made)
    host.docker.commit(made, f"{host.name}-volume", changes="VOLUME /data")
    host.docker.remove_container(made)
    return f"{host.name}-volume"


@pytest.mark.parametrize("place", ["/etc", "/data"], ids=["root", "volume"])
def test_a_container_that_holds_files_is_set_aside(new_host, place):
    host = new_host(OLDEST)
    docker = {"image": with_volume(host)} if place == "/data" else {**SMALL, "readOnlyRoot": False}
    host.configure({**SESSIONS, "docker": docker})
    written, untouched = host.create(MAIN, chat(2))
    volumes = {mount["Name"] for each in host.containers().values() for mount in each["Mounts"] if "Name" in mount}
    host.docker.exec_start(host.docker.exec_create(written, ["sh", "-c", f"echo mine > {place}/seed"], user="0"))
    age_everything(host, 24 * 40)

    preview, result = host.module("prune", check_mode=True), host.module("prune")

    removed = by_name(result["removed"])
    aside = removed[written]["set_aside"]
    assert (preview["removed"], "set_aside" in removed[untouched]) == (result["removed"], False)
    assert {name: each["State"] for name, each in host.containers().items()} == {aside: "exited"}
    host.run("sh", "-ec", "\n".join(removed[written]["recover"]))
    archive = f"{written}-volume-1.tar" if place == "/data" else f"{written}.tar"
    assert host.run("tar", "-xOf", archive, "./seed" if place == "/data" else "etc/seed").stdout == "mine\n"

    assert ran_in(host, host.local_turn()) == written
    assert [each["name"] for each in host.module("info")["set_aside"]] == [aside]
    assert ids(host.module("audit", profile="production"), "drift", "error") == set()
    assert reasons(host.module("prune")["kept"], "container")[aside] == "holds-work"
    assert reasons(host.module("prune", directory_idle_days=30)["removed"], "container") == {aside: "expired"}
    assert "in-trash" in reasons(host.module("prune", max_size="1G")["kept"], "container").values()
    assert list(reasons(host.module("prune", trash_days=0)["removed"], "container").values()) == ["trash-expired"]
    assert volumes.isdisjoint(volume["Name"] for volume in host.docker.volumes()["Volumes"] or ())


def test_a_rollout_sets_aside_what_it_replaces_and_the_budget_takes_it(new_host):
    host = new_host(OLDEST).configure({**SESSIONS, "docker": {**SMALL, "readOnlyRoot": False}})
    [made] = host.module("container", sessions=[MAIN])["sandboxes"]
    host.docker.exec_start(host.docker.exec_create(made["name"], "dd if=/dev/urandom of=/f bs=1M count=2", user="0"))
    age_records(host, 100)

    tight = {"profile": "production", "sandbox": {"docker": {"readOnlyRoot": True}}}
    assert "is set aside" in json.dumps(host.module("rollout", check_mode=True, **tight)["warnings"])

    result = host.module("rollout", **tight)

    [aside] = result["set_aside"]
    assert (result["compliant"], aside["recover"][0] in json.dumps(result["warnings"])) == (True, True)
    assert reasons(host.module("prune", max_size="3M")["removed"], "container") == {}
    assert reasons(host.module("prune", max_size="1M")["removed"], "container") == {aside["name"]: "over-budget"}


@on_shared_gateway(LATEST)
def test_carried_files_an_old_state_file_and_a_reset_on_a_live_gateway(live_host, tmp_path):
    """With skipBootstrap, OpenClaw refuses a directory that has vanished unless its records are put straight."""
    host = live_host.reconfigure({"scope": "session"}, agents={"defaults": {"skipBootstrap": True}})
    host.write("workspace/memory/today.md", "remembered words")
    host.write("workspace/private.txt", "private words")
    host.module("rollout", profile="production", carry=["memory"])
    seen = host.gateway.turn(MAIN, "cat memory/today.md private.txt")
    assert ("remembered words" in seen, "private words" in seen) == (True, False)

    [directory] = host.module("directory", sessions=[chat(1234)])["directories"]
    host.write(Path(directory, "openclaw-workspace-state.json"), '{"version": 1}')
    assert (
        "requires migration"
        in host.probe([{"create": chat(1234), "agent": "main", "config": host.config()}])[0]["error"]
    )
    [finding] = [each for each in host.module("audit")["findings"] if each["id"] == "legacy-state"]
    host.run("sh", "-c", finding["fix"].splitlines()[-1])

    for number in (123, 1234):
        assert "OUTPUT ok" in host.gateway.turn(chat(number), "echo evidence > notes; ln -s /etc/passwd link; echo ok")
    host.gateway.turn(chat(123))
    hosts = inventory({"gateway": local_variables(host)})
    playbook("session", "-i", hosts, "-e", "openclaw_session_match=123 openclaw_session_action=reset", cwd=tmp_path)

    [copy] = tmp_path.glob("openclaw-export/*/gateway.tar.gz")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (copy.parent, copy)] == [0o700, 0o600]
    with tarfile.open(copy) as archive:
        members = {os.path.basename(member.name): member for member in archive}
        assert (archive.extractfile(members["notes"]).read(), members["link"].issym()) == (b"evidence\n", True)
    assert "OUTPUT gone" in host.gateway.turn(chat(123), "cat notes 2>/dev/null || echo gone")
    assert "evidence" in host.gateway.turn(chat(1234), "cat notes")
    assert list(host.state.glob("ansible-export*")) == []


def test_a_directory_that_an_older_release_vouched_for_starts_afresh(new_host):
    host = new_host(STABLE).configure(SESSIONS, agents={"defaults": {"skipBootstrap": True}})
    host.write("workspace/AGENTS.md", "seed")
    [name] = host.create(MAIN)
    (host.state / "workspace/AGENTS.md").unlink()
    host.module("directory", sessions=[MAIN], state="absent")
    assert host.create(MAIN) == [name]


def test_a_session_is_found_across_a_fleet(new_host, tmp_path):
    first, second = (new_host(OLDEST).configure(SESSIONS, session={"dmScope": "per-channel-peer"}) for _ in range(2))
    [made] = first.module("container", sessions=[chat(7)])["sandboxes"]
    second.module("container", sessions=["agent:main:discord:channel:7", chat(77)])
    first.write(Path(made["directory"], "notes"), "12345")
    hosts = inventory({"first": local_variables(first), "second": local_variables(second)})

    def session(match, action, *more, **options):
        chosen = json.dumps({"openclaw_session_match": match, "openclaw_session_action": action})
        return playbook("session", "-i", hosts, "-e", chosen, *more, cwd=tmp_path, **options)

    shown = session(7, "show")
    assert (rows(shown)["matches"], f"{made['name']} (running)" in shown, "(5 B)" in shown) == ("2", True, True)
    assert "several sessions match" in session(7, "reset", fails=True)
    start_job(first, made["name"])
    assert "is running sleep" in session(chat(7), "reset", "-e", "openclaw_sandbox_wait=0", fails=True)
    session(7, "export")
    assert sorted(path.name for path in tmp_path.glob("openclaw-export/*/*")) == ["first.tar.gz", "second.tar.gz"]
    assert (len(first.containers()), len(second.containers())) == (1, 2)


def test_a_slip_in_naming_the_session_is_explained_in_the_summary(new_host, tmp_path):
    sound = local_variables(new_host(OLDEST).configure(SESSIONS))
    slips = {
        "Set openclaw_session_match": {},
        "one session key or chat id": {"openclaw_session_match": ["7", "8"]},
        "such as agent:main:main": {"openclaw_session_match": None},
        "one of: show, export, reset": {"openclaw_session_match": 7, "openclaw_session_action": "rest"},
    }
    hosts = inventory({f"host{index}": sound | variables for index, variables in enumerate(slips.values())})

    output = " ".join(playbook("session", "-i", hosts, cwd=tmp_path, fails=True).split())

    assert [words for words in slips if words not in output] == []
    assert "argument_spec" not in output


def test_large_exports_from_one_host_at_once_arrive_whole_and_in_little_memory(new_host, server, tmp_path):
    host = new_host(OLDEST).configure(SESSIONS, session={"dmScope": "per-channel-peer"})
    sandboxes = host.module("container", sessions=[chat(1), chat(2)])["sandboxes"]
    data = {each["session"]: os.urandom(70 << 20) for each in sandboxes}
    for each in sandboxes:
        host.write(Path(each["directory"], "data"), data[each["session"]])

    def export(key, variables):
        chosen = f"openclaw_session_match={key} openclaw_session_action=export openclaw_session_dir={tmp_path / key}"
        output = playbook("session", "-i", inventory({"a": variables}), "-e", chosen, prefix=["time", "-f", "%M"])
        [copy] = tmp_path.glob(f"{key}/*/a.tar.gz")
        with tarfile.open(copy) as archive:
            [content] = (archive.extractfile(member).read() for member in archive if member.name.endswith("/data"))
        return content == data[key], int(output.split()[-1]) >> 10 < 200

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(export, data, (local_variables(host), server.variables(host)))) == [(True, True)] * 2


def test_the_sandbox_of_a_direct_message_is_the_one_that_openclaw_derives(host):
    host.configure({**SESSIONS, "mode": "non-main"})
    context = {"ChatType": "direct", "Provider": "telegram", "OriginatingChannel": "telegram", "SenderId": "42"}
    question = {"cfg": host.config(), "sessionKey": MAIN, "ctx": context}
    [derived] = host.probe([{"call": "resolveRuntimePolicySessionKey", "arguments": [question]}])
    [session] = host.module("info", sessions=[chat(42)])["sessions"]
    assert (session["sandbox_key"], session["sandboxed"]) == (derived["value"], True)
