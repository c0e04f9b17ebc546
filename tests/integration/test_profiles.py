"""The profiles on configs and inventories as operators have them. Molecule runs each profile with real turns."""

import pytest

from tests import cases
from tests.lab.fleet import inventory, local_variables, playbook
from tests.lab.modules import PYTHON
from tests.lab.tools import LATEST, OLDEST, STABLE

from .support import MAIN, chat, files_of, ids


def test_the_commented_case(host):
    host.write("openclaw.json", cases.COMMENTED)
    host.module("rollout", profile="production")
    assert host.config_path.read_text() == cases.COMMENTED_ROLLED_OUT


def test_team_takes_direct_messages_out_of_the_main_session(host):
    host.write("openclaw.json", cases.DIRECT_MESSAGES)
    configs = [host.config()]
    host.module("rollout", profile="team")
    configs.append(host.config())
    route = {"channel": "telegram", "peer": {"kind": "direct", "id": "1000001"}}

    answers = host.probe([{"route": route, "config": config} for config in configs])

    assert [answer["sessionKey"] for answer in answers] == [MAIN, chat(1000001)]
    host.write_config(host.config() | {"session": {"dmScope": "main"}})
    assert "session.dmScope" in host.module("rollout", profile="team", fails=True)["msg"]


def test_an_inventory_as_typed(new_host, tmp_path):
    host = new_host(OLDEST).configure(agents={"list": [{"id": "main"}, {"id": "scratch"}]})
    (tmp_path / "host_vars").mkdir()
    (tmp_path / f"host_vars/{host.name}.yml").write_text("\ufeff" + cases.INVENTORY_AS_TYPED.replace("\n", "\r\n"))
    hosts = inventory({host.name: local_variables(host)})
    (tmp_path / "hosts.json").write_text(hosts.read_text())

    playbook("production", "-i", tmp_path / "hosts.json")

    config = host.config()
    assert config["agents"]["list"][1] == {"id": "scratch", "sandbox": {"mode": "off"}}
    assert config["agents"]["defaults"]["sandbox"]["scope"] == "session"
    assert config["agents"]["defaults"]["sandbox"]["prune"] == {"idleHours": 24, "maxAgeDays": 3}
    assert config["session"] == {"reset": {"mode": "idle", "idleMinutes": 10080}}


@pytest.mark.parametrize(
    ("release", "text", "keys"),
    [
        (
            LATEST,
            cases.AGENT_ESCAPES,
            ["agents.entries.backup.sandbox.mode", "agents.entries.docs.sandbox.workspaceAccess"],
        ),
        (STABLE, cases.AGENT_ESCAPES_LIST, ["agents.list[1].sandbox.mode", "agents.list[2].sandbox.workspaceAccess"]),
        (LATEST, cases.EXEC_ON_HOST, ["tools.exec.host"]),
        (LATEST, cases.ELEVATED, ["tools.elevated.allowFrom"]),
        (LATEST, cases.OUTSIDE_BIND, ["agents.defaults.sandbox.docker.binds[0]"]),
    ],
    ids=["agent-escapes", "agent-escapes-list", "exec-on-host", "elevated", "outside-bind"],
)
def test_what_defeats_the_profile_is_refused(new_host, release, text, keys):
    host = new_host(release)
    host.write("openclaw.json", text)
    before = files_of(host.state)

    result = host.module("rollout", profile="production", fails=True)

    assert [finding["key"] for finding in result["findings"]] == keys
    assert all(key in result["msg"] for key in keys)
    assert files_of(host.state) == before
    removable = len(keys) == 2
    host.module("rollout", profile="production", escapes="remove", fails=not removable)
    assert host.module("audit", profile="production")["compliant"] is removable
    assert ('"off"' in host.config_path.read_text(), "backup" in host.config_path.read_text()) == (False, removable)


def test_escapes_can_be_kept_or_exempted(new_host):
    host = new_host(OLDEST)
    host.write("openclaw.json", cases.AGENT_ESCAPES_LIST)
    kept = host.module("rollout", profile="production", escapes="keep")
    assert (kept["changed"], kept["compliant"], ids(kept, "escape")) == (
        True,
        False,
        {"agent-mode", "agent-workspace-access"},
    )
    assert host.module("rollout", profile="production", exempt_agents="Backup, docs")["compliant"]


def test_a_mistyped_inventory_never_configures_the_controller(new_host):
    host = new_host(OLDEST)
    before = host.configure().config()
    environment = {"OPENCLAW_STATE_DIR": str(host.state)}
    assert "has no hosts" in playbook("production", "-i", "typo.yml", env=environment, fails=True)
    assert host.config() == before

    playbook("personal", "-e", f"ansible_python_interpreter={PYTHON}", env=environment)
    assert host.config()["agents"]["defaults"]["sandbox"]["mode"] == "off"
