import json
import os
import socket
import stat
import threading

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw import schema
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.releases import release_of

from tests import cases
from tests.lab.fleet import inventory, local_variables, playbook, rows
from tests.lab.tools import CACHE, LATEST_PYTHON, OLDEST, RELEASES, STABLE, run

from .support import MAIN, files_of

ALL = {"mode": "all", "workspaceAccess": "none"}


def test_every_other_byte_stays_and_the_old_file_is_kept(host):
    before = b"\xef\xbb\xbf// caf\xe9\r\n" + cases.COMMENTED.replace("\n", "\r\n").encode()
    host.write("openclaw.json", before).chmod(0o640)

    preview = host.module("config", sandbox=ALL, check_mode=True)
    assert files_of(host.state) == {host.config_path: before}
    result = host.module("config", sandbox=ALL)

    backup = host.state / result["backup_file"]
    after = b"\xef\xbb\xbf// caf\xe9\r\n" + cases.COMMENTED_AFTER.replace("\n", "\r\n").encode()
    assert files_of(host.state) == {host.config_path: after, backup: before}
    assert [stat.S_IMODE(path.stat().st_mode) for path in (host.config_path, backup)] == [0o640, 0o600]
    assert (preview["changed"], preview["diff"]) == (True, result["diff"])
    assert "GATEWAY_TOKEN" not in json.dumps(result)
    assert result["effective"]["prune"] == {"idleHours": 24, "maxAgeDays": 7}


def test_a_run_that_changes_nothing_starts_no_openclaw(new_host):
    host = new_host(STABLE)
    host.configure(ALL).module("rollout", profile="production")
    host.run("ln", "-sf", "/bin/false", host.home / ".local/bin/node")
    assert not host.module("config", sandbox=ALL)["changed"]
    assert not host.module("rollout", profile="production")["changed"]
    assert "does not work" in host.module("config", sandbox={"scope": "session"}, fails=True)["msg"]


def test_an_included_file_gets_the_edit_and_a_link_stays_a_link(new_host):
    host = new_host(STABLE)
    host.config_path.symlink_to(host.write("real.json", cases.INCLUDING))
    included = host.write("agents.json5", cases.INCLUDED)

    host.module("rollout", profile="production")
    assert included.read_text().startswith(cases.INCLUDED.replace("non-main", "all").partition('"rw"')[0] + '"none"')
    assert host.config_path.read_text() == cases.INCLUDING

    host.module("config", session={"dmScope": "per-peer"})
    assert host.config_path.is_symlink()
    assert host.openclaw_json("config", "validate")["valid"]


def list_key_paths(value, prefix=()):
    if not isinstance(value, dict):
        return {prefix}
    return {path for key, child in value.items() for path in list_key_paths(child, (*prefix, key))}


@pytest.mark.parametrize("release", RELEASES)
def test_every_key_can_be_set(new_host, release):
    host = new_host(release).configure()
    absent = release_of(release).absent_keys

    def sample(shape, path=""):
        if isinstance(shape, dict):
            return {key: sample(inner, f"{path}{key}.") for key, inner in shape.items() if path + key not in absent}
        if isinstance(shape, (schema.ListOf, schema.MapOf)):
            return [sample(shape.item)] if isinstance(shape, schema.ListOf) else {"KEY": sample(shape.item)}
        if isinstance(shape, tuple):
            return sample(shape[0])
        return shape.words[0] if isinstance(shape, schema.Choice) else {str: "/a:/b", bool: True}.get(shape, 1)

    sandbox, session = sample(schema.SANDBOX), sample(schema.SESSION)

    host.module("config", sandbox=sandbox, session=session, exclusive=True)

    assert (host.config()["agents"]["defaults"]["sandbox"], host.config()["session"]) == (sandbox, session)
    loaded = host.openclaw_json("config", "get", "agents.defaults.sandbox")  # It fails if the config is invalid.
    assert list_key_paths(sandbox) <= list_key_paths(loaded)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1"),
        ("{\n  a: 1,,\n}", "line 2, column 8"),
        ("{}".encode("utf-16"), "saved as UTF-8"),
        ("{a:" * 5000, "nested deeper"),
        ("{}" + " " * 5 * 2**20, "at most 4 MiB"),
        (
            cases.MISSPELT,
            "invalid before this run, and was left as it is. Correct this:\n- agents.defaults.sandbox.workspaceAcess",
        ),
        ("{gateway: {prot: 1}}", "was invalid before this run"),
    ],
    ids=range(7),
)
def test_a_bad_file_stays_as_it_is(new_host, content, message):
    host = new_host(STABLE)
    host.write("openclaw.json", content)
    before = files_of(host.state)
    result = host.module("rollout", profile="production", fails=True)
    assert message in result["msg"]
    assert str(host.config_path) in result["msg"]
    assert files_of(host.state) == before


@pytest.mark.parametrize(
    ("start", "piece", "end", "fails"),
    [
        ("{a: [", "1,", "]}", False),
        ("{", "//\n", "}", False),
        ("{a: '", "\\n", "'}", False),
        ("{/*", "*", "", True),
        ("", "[", "", True),
    ],
    ids=["items", "comments", "escapes", "stars", "depth"],
)
def test_the_worst_files_within_the_size_limit_end_under_a_cap(new_host, start, piece, end, fails):
    host = new_host(OLDEST)
    host.write("openclaw.json", start + piece * ((4 * 2**20 - 200) // len(piece)) + end)
    caps = ["prlimit", "--cpu=60", f"--data={512 << 20}"]
    result = host.module("config", sandbox=ALL, check_mode=True, prefix=caps, fails=fails)
    assert "line 1" in result["msg"] if fails else result["effective"]["mode"] == "all"


def test_a_misspelt_key_can_be_removed(new_host):
    host = new_host(STABLE)
    host.write("openclaw.json", cases.MISSPELT)
    host.module("config", sandbox={"workspaceAcess": None})
    assert host.config() == {"agents": {"defaults": {"sandbox": {"mode": "all"}}}}


def test_what_only_openclaw_can_judge_never_goes_live(host):
    before = host.configure().config()
    assert "would be invalid" in host.module("config", sandbox={"ssh": {"target": ""}}, fails=True)["msg"]
    assert host.config() == before


def test_a_missing_config_is_created_only_on_request(host):
    host.state.rmdir()
    assert "wrong user" in host.module("config", sandbox=ALL, fails=True)["msg"]
    assert host.module("config", sandbox=ALL, create=True, check_mode=True)["changed"]
    assert not host.state.exists()
    host.module("config", sandbox=ALL, create=True)
    assert host.config() == {"agents": {"defaults": {"sandbox": ALL}}}
    assert stat.S_IMODE(host.config_path.stat().st_mode) == 0o600


def test_an_edit_that_openclaw_would_undo_is_refused(new_host):
    host = new_host(STABLE).configure(meta={"lastTouchedVersion": STABLE})
    host.write("openclaw.json.bak", host.config_path.read_text())
    assert "meta block" in host.configure().module("config", sandbox=ALL, fails=True)["msg"]


@pytest.mark.parametrize(("mode", "message"), [(0o400, "read-only"), (0o000, "Permission denied")])
def test_a_config_that_is_not_ours_to_write(host, mode, message):
    host.configure().config_path.chmod(mode)
    assert message in host.module("config", sandbox=ALL, fails=True)["msg"]


def test_a_group_that_grants_nothing_need_not_be_kept(new_host):
    host = new_host(OLDEST).configure()
    os.chown(host.config_path, host.uid, 0)
    host.config_path.chmod(0o640)
    assert "Operation not permitted" in host.module("config", sandbox=ALL, fails=True)["msg"]
    host.config_path.chmod(0o600)
    assert host.module("config", sandbox=ALL)["changed"]


def test_a_full_disk_loses_nothing(new_host):
    host = new_host(OLDEST)
    run("mount", "-t", "tmpfs", "-o", f"size=16k,uid={host.uid}", "full", host.state)
    host.configure()
    for pages in (3, 2, 1):  # The lock, the new file and the backup take a page each.
        host.write("filler", "x" * 4096 * pages)
        before = files_of(host.state)
        assert "No space left" in host.module("config", sandbox=ALL, fails=True)["msg"]
        assert files_of(host.state) == before


def test_openclaws_lock_is_waited_for(new_host):
    host = new_host(OLDEST).configure()
    lock = host.write("openclaw.json.lock", json.dumps({"pid": os.getpid()}))
    assert "has held" in host.module("config", sandbox=ALL, fails=True)["msg"]
    threading.Timer(1, lock.unlink).start()
    assert host.module("config", sandbox=ALL)["changed"]


@pytest.fixture
def syslog_messages():
    messages = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
        syslog.bind("/dev/log")
        os.chmod("/dev/log", 0o666)
        threading.Thread(target=lambda: messages.extend(iter(lambda: syslog.recv(65536), b"")), daemon=True).start()
        yield messages
        os.unlink("/dev/log")
        syslog.shutdown(socket.SHUT_RD)


@pytest.mark.xdist_group("syslog")
@pytest.mark.parametrize(
    ("controller", "python"),
    [(LATEST_PYTHON, LATEST_PYTHON), (CACHE / "ansible-oldest", CACHE / "python-oldest")],
    ids=["latest", "oldest"],
)
def test_secrets_reach_neither_the_output_nor_syslog(new_host, syslog_messages, controller, python):
    """WORD has a value that must stay readable elsewhere in the output."""
    host = new_host(STABLE)
    host.configure({"docker": {"env": {"OLD": "s3cr3t-old", "FROM": "${SERVICE}"}}}, agents={"list": [{"id": "main"}]})
    docker = {"env": {"KEY": "s3cr3t-env", "WORD": "main"}, "setupCommand": "true s3cr3t-setup"}
    settings = {
        "valid": {"docker": docker, "ssh": {"identityData": "s3cr3t-key"}},
        "misspelt": {"docker": {"envs": {"KEY": "s3cr3t-typo"}}},
        "mistyped": ["s3cr3t-list"],
    }
    variables = local_variables(host) | {
        "openclaw_sandbox_agents": {"main": {"docker": {"env": {"OWN": "s3cr3t-agent"}}}},
        "openclaw_environment": {**host.environment, "SERVICE": "s3cr3t-service"},
        "openclaw_sandbox_provision": True,
        "ansible_python_interpreter": python / "bin/python",
    }
    hosts = inventory({name: variables | {"openclaw_sandbox_settings": each} for name, each in settings.items()})
    arguments = ["-i", hosts, "-e", "openclaw_sandbox_batches=100%", "-vvvv", "--diff"]

    output = playbook("production", *arguments, program=controller / "bin/ansible-playbook", fails=True)
    info = json.dumps(host.module("info", env={"SERVICE": "s3cr3t-service"}, sessions=[MAIN]))

    assert rows(output)["changed"] == "1  valid", output.partition("\nCauses\n")[2]
    assert any(b"sandbox_rollout" in message and b"WORD" in message for message in syslog_messages)
    assert [message for message in syslog_messages if b"s3cr3t" in message] == []
    assert [line for line in (output + info).splitlines() if "s3cr3t" in line] == []
    assert '+    "mode": "all"' in output
    assert f"{host.name}-agent-main-" in output
    assert "$REDACTED$" not in output
