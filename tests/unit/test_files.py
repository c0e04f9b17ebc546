"""Files follow the agent: moves, carrying, and one directory's export and removal."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.moves import moves_between

from .support import gateway_config

MAIN, GROUP = "agent:main:main", "agent:main:discord:channel:123"
STABLE = "2026.7.35"
SESSIONS = {"mode": "all", "scope": "session"}


def tree(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def ids(result):
    return [finding["id"] for finding in result["findings"]]


@pytest.fixture
def host(fake_host):
    host = fake_host(STABLE).configure()
    for name in ("MEMORY.md", "memory/day.md", "projects/site/index", "projects/tool/main", "private"):
        host.write(f"workspace/{name}", name)
    host.home = host.state / "sandboxes/agent-main-f331f052"
    return host


@pytest.mark.parametrize(
    ("before", "after", "moves"),
    [
        ({"mode": "off"}, {"mode": "all"}, [("workspace", "agent-main-f331f052")]),
        ({"mode": "non-main"}, {"mode": "all"}, [("workspace", "agent-main-f331f052")]),
        ({"mode": "all"}, {"mode": "all", "workspaceAccess": "rw"}, [("agent-main-f331f052", "workspace")]),
        ({"mode": "all"}, {"mode": "off"}, [("agent-main-f331f052", "workspace")]),
        ({"mode": "all"}, SESSIONS, [("agent-main-f331f052", "sandboxes")]),
        (SESSIONS, {"mode": "all", "scope": "shared"}, [("sandboxes", "sandboxes")]),
        (SESSIONS, {**SESSIONS, "workspaceRoot": "/srv/boxes"}, [("sandboxes", "boxes")]),
        ({"mode": "all"}, {"mode": "all", "workspaceAccess": "ro"}, []),
        ({"mode": "off"}, {"mode": "all", "workspaceAccess": "rw"}, []),
    ],
)
def test_every_move_is_named(before, after, moves):
    found = moves_between(*(gateway_config(sandbox, release=STABLE) for sandbox in (before, after)))
    assert [(Path(move.old).name, Path(move.new).name) for move in found] == moves


def test_an_upgrade_is_a_move_and_leaves_work_stranded(host):
    host.rollout()
    host.write(host.home / "plan.md")
    host.write("sandboxes/chat-0123abcd/skills/.openclaw-sync.json", "{}")
    assert "stranded-work" not in ids(host.audit())
    host.gateway.installed = "2026.9.6"

    [move] = host.rollout(check_mode=True)["moved_workspaces"]
    [stranded] = [each for each in host.rollout()["findings"] if each["id"] == "stranded-work"]

    assert (move["old"], move["command"]) == (str(host.home), stranded["fix"].splitlines()[-1])
    subprocess.run(move["command"], shell=True, check=True)
    assert tree(Path(host.info(sessions=[MAIN])["sessions"][0]["directory"])) == ["plan.md"]
    assert host.rollout()["moved_workspaces"] == []


def test_carrying_overwrites_nothing_and_brings_nothing_back(host):
    host.write(host.home / "MEMORY.md", "the agent's own")
    carry = ["MEMORY.md", "memory/", "./projects/site", "absent"]
    assert (host.rollout(carry=carry, check_mode=True)["carried"][0]["files"], tree(host.home)) == (None, ["MEMORY.md"])
    assert any("every sender's session" in warning for warning in host.warnings)

    assert host.rollout(carry=carry)["carried"][0]["files"] == 2
    assert (host.home / "MEMORY.md").read_text() == "the agent's own"
    for name in ("memory/day.md", "projects/site/index"):
        (host.home / name).unlink()
    assert host.rollout(carry=carry)["changed"] is False
    assert host.rollout(carry=["memory/day.md", "projects"])["changed"]
    assert tree(host.home) == ["MEMORY.md", "projects/tool/main"]


@pytest.mark.parametrize("whole", [".", "./", "memory/.."])
def test_the_whole_workspace_can_be_carried(host, whole):
    assert host.rollout(carry=[whole, "memory"])["carried"][0]["files"] == 5
    assert tree(host.home) == tree(host.state / "workspace")


def test_carrying_follows_no_link_out_of_either_tree(host):
    outside, workspace = host.write("credentials/key").parent, host.state / "workspace"
    (workspace / "leak").symlink_to(outside)
    (workspace / "projects/site/key").symlink_to(outside / "key")
    os.mkfifo(workspace / "projects/site/pipe")
    (host.home / "projects").mkdir(parents=True)
    for name in ("memory", "projects/tool"):
        (host.home / name).symlink_to(outside)
    (host.home / "MEMORY.md").symlink_to(outside / "planted")

    host.rollout(carry=["leak/key", "memory/day.md", "MEMORY.md", "projects"])

    assert (tree(outside), (host.home / "leak").exists()) == (["key"], False)
    assert (tree(host.home / "projects/site"), (host.home / "projects/site/key").is_symlink()) == (
        ["index", "key"],
        True,
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"profile": "team"}, "kept from the workspace"),
        ({"sandbox": {"scope": "shared"}}, "shared scope"),
        ({"carry": ["../openclaw.json"]}, "not a path within"),
        ({"carry": ["/etc"]}, "not a path within"),
        ({"carry": [" "]}, "not a path within"),
    ],
)
def test_what_may_not_be_carried_changes_nothing(host, options, words):
    before = host.config()
    with pytest.raises(SandboxError, match=words):
        host.rollout(**{"carry": ["MEMORY.md"], **options})
    assert (host.config(), (host.state / "sandboxes").exists()) == (before, False)


def test_under_session_scope_only_the_main_session_gets_copies(host):
    host.rollout(sandbox={"scope": "session"}, carry=["MEMORY.md"])
    assert tree(host.state / "sandboxes") == ["agent-main-main-6d9217fe/MEMORY.md"]
    with pytest.raises(SandboxError, match="main session alone"):
        host.directory(sessions=[GROUP], carry=["MEMORY.md"])
    assert [host.directory(sessions=[GROUP])["changed"] for _ in range(2)] == [True, False]


def test_an_export_keeps_links_as_links_and_survives_a_hostile_tree(host, tmp_path):
    host.configure({"mode": "all"})
    secret, dest = host.write("credentials/key", "a-secret"), tmp_path / "files.tar.gz"
    notes = host.write(host.home / os.fsdecode(b"sub/\xff notes"), "x" * 513)
    os.link(notes, host.home / "twin")
    (host.home / "key").symlink_to(secret)
    (host.home / "folder").symlink_to(secret.parent)
    os.mkfifo(host.home / "pipe")
    export = {"agents": ["main"], "state": "exported", "dest": str(dest)}
    assert (host.directory(check_mode=True, **export)["changed"], dest.exists()) == (True, False)

    result = host.directory(**export)

    assert (result["files"], len(result["left_out"]), dest.stat().st_mode & 0o777) == (4, 1, 0o600)
    with tarfile.open(dest) as archive:
        members = {member.name.partition("/")[2]: member for member in archive}
        assert [members[name].linkname for name in ("key", "folder")] == [str(secret), str(secret.parent)]
        assert [archive.extractfile(members[name]).read() for name in ("twin", f"sub/{notes.name}")] == [b"x" * 513] * 2
    assert len(members) == 6
    assert [host.directory(check_mode=preview, **export)["changed"] for preview in (True, False)] == [False, False]
    with pytest.raises(SandboxError, match="outside the folders"):
        host.directory(**{**export, "dest": str(host.home / "a.tar")})


def sparse_file(path, size, pieces):
    with open(path, "wb") as file:
        file.truncate(size)
        for offset, piece in pieces.items():
            os.pwrite(file.fileno(), piece, offset)


def is_sparse_file(path, size, pieces):
    with open(path, "rb") as file:
        found = {offset: os.pread(file.fileno(), len(piece), offset) for offset, piece in pieces.items()}
    return (found, path.stat().st_size) == (pieces, size) and path.stat().st_blocks * 512 < 4 << 20


SPARSE = {
    "empty": (1 << 24, {}),
    "ends-in-data": ((1 << 24) + 3, {1 << 24: b"end"}),
    os.fsdecode(b"\xff" + b"long" * 40): (1 << 24, {0: b"start", 1 << 22: b"x" * ((1 << 20) + 7), 1 << 23: b"\0"}),
}


def test_an_export_holds_sparse_files_whole_and_spends_nothing_on_their_holes(host, tmp_path):
    host.configure({"mode": "all"}).write(host.home / "plain", "words")
    files, dest = {**SPARSE, "vast": (1 << 40, {1 << 39: b"middle"})}, tmp_path / "files.tar"
    for name, shape in files.items():
        sparse_file(host.home / name, *shape)

    result = host.directory(agents=["main"], state="exported", dest=str(dest))

    assert (result["left_out"], dest.stat().st_size < 4 << 20) == ([], True)
    subprocess.run(["tar", "-xf", dest, "--one-top-level=by-tar"], cwd=tmp_path, check=True)
    with tarfile.open(dest) as archive:
        archive.extractall(tmp_path / "by-python", filter="data")
    for folder in (tmp_path / reader / host.home.name for reader in ("by-tar", "by-python")):
        assert [name for name, shape in files.items() if not is_sparse_file(folder / name, *shape)] == []
        assert ((folder / "plain").read_text(), len(tree(folder))) == ("words", 5)


def test_a_carried_sparse_file_stays_sparse(host):
    for name, shape in SPARSE.items():
        sparse_file(host.state / "workspace/memory" / name, *shape)
    host.rollout(carry=["memory"])
    assert [name for name, shape in SPARSE.items() if not is_sparse_file(host.home / "memory" / name, *shape)] == []


def test_an_export_counts_all_that_it_leaves_out(host, tmp_path):
    host.configure({"mode": "all"}).write(host.home / "plain")
    for number in range(25):
        os.mkfifo(host.home / f"pipe{number}")
    result = host.directory(agents=["main"], state="exported", dest=str(tmp_path / "files.tar"))
    assert (len(result["left_out"]), "leaves out 25 files" in "".join(host.warnings)) == (20, True)


def test_a_directory_goes_to_the_trash_only_when_its_work_is_done(host, tmp_path):
    host.configure(SESSIONS).gateway.start()
    made, other = host.provision(sessions=[GROUP, MAIN])["sandboxes"]
    notes = host.write(Path(made["directory"], "notes"))
    reset = {"sessions": [GROUP], "state": "absent", "dest": str(tmp_path / "copy.tar")}
    host.gateway.sessions = [GROUP]
    with pytest.raises(SandboxError, match="middle of a turn"):
        host.directory(**reset)
    assert (host.directory(check_mode=True, **reset)["changed"], notes.exists()) == (True, True)

    assert host.directory(force=True, **reset)["files"] == 1

    assert (notes.parent.exists(), list(host.engine.by_id)) == (False, [other["id"]])
    assert host.directory(**reset)["changed"] is False
    assert (host.prune(restore=[made["directory"]])["changed"], notes.exists()) == (True, True)


@pytest.mark.parametrize(("scope", "words"), [("agent", f"(?s)also serves.*{MAIN}"), ("shared", "also serves")])
def test_a_sandbox_that_serves_others_is_not_reset_for_one_session(host, scope, words):
    host.configure({"mode": "all", "scope": scope}).store_chats(MAIN, GROUP).provision(agents=["main"])
    with pytest.raises(SandboxError, match=words):
        host.directory(sessions=[GROUP], state="absent")
    assert len(host.engine.by_id) == 1


def test_a_chat_id_matches_whole_among_chats_rows_and_labels(host):
    phone = "agent:main:whatsapp:direct:+15550100"
    host.configure(SESSIONS, session={"dmScope": "per-channel-peer"}).store_chats(GROUP, f"{GROUP}4", phone)
    host.provision(sessions=["agent:main:slack:channel:C9:thread:123"])

    def matches(text):
        return [(each["key"], each["known"]) for each in host.info(sessions=[text])["sessions"]]

    assert matches("123") == [(GROUP, True), ("agent:main:slack:channel:C9:thread:123", True)]
    assert matches("15550100") == matches(" +15550100") == [(phone, True)]
    [none] = host.info(sessions=["12"])["sessions"]
    assert (none["known"], none["certain"], none["container"]) == (False, False, None)


@pytest.mark.parametrize(
    ("release", "sandbox_key", "sandboxed"),
    [(STABLE, "agent:main:telegram:default:direct:42", True), ("2026.2.26", MAIN, False)],
)
def test_without_dm_scope_a_direct_message_has_the_sandbox_of_its_sender(fake_host, release, sandbox_key, sandboxed):
    host = fake_host(release).configure({"mode": "non-main", "scope": "session"})
    [session] = host.info(sessions=["agent:main:telegram:direct:42"])["sessions"]
    assert (session["sandbox_key"], session["scope_key"]) == (sandbox_key, sandbox_key if sandboxed else None)
    assert (session["sandboxed"], session["certain"]) == (sandboxed, True)


def test_a_direct_messages_directory_is_found_by_either_key(host):
    host.configure(SESSIONS)
    [directory] = host.directory(sessions=["agent:main:telegram:default:direct:42"])["directories"]
    assert host.directory(sessions=["agent:main:telegram:direct:42"], state="absent")["directories"] == [directory]
