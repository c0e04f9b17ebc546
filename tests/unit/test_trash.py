"""What a prune may delete from a trash, and what it restores."""

import json
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores import trash

NAME = "chat-0123abcd"
OWN_ID = "1700000000000-a1b2_c3d"


@pytest.fixture
def host(fake_host):
    return fake_host().configure({"mode": "all", "scope": "session"})


@pytest.mark.parametrize("trash_directory", ["sandbox-trash", "sandboxes.trash", "sandboxes/.sandbox-trash"])
@pytest.mark.parametrize(
    "path", ["2027-01-05-saved/notes", "2026-12-01/tree/notes", "7/debris/notes", f"{OWN_ID}/notes", "1-x/entry.json"]
)
def test_prune_keeps_foreign_directory_in_trash(host, trash_directory, path):
    foreign_file = host.write(f"{trash_directory}/{path}", "{}", days=100)
    assert not host.prune(trash_days=0)["changed"]
    assert foreign_file.exists()


@pytest.mark.parametrize("path", ["entry.json", "debris/notes"])
def test_prune_deletes_remains_of_interrupted_run(host, path):
    host.write(f"sandbox-trash/{OWN_ID}/{path}", "")
    host.prune()
    assert list((host.state / "sandbox-trash").iterdir()) == []


@pytest.mark.parametrize(
    "fields",
    [{"origin": None}, {"origin": ""}, {"origin": "a"}, {"origin": 7}, {"trashedAtMs": "1"}, {"trashedAtMs": True}],
    ids=str,
)
def test_prune_refuses_entry_with_invalid_field(host, fields):
    metadata = {"format": 1, "origin": f"{host.state}/sandboxes/{NAME}", "trashedAtMs": 1} | fields
    host.write(f"sandbox-trash/{OWN_ID}/entry.json", json.dumps(metadata))
    notes = host.write(f"sandbox-trash/{OWN_ID}/tree/notes")
    with pytest.raises(SandboxError, match=rf"{OWN_ID}/entry.json .*{next(iter(fields))}"):
        host.prune()
    assert notes.exists()


@pytest.mark.parametrize("metadata", ["{", '{"format": 2}', '{"format": 1, "origin": "/etc/a", "trashedAtMs": 1}'])
def test_invalid_entry_where_agents_can_write_does_not_block_prune(host, metadata):
    host.write(f"sandboxes/.sandbox-trash/{OWN_ID}/entry.json", metadata)
    notes = host.write(f"sandboxes/.sandbox-trash/{OWN_ID}/tree/notes")
    assert not host.prune()["changed"]
    assert notes.exists()


def test_restore_lists_several_entries_and_takes_an_id(host):
    def trash_version(content, time):
        directory = host.write(f"sandboxes/{NAME}/notes", content).parent
        return Path(trash.put(str(directory), f"{host.state}/sandbox-trash", time).path).name

    older_id, newer_id = trash_version("older", 1700000000000), trash_version("newer", 1800000000000)

    with pytest.raises(SandboxError, match=rf"(?s){older_id}.*2023-11-14.*{newer_id}"):
        host.prune(restore=[NAME])
    with pytest.raises(SandboxError, match="several"):
        host.prune(restore=[older_id, newer_id])
    assert not (host.state / "sandboxes" / NAME).exists()
    assert host.prune(restore=[older_id])["changed"]
    assert (host.state / "sandboxes" / NAME / "notes").read_text() == "older"
