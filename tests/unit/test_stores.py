"""The files that we share with OpenClaw."""

import json
import os
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.containers import Kind
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import Evidence
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.proof import Probe, Proof, ProofBasis, Prover
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.record import ConfirmedLoad
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.stores import (
    InstalledPlugins,
    Marker,
    RegistryEntry,
    StoredJobs,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host import files, locks
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.gateway.cli import OpenClawCli
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores import config_files, database
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores.jobs import read_jobs
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores.marker import read_marker, write_marker
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores.plugins import read_plugins
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores.record import read_record
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores.registry.formats import (
    open_registry,
    stale_files,
)
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.names import sha256
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.paths import Paths
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._steps.write import write_config

from .support import REGISTRY_TABLE, gateway_config


@pytest.fixture
def paths(tmp_path):
    for name in ("state", "sandbox/containers"):
        (tmp_path / name).mkdir(parents=True)
    return Paths.of({"HOME": str(tmp_path), "OPENCLAW_STATE_DIR": str(tmp_path)}, os.path.exists)


def sql(paths, statement):
    with closing(sqlite3.connect(paths.database)) as connection:
        connection.execute(statement)


def record(name, used=1, kind=Kind.CONTAINER):
    return RegistryEntry(kind, name, {"containerName": name, "lastUsedAtMs": used})


@pytest.mark.parametrize("version", ["2026.2.26", "2026.9.6"])
def test_a_record_is_dropped_only_if_it_has_not_changed(paths, version):
    sql(paths, REGISTRY_TABLE)
    registry = open_registry(paths, release_of(version))
    registry.update(put=[record("a"), record("b", 2), record("c", kind=Kind.BROWSER)])

    changed = registry.update(drop=[record("a"), record("b")])

    assert changed == [record("b", 2)]
    assert sorted(registry.records()) == [record("c", kind=Kind.BROWSER), record("b", 2)]


def test_each_release_reads_its_own_format_alone(paths, tmp_path):
    (tmp_path / "sandbox/containers.json").write_text('{"entries": [{"containerName": "json"}]}')
    (tmp_path / f"sandbox/containers/{sha256('shard')}.json").write_text('{"containerName": "shard"}')
    registries = [open_registry(paths, release_of(each)) for each in ("2026.5.2", "2026.6.1", "2026.6.5")]

    assert [[each.name for each in registry.records()] for registry in registries] == [["json"], ["shard"], []]
    assert [bool(registry.read_only()) for registry in registries] == [False, True, True]
    assert registries[1].record("container", "shard").name == "shard"
    assert len(stale_files(paths, release_of("2026.6.5"))) == 2
    assert not os.path.exists(paths.database)


@pytest.mark.parametrize("text", ["", "{", "[]", "{}", '{"entries": [1]}'])
def test_a_damaged_registry_is_never_taken_for_empty(paths, tmp_path, text):
    (tmp_path / "sandbox/containers.json").write_text(text)
    with pytest.raises(SandboxError, match=r"containers\.json"):
        open_registry(paths, release_of("2026.2.26")).records()


def test_a_changed_schema_is_refused(paths):
    sql(paths, REGISTRY_TABLE.replace("last_used_at_ms", "seen_at"))
    with pytest.raises(SandboxError, match="differs in last_used_at_ms, seen_at"):
        open_registry(paths, release_of("2027.1.1")).records()


def test_an_old_sqlite_is_named_as_the_cause(paths, tmp_path, monkeypatch):
    (tmp_path / "state/openclaw.sqlite").write_text("not a database that this library can read" * 9)
    monkeypatch.setattr(database.sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SandboxError, match=r"3\.37 or later.*ansible_python_interpreter"):
        open_registry(paths, release_of("2026.9.6")).records()


@pytest.mark.parametrize("stamp", [0, 4 * 10**9], ids=["past", "future"])
def test_a_lock_is_taken_from_a_dead_owner_and_never_from_a_live_one(tmp_path, monkeypatch, stamp):
    monkeypatch.setattr(locks, "_LOCK_SECONDS", 0.1)
    lock, dead = tmp_path / "file.lock", subprocess.Popen(["true"])
    dead.wait()
    lock.write_text(json.dumps({"pid": os.getpid()}))
    os.utime(lock, (stamp, stamp))
    with pytest.raises(SandboxError, match="has held"), locks.openclaw_lock(str(tmp_path / "file")):
        pass
    lock.write_text(json.dumps({"pid": dead.pid}))
    os.utime(lock, (stamp, stamp))
    with locks.openclaw_lock(str(tmp_path / "file")):
        assert json.loads(lock.read_text())["pid"] == os.getpid()
    assert not lock.exists()


def test_a_config_that_changed_meanwhile_is_not_overwritten(paths, tmp_path):
    (tmp_path / "openclaw.json").write_text("{}")
    before = config_files.load(paths)
    (tmp_path / "openclaw.json").write_text("{theirs: 1}")
    with pytest.raises(SandboxError, match="Something else changed"):
        write_config(paths, before, {before.file: "{a: 1}"})
    assert [(file.name, file.read_text()) for file in tmp_path.glob("openclaw*")] == [("openclaw.json", "{theirs: 1}")]


def test_an_include_may_not_leave_the_configs_folder(paths, tmp_path):
    (tmp_path / "openclaw.json").write_text("{$include: 'link'}")
    (tmp_path / "link").symlink_to(__file__)
    with pytest.raises(SandboxError, match="from outside"):
        config_files.load(paths)


def test_the_release_is_read_through_a_pnpm_shim(tmp_path):
    package = tmp_path / ".local/share/pnpm/global/5/node_modules/openclaw"
    package.mkdir(parents=True)
    (package / "package.json").write_text('{"name": "openclaw", "version": "2026.7.35"}')
    shim = tmp_path / ".local/share/pnpm/openclaw"
    shim.write_text('#!/bin/sh\nexec false "$basedir/global/5/node_modules/openclaw/openclaw.mjs" "$@"\n')
    shim.chmod(0o755)
    assert OpenClawCli.find(None, {"HOME": str(tmp_path)}).package.version == "2026.7.35"


def test_the_oldest_backup_the_newest_five_and_the_markers_stay(paths, tmp_path):
    (tmp_path / "openclaw.json").write_text("{$include: 'more.json5'}")
    (tmp_path / "more.json5").write_text("{}")
    others = {"more.json5.ansible-20200101-by-hand", "more.json5.bak", "more.json5"}
    for name in others - {"more.json5"}:
        (tmp_path / name).touch()
    made = []
    for number in range(10):
        time.sleep(0.002)
        texts = {str(tmp_path / "more.json5"): f"{{a: {number}}}"}
        made += write_config(paths, config_files.load(paths), texts)
        if number == 2:
            write_marker(paths, Marker(backups=(made[-1],)))

    kept = {Path(backup).name for backup in (made[0], made[2], *made[5:])}
    assert {file.name for file in tmp_path.glob("more*")} == kept | others


def test_a_marker_of_format_1_opens(paths, tmp_path):
    """Operators have these on disk. Add a test for a new format; never change this one."""
    stored = '{"format": 1, "backups": {"/c.json": "/c.json.ansible-1"}, "health": 3, "restarting": true}'
    (tmp_path / "openclaw.json.ansible-pending").write_text(stored)
    assert read_marker(paths) == Marker(backups=("/c.json.ansible-1",), gateway_ran=True, restarting=True)


def test_a_marker_of_format_2_opens(paths, tmp_path):
    """Operators have these on disk. Add a test for a new format; never change this one."""
    stored = '{"format": 2, "backups": ["/b"], "gateway_ran": true, "restarting": false, "earlier_turns": ["main"]}'
    (tmp_path / "openclaw.json.ansible-pending").write_text(stored)
    assert read_marker(paths) == Marker(("/b",), gateway_ran=True, restarting=False, earlier_turns=("main",))


@pytest.mark.parametrize(("ending", "read"), [("pending", read_marker), ("record", read_record)])
@pytest.mark.parametrize("text", ["", "{}", '{"format": 1}', '{"format": 99}', '{"format": 1, "load": 5}'])
def test_a_marker_or_record_that_cannot_be_read_is_never_taken_for_none(paths, tmp_path, ending, read, text):
    (tmp_path / f"openclaw.json.ansible-{ending}").write_text(text)
    with pytest.raises(SandboxError, match=f"ansible-{ending}"):
        read(paths)


def test_a_change_shows_whatever_time_a_copy_or_a_link_carries(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config").touch()
    (tmp_path / "current").symlink_to("one")
    (tmp_path / "config").symlink_to("current/config")
    changes = [files.last_change([str(tmp_path / "config")])]
    for command in ("touch -d 2001-01-01 one/config", "ln -sfn two current"):
        time.sleep(0.02)
        subprocess.run(command.split(), cwd=tmp_path, check=True)
        changes.append(files.last_change([str(tmp_path / "config")]))
    assert changes[0] < changes[1] < changes[2]


def test_a_record_of_format_1_opens(paths, tmp_path):
    """Operators have these on disk. Add a test for a new format; never change this one."""
    (tmp_path / "openclaw.json.ansible-record").write_text("""{"format": 1,
        "load": {"gateway_start": 5, "config_hash": "c", "settings_hash": "s", "release": "2026.9.6", "by": "log",
                 "time": 6},
        "proof": {"basis": {"settings": "p", "release": "2026.9.6", "images": {"docker a": "1"}, "engines": {}},
                  "time": 7, "by": "openclaw", "unverified": ["u"],
                  "probes": [{"agents": ["main"], "main_sandboxed": true, "channel_sandboxed": true,
                              "in_container": true, "workspace_hidden": true, "can_write": false, "has_python": null}]}}
    """)
    record = read_record(paths)
    assert record.load == ConfirmedLoad(5, "c", "s", "2026.9.6", Evidence.LOG, 6)
    basis, probe = ProofBasis("p", "2026.9.6", {"docker a": "1"}, {}), Probe(["main"], True, True, True, True, False)
    assert record.proof == Proof(basis, 7, Prover.OPENCLAW, [probe], ["u"])


def test_installed_plugins_and_jobs_in_a_file_are_found(tmp_path):
    config = gateway_config(release="2026.2.26", env={"OPENCLAW_STATE_DIR": str(tmp_path)})
    assert (read_plugins(config), read_jobs(config)) == (InstalledPlugins(), StoredJobs())
    jobs = [{"id": "a", "enabled": False}, {"id": "b", "agentId": "Ops", "payload": {"model": "claude-cli/m"}}]
    for name, content in {
        "npm/projects/p/node_modules/@acme/cli/openclaw.plugin.json": {"cliBackends": ["Acme"]},
        "cron/jobs.json": {"jobs": jobs},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(content))
    assert read_plugins(config) == InstalledPlugins(True, frozenset(("acme",)))
    assert [(job.id, job.agent, job.models) for job in read_jobs(config).jobs] == [("b", "ops", ("claude-cli/m",))]
