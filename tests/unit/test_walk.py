"""Exports and copies of a tree that changes meanwhile."""

import os
import shutil
import tarfile

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host import archive, copying

NAMES = ("file", "link", "directory")


@pytest.fixture(params=["before-lstat", "after-lstat"])
def shrinking_tree(request, tmp_path, monkeypatch):
    """A directory with the file `stays`. Each of its other entries is deleted as the walk reaches it."""
    tree = tmp_path / "tree"
    (tree / "directory").mkdir(parents=True)
    (tree / "link").symlink_to("file")
    for name in ("stays", "file", "directory/inner"):
        (tree / name).write_text(name)
    real_lstat = os.lstat

    def lstat_and_delete(name, *, dir_fd=None):
        status = real_lstat(name, dir_fd=dir_fd)
        if name in NAMES:
            shutil.move(tree / name, tmp_path / f"deleted-{name}")
        return status if request.param == "after-lstat" else real_lstat(name, dir_fd=dir_fd)

    monkeypatch.setattr(os, "lstat", lstat_and_delete)
    return tree


def test_export_skips_entries_that_vanish(shrinking_tree, tmp_path):
    archive.export([str(shrinking_tree)], str(tmp_path / "export.tar"), write=True)
    with tarfile.open(tmp_path / "export.tar") as exported:
        assert [member.name for member in exported if not member.isdir()] == ["tree/stays"]


def test_copy_skips_entries_that_vanish(shrinking_tree, tmp_path):
    (tmp_path / "target").mkdir()
    assert copying.copy_missing(str(tmp_path), str(tmp_path / "target"), "tree", ()) == 1
    assert (tmp_path / "target/tree/stays").read_text() == "stays"


def test_export_names_source_that_cannot_be_read(tmp_path):
    with pytest.raises(SandboxError, match=f"Cannot read {tmp_path}/absent"):
        archive.export([f"{tmp_path}/absent"], str(tmp_path / "export.tar"), write=True)
