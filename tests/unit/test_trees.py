import json
import os

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host import trees
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.originals import Originals
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores import trash

from .support import gateway_config

FURNITURE = {
    "AGENTS.md": "from the workspace",
    "SOUL.md": "from the template",
    "skills/weather/SKILL.md": "skill",
    "skills/browser/notes/more.md": "of a plugin",
    "skills/weather-2/SKILL.md": "the operator's",
    "skills/.openclaw-sync.json": json.dumps({"entryKeys": ['["weather","weather"]'], "skillsVersion": 1}),
    ".openclaw/sandbox-skills/skills/weather/SKILL.md": "skill",
    ".git/HEAD": "ref: refs/heads/main\n",
    ".git/config": "[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n\tbare = false\n",
    ".git/hooks/pre-commit.sample": "from git",
    ".openclaw/workspace-state.json": '{"version": 1, "bootstrapSeededAt": "2026-03-01T10:00:00.000Z"}',
}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return str(folder)


@pytest.fixture
def originals(tmp_path):
    fill(tmp_path / ".openclaw/workspace", {"AGENTS.md": "from the workspace"})
    fill(tmp_path / "extra", {"group/weather/SKILL.md": "the operator's"})
    package = {
        "docs/reference/templates/SOUL.md": "---\ntitle: x\n---\n\nfrom the template",
        "skills/weather/SKILL.md": "skill",
        "dist/extensions/web/skills/browser/SKILL.md": "",
        "dist/extensions/web/skills/browser/notes/more.md": "of a plugin",
    }
    git = {"GIT_TEMPLATE_DIR": fill(tmp_path / "git", {"hooks/pre-commit.sample": "from git"})}
    extra = {"load": {"extraDirs": ["~/extra", "~/.openclaw/sandboxes/box/skills"]}}
    config = gateway_config(env={"HOME": str(tmp_path), **git}, skills=extra)
    return Originals(config, fill(tmp_path / "package", package))


def test_what_openclaw_put_there_is_no_work(tmp_path, originals):
    tree = trees.measure(fill(tmp_path / "box", FURNITURE), originals)
    assert (tree.holds_work, tree.size) == (False, sum(map(len, FURNITURE.values())))


@pytest.mark.parametrize(
    "name",
    [*FURNITURE, "notes.txt", "USER.md", ".git/objects/ab/cd", ".git/index", "skills/mine/SKILL.md", "sub/SOUL.md"],
)
def test_anything_else_is_work(tmp_path, originals, name):
    box = fill(tmp_path / ".openclaw/sandboxes/box", {**FURNITURE, name: FURNITURE.get(name, "") + "mine"})
    assert trees.measure(box, originals).holds_work


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".git/config", '[core]\n\tbare = false\n[remote "origin"]\n\turl = somewhere\n'),
        (".git/HEAD", "ref: refs/heads/my-plan\n"),
        (".openclaw/workspace-state.json", '{"version": 1, "notes": "mine"}'),
        ("openclaw-workspace-state.json", '{"version": "mine"}'),
        ("skills/.openclaw-sync.json", '{"entryKeys": ["my notes"]}'),
        ("skills/mine/.openclaw-sync.json", "{}"),
    ],
)
def test_a_well_formed_edit_of_openclaws_own_files_is_work(tmp_path, originals, name, text):
    assert trees.measure(fill(tmp_path / "box", {name: text}), originals).holds_work


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: os.symlink("../workspace/AGENTS.md", path)])
def test_a_seed_that_is_no_plain_file_is_work(tmp_path, originals, make):
    (tmp_path / "box").mkdir()
    make(tmp_path / "box/AGENTS.md")
    assert trees.measure(str(tmp_path / "box"), originals).holds_work


def test_deleting_follows_no_link_and_survives_any_depth(tmp_path):
    precious = fill(tmp_path / "precious", {"file": "12345"})
    box = fill(tmp_path / "box", {os.fsdecode(b"odd\xff\n-name"): "1", "locked/file": "2"})
    os.symlink(precious, f"{box}/link")
    os.chmod(f"{box}/locked", 0o500)
    folder = os.open(box, os.O_RDONLY)
    for _ in range(3000):
        os.mkdir("deep", dir_fd=folder)
        parent, folder = folder, os.open("deep", os.O_RDONLY, dir_fd=folder)
        os.close(parent)
    os.close(folder)

    assert trees.measure(box).size == 2 + len(precious)
    trees.delete(box)

    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["precious", "file"]


def test_a_trash_of_format_1_opens(tmp_path):
    """Operators have these on disk. Add a test for a new format; never change this one."""
    origin = str(tmp_path / "sandboxes/chat-0123abcd")
    note = json.dumps({"format": 1, "origin": origin, "trashedAtMs": 1798761600000})
    folder = fill(tmp_path / "trash", {"1798761600000-x/entry.json": note, "1798761600000-x/tree/notes": "mine"})

    [entry] = trash.entries(folder)
    trash.restore(entry, entry.origin, 0)

    assert entry.time == 1798761600000
    assert (tmp_path / "sandboxes/chat-0123abcd/notes").read_text() == "mine"
    assert trash.entries(folder) == []


def test_an_unknown_trash_format_is_left_alone(tmp_path):
    folder = fill(tmp_path, {"1-x/entry.json": '{"format": 2}', "1-x/tree/notes": ""})
    with pytest.raises(SandboxError, match="Upgrade this collection"):
        trash.entries(folder)


def test_a_half_deleted_entry_cannot_be_restored(tmp_path, monkeypatch):
    entry = trash.put(fill(tmp_path / "box", {"a": ""}), str(tmp_path / "trash"), 1798761600000)
    monkeypatch.setattr(trees, "delete", lambda _: None)
    trash.purge(entry)
    assert [each.origin for each in trash.entries(str(tmp_path / "trash"))] == [None]
