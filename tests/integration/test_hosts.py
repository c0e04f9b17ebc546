"""Hosts as people really run them."""

import json

import pytest

from tests.lab.fleet import inventory, local_variables, play, playbook
from tests.lab.images import BUSYBOX
from tests.lab.places import CHECKOUT
from tests.lab.tools import CACHE, OLDEST, STABLE

from .support import MAIN, SMALL, age_everything, container_id, database, ids, ran_in, reasons


@pytest.mark.parametrize("access", ["none", "rw"])
def test_a_same_named_container_of_another_gateway_is_never_touched(new_host, access):
    first, second = new_host(OLDEST), new_host(OLDEST)
    for host in (first, second):
        host.configure({"mode": "all", "workspaceAccess": access, "docker": {"containerPrefix": f"{first.name}-"}})
    [name] = first.create(MAIN)
    identifier = container_id(first, name)
    assert second.create(MAIN) == [name]  # OpenClaw takes it for its own, and records it.
    age_everything(second, 1000)

    assert ids(second.module("audit", profile="production"), "error") == {"name-taken"}
    second.module("rollout", profile="production", force=True, fails=True)
    second.module("container", agents=["main"], force=True, fails=True)
    second.module("container", agents=["main"], state="absent", force=True)
    second.module("prune", containers=["idle", "drifted"], force=True)
    assert container_id(first, name) == identifier


def test_two_profiles_of_one_user_with_spaces_and_accents_in_its_home(new_host):
    host = new_host(STABLE, home="Zoë Ö").configure()
    default, work = host.state, host.home / ".openclaw-work"
    host.state = work
    host.configure({"docker": {"containerPrefix": f"{host.name}-work-"}})
    environment = {"OPENCLAW_PROFILE": "work", "OPENCLAW_STATE_DIR": "~/.openclaw-work"}
    hosts = {
        "home": {**local_variables(host), "openclaw_sandbox_profile": "personal"},
        "work": {
            **local_variables(host),
            "openclaw_sandbox_profile": "production",
            "openclaw_environment": host.environment | environment,
        },
    }
    hosts["work"]["openclaw_sandbox_provision"] = True

    playbook("rollout", "-i", inventory(hosts))

    [made] = host.containers().values()
    turn = host.openclaw(
        "--profile", "work", "agent", "--local", "--agent", "main", "--message", "RUN[echo AT $(hostname)]END"
    )
    assert container_id(host, ran_in(host, turn.stdout)) == made["Id"]
    assert '"off"' in (default / "openclaw.json").read_text()
    assert host.module("info")["sandboxes"] == []


def test_a_release_newer_than_the_table(host):
    [name] = host.configure({"mode": "all", "docker": SMALL}).create(MAIN)
    newer = {"openclaw_version": "2027.3.1"}
    assert "newer than" in json.dumps(host.module("config", sandbox={"prune": {"idleHours": 1}}, **newer)["warnings"])
    assert host.module("info", **newer)["sandboxes"][0]["drift"] == []
    age_everything(host, 2)
    assert reasons(host.module("prune", check_mode=True, **newer)["removed"], "container") == {name: "idle"}

    with database(host) as connection:
        connection.execute("ALTER TABLE sandbox_registry_entries ADD COLUMN lease TEXT")
    assert "schema that we do not know" in host.module("prune", fails=True, **newer)["msg"]
    assert list(host.containers()) == [name]


def test_root_leaves_no_file_of_its_own(new_host):
    host = new_host(STABLE)
    host.configure({"mode": "all", "docker": SMALL}).create(MAIN)
    work = host.write("sandboxes/chat-0123abcd/notes", "mine")
    as_root = {"root": True, "state_dir": host.state}

    host.module("rollout", profile="production", sandbox={"scope": "session"}, provision=True, **as_root)
    age_everything(host, 100)
    host.module("prune", directory_idle_days=1, **as_root)

    assert not work.exists()
    assert [path for path in host.state.rglob("*") if path.lstat().st_uid != host.uid] == []


def test_every_module_runs_on_the_oldest_ansible_and_python(new_host, tmp_path):
    host = new_host().configure({"mode": "all", "workspaceAccess": "rw", "docker": {"env": {"A": "canary"}}})
    host.create(MAIN)
    tasks = [
        {"sandbox_config": {"sandbox": {"scope": "agent", "docker": {"env": {"B": "canary", "C": "main"}}}}},
        {"sandbox_image": {"name": BUSYBOX}},
        {"sandbox_container": {"agents": ["main"]}},
        {"sandbox_directory": {"agents": ["main"]}},
        {"sandbox_preflight": {}},
        {"sandbox_info": {"sessions": [MAIN]}},
    ]
    every_module = tmp_path / "modules.json"
    plays = [{"import_playbook": f"{name}.yml"} for name in ("production", "prune", "report")]
    plays.append(
        {
            "hosts": "all",
            "gather_facts": False,
            "become": True,
            "become_user": host.name,
            "collections": ["openclaw_ops.sandbox"],
            "tasks": tasks,
        }
    )
    every_module.write_text(
        json.dumps(plays).replace('"import_playbook": "', f'"import_playbook": "{CHECKOUT}/playbooks/')
    )

    output = play(
        str(every_module),
        host,
        "-vvv",
        variables={"ansible_python_interpreter": CACHE / "python-oldest/bin/python"},
        program=CACHE / "ansible-oldest/bin/ansible-playbook",
        cwd=tmp_path,
        env={"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / "playbooks/collections")},
    )

    assert host.module("audit", profile="production")["compliant"]
    assert "canary" not in output
    assert "DEPRECATION" not in output
    assert '"scope_key": "agent:main:workspace' in output


def test_root_lends_the_users_programs_no_group(new_host):
    host = new_host(STABLE, docker_group=False).configure({"mode": "all"})
    (host.home / ".local/bin/node").unlink()
    host.write(host.home / ".local/bin/node", f"#!/bin/sh\nid -Gn >> {host.home}/groups\n").chmod(0o755)
    host.module("rollout", profile="production", root=True, gateway_user=host.name, check_mode=True, fails=True)
    assert set((host.home / "groups").read_text().split()) == {host.name}
