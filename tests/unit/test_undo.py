"""Taking a run back, on a fake gateway and a fake engine."""

import json
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._json5.editor import edited

from .support import PROFILE_DOCKER


def limit(number, **more):
    return {"docker": {"pidsLimit": number, **more}}


@pytest.fixture
def host(fake_host):
    host = fake_host().configure()
    host.gateway.start()
    host.rollout(sandbox=limit(256), run_id="1")
    host.first = host.config()
    return host


def change_of(host):
    change = host.audit(profile=None)["last_rollout"]["change"]
    return change["run"], change["undone"]


def test_an_undo_works_by_key_and_only_once(host):
    host.rollout(sandbox={**limit(128), "prune": {"idleHours": 3}}, run_id="2")
    host.rollout(run_id="3")
    host.edit({"ui": {"seamColor": "red"}}).set(sandbox={"docker": {"memory": "1g"}})
    host.provision(agents=["main"])
    preview = host.rollout(undo="2", check_mode=True)
    assert (preview["changed"], change_of(host)) == (True, ("2", False))

    result = host.rollout(undo="2")

    assert (result["undone"], result["compliant"], result["replaced"]) == ("2", True, preview["replaced"])
    expected = {
        "mode": "all",
        "workspaceAccess": "none",
        "docker": PROFILE_DOCKER | {"pidsLimit": 256, "memory": "1g", "memorySwap": "1g"},
    }
    assert (host.gateway.loaded["agents"]["defaults"]["sandbox"], host.config()["ui"]) == (
        expected,
        {"seamColor": "red"},
    )
    assert [host.rollout(undo=run)["changed"] for run in "21"] == [False, False]
    assert (change_of(host), host.audit(profile=None)["compliant"]) == (("2", True), True)


def test_an_undo_stops_at_a_key_that_was_changed_since(host):
    host.rollout(sandbox=limit(128, env={"TOKEN": "one-secret"}), run_id="2")
    before = host.edit({"sandbox.docker.env.TOKEN": "two-secret"}).config()
    with pytest.raises(SandboxError, match=r"sandbox\.docker\.env\.TOKEN") as refused:
        host.rollout(undo="2")
    assert (host.config(), "-secret" in str(refused.value)) == (before, False)


def test_undo_loosens_only_on_request_and_names_sandbox_directory(host):
    directory = Path(host.provision(agents=["main"])["sandboxes"][0]["directory"])
    workspace = host.state / "workspace"
    host.write(directory / "AGENTS.md")
    with pytest.raises(SandboxError, match=r"(?s)main session runs on the host.*allow_downgrade"):
        host.rollout(undo="1")

    result = host.rollout(undo="1", allow_downgrade=True)

    assert host.config() == {"agents": {"defaults": {"sandbox": {"mode": "off"}}}}
    assert (result["compliant"], host.audit(profile=None)["profile"]) == (None, None)
    [move] = result["moved_workspaces"]
    assert (move["old"], move["new"]) == (str(directory), str(workspace))
    assert move["command"] is None
    [stranded] = [finding for finding in result["findings"] if finding["id"] == "stranded-work"]
    assert str(directory) in stranded["message"]
    assert "cp " not in stranded["fix"] + "".join(host.warnings)


def test_an_object_that_was_empty_before_stays(fake_host):
    host = fake_host().configure({"mode": "off", "docker": {}}, tools={"codeMode": {}})
    before = host.config()
    host.rollout(sandbox=limit(5), run_id="1")
    host.rollout(undo="1", allow_downgrade=True)
    assert host.config() == before


def test_two_changes_of_one_run_count_as_one(host):
    for number in (100, 50):
        host.rollout(sandbox=limit(number), run_id="2")
    host.rollout(undo="2")
    assert host.config() == host.first


def test_a_run_that_was_rolled_back_stays_the_newest(fake_host):
    host = fake_host("2026.6.35").configure()
    host.gateway.start()
    host.rollout(run_id="1")
    host.gateway.starts_on = lambda config: '"pidsLimit": 9' not in json.dumps(config)
    with pytest.raises(SandboxError, match="previous config is back"):
        host.rollout(sandbox=limit(9), run_id="2")
    assert (change_of(host), host.audit(profile=None)["compliant"]) == (("2", True), True)


def test_an_undo_that_was_cut_off_is_completed(host):
    host.rollout(sandbox=limit(128), run_id="2")
    host.gateway.sessions = ["agent:main:main"]
    with pytest.raises(SandboxError, match="still in a turn"):
        host.rollout(undo="2")
    host.gateway.sessions = []
    assert (host.rollout(undo="2")["compliant"], host.config(), change_of(host)) == (True, host.first, ("2", True))


def test_a_record_of_format_2_opens(host):
    """Operators have these on disk. Add a test for a new format; never change this one."""
    host.edit({"sandbox.docker": {"pidsLimit": 256}})
    Path(f"{host.paths.config}.ansible-record").write_text("""{"format": 2, "load": null, "proof": null, "rollout": {
        "time": 5, "terms": {"profile": "production", "exempt": ["docs"], "chosen_backend": null},
        "settings": {"sandbox": {"mode": "all", "workspaceAccess": "none", "docker": {"pidsLimit": 256}}},
        "change": {"run": "7", "time": 5, "state": "made",
            "earlier_terms": {"profile": "production", "exempt": [], "chosen_backend": null},
            "keys": [{"key": ["sandbox", "docker", "pidsLimit"], "old": 64, "new": 256, "old_depth": 2}]}}}""")
    assert host.audit(profile=None)["exempt_agents"] == ["docs"]
    host.rollout(undo="7")
    assert host.config()["agents"]["defaults"]["sandbox"]["docker"] == {"pidsLimit": 64}


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("rollout", [1]),
        ("rollout.terms", "production"),
        ("rollout.terms.profile", "prod"),
        ("rollout.terms.exempt", [1]),
        ("rollout.terms.allowances", ["main"]),
        ("rollout.change.run", 7),
        ("rollout.time", 1e999),
        ("proof.basis.release", None),
        ("carried", {"/a": 1}),
    ],
)
def test_record_with_invalid_field_is_refused(fake_host, path, value):
    host = fake_host().configure()
    host.rollout()
    record_path = host.state / "openclaw.json.ansible-record"
    record_path.write_text(json.dumps(edited(json.loads(record_path.read_text()), {tuple(path.split(".")): value})))
    with pytest.raises(SandboxError, match="remove the file"):
        host.rollout()
