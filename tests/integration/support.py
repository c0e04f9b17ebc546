"""Ways to look at a lab host, and to put it in a state that would take days to reach."""

import contextlib
import json
import os
import sqlite3
import time
from pathlib import Path

import pytest

from tests.lab.images import BUSYBOX
from tests.lab.processes import wait_for

MAIN = "agent:main:main"
HOUR = 3600
SMALL = {"image": BUSYBOX}


def on_shared_gateway(*releases):
    """Run a test with the `live_host` of each release. All tests of one release go to one worker."""
    parameters = [pytest.param(release, marks=pytest.mark.xdist_group(release)) for release in releases]
    return pytest.mark.parametrize("live_host", parameters, indirect=True)


def chat(number):
    return f"agent:main:telegram:direct:{number}"


def by_name(items):
    return {item["name"]: item for item in items}


def reasons(items, kind):
    return {item["name"]: item["reason"] for item in items if item["kind"] == kind}


def ids(result, *severities):
    return {each["id"] for each in result["findings"] if each["severity"] in severities or not severities}


def files_of(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def container_id(host, name):
    return host.docker.inspect_container(name)["Id"]


def ran_in(host, output):
    """The name of the container in which a turn's command ran, or `host`."""
    hostname = output.partition("OUTPUT AT ")[2].split()[:1]
    assert hostname, output
    if hostname[0] == os.uname().nodename:
        return "host"
    return host.docker.inspect_container(hostname[0])["Name"].lstrip("/")


def start_job(host, name, command="sleep 600"):
    """Returns once the shell has ended, has started the job, or has become it."""
    execution = host.docker.exec_create(name, ["sh", "-c", command])
    host.docker.exec_start(execution, detach=True)

    def has_begun():
        state = host.docker.exec_inspect(execution)
        process = Path(f"/proc/{state['Pid']}")
        with contextlib.suppress(OSError):
            has_child = (process / f"task/{process.name}/children").read_text()
            return has_child or (process / "cmdline").read_text().startswith("sleep")
        return state["ExitCode"] is not None

    wait_for(has_begun, "the job to start", pause=0.02)


@contextlib.contextmanager
def database(host):
    """SQLite gives its side files to the database's owner."""
    with (
        contextlib.closing(sqlite3.connect(host.state / "state/openclaw.sqlite", timeout=30)) as connection,
        connection,
    ):
        yield connection


def records(host):
    """Each record's creation and last use, by name."""
    if (host.state / "sandbox/containers.json").exists():
        entries = json.loads((host.state / "sandbox/containers.json").read_text())["entries"]
        return {each["containerName"]: (each["createdAtMs"], each["lastUsedAtMs"]) for each in entries}
    with database(host) as connection:
        query = "SELECT container_name, created_at_ms, last_used_at_ms FROM sandbox_registry_entries"
        return {name: (created, used) for name, created, used in connection.execute(query)}


def age_records(host, hours, *names):
    then = int((time.time() - hours * HOUR) * 1000)
    names = names or records(host)
    path = host.state / "sandbox/containers.json"
    if path.exists():
        times = {"createdAtMs": then, "lastUsedAtMs": then}
        entries = [
            {**e, **times} if e["containerName"] in names else e for e in json.loads(path.read_text())["entries"]
        ]
        host.write(path, json.dumps({"entries": entries}))
        return
    with database(host) as connection:
        query = "UPDATE sandbox_registry_entries SET created_at_ms = ?, last_used_at_ms = ? WHERE container_name = ?"
        connection.executemany(query, [(then, then, name) for name in names])


def age_files(host, hours, *folders):
    folders = folders or [host.state / name for name in ("sandboxes", "sandbox", "workspace-attestations")]
    stamp = f"@{int(time.time() - hours * HOUR)}"
    for folder in filter(os.path.exists, folders):
        host.run("find", folder, "-execdir", "touch", "-h", "-d", stamp, "{}", "+", user=0, env={"PATH": "/usr/bin"})


def age_everything(host, hours):
    age_records(host, hours)
    age_files(host, hours)
    if (host.state / "state/openclaw.sqlite").exists():
        with database(host) as connection:
            times = ["attested_at_ms", "attestation_updated_at_ms", "updated_at"]
            present = [row[1] for row in connection.execute("PRAGMA table_info(workspace_setup_state)")]
            for column in set(times) & set(present):
                connection.execute(f"UPDATE workspace_setup_state SET {column} = {column} - {int(hours * HOUR * 1000)}")
