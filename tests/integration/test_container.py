import pytest

from tests.lab import engines
from tests.lab.tools import LATEST, NO_RELOAD, OLDEST, STABLE

from .support import MAIN, SMALL, age_records, chat, container_id, database, records, start_job


def configure(host, **docker):
    return host.configure({"mode": "all", "scope": "session", "docker": {**SMALL, **docker}})


def actions(host, **arguments):
    """What a run does, which must be what its preview said."""
    preview, real = (host.module("container", check_mode=check, **arguments) for check in (True, False))
    assert (preview["changed"], preview["diff"]) == (real["changed"], real["diff"])
    return [sandbox["action"] for sandbox in real["sandboxes"]]


@pytest.mark.parametrize("release", [LATEST, OLDEST])
def test_a_sandboxs_life(new_host, release):
    host = configure(new_host(release))
    [name] = host.create(chat(1))
    both = [chat(1), chat(2)]
    assert actions(host, sessions=both) == [None, "created"]
    assert actions(host, sessions=both) == [None, None]

    engines.stop(host.docker, name)
    assert actions(host, sessions=both) == ["started", None]

    work = next((host.state / "sandboxes").glob("*/AGENTS.md"))
    age_records(host, 100)
    born = records(host)[name][0]
    start_job(configure(host, pidsLimit=99), name)
    before = host.containers()
    for state in ("present", "absent"):
        assert "is running sleep" in host.module("container", sessions=both, state=state, fails=True)["msg"]
    assert [each["Id"] for each in host.containers().values()] == [each["Id"] for each in before.values()]
    assert actions(host, sessions=both, force=True) == ["replaced", "replaced"]
    assert records(host)[name][0] > born  # Or OpenClaw would prune the new container early.

    assert actions(host, agents=["main"], state="absent") == ["removed", "removed"]
    assert actions(host, agents=["main"], state="absent") == []
    assert (host.containers(), records(host), work.exists()) == ({}, {}, True)


@pytest.mark.parametrize(("release", "reason"), [(LATEST, "state database"), (NO_RELOAD, "not verified")])
def test_a_container_that_cannot_be_registered_is_left_stopped(new_host, release, reason):
    host = configure(new_host(release), setupCommand="true")
    [made] = host.module("container", sessions=[MAIN])["sandboxes"]

    assert not made["running"]
    assert reason in made["note"]
    assert not (host.state / "state").exists()
    assert not host.module("container", sessions=[MAIN])["changed"]
    assert container_id(host, *host.create(MAIN)) == made["id"]


def test_a_running_container_without_a_record_gets_one(new_host):
    host = new_host(STABLE)
    [name] = configure(host).create(MAIN)
    with database(host) as connection:
        connection.execute("DELETE FROM sandbox_registry_entries")
    assert actions(host, sessions=[MAIN]) == ["registered"]
    assert list(records(host)) == [name]


@pytest.mark.parametrize(
    "docker", [{"setupCommand": "echo $KEY; exit 3", "env": {"KEY": "hunter2"}}, {"user": "nobody-here"}]
)
def test_a_failure_leaves_no_half_made_container(new_host, docker):
    host = configure(new_host(OLDEST))
    [name] = host.create(chat(1))
    old = container_id(host, name)

    result = configure(host, **docker).module("container", sessions=[chat(1), chat(2)], fails=True)

    assert "hunter2" not in result["msg"]
    assert {each: container["Id"] for each, container in host.containers().items()} == {name: old}
    assert list(records(host)) == [name]


@pytest.mark.parametrize(
    ("sandbox", "key", "message"),
    [
        ({"mode": "non-main"}, MAIN, "this is the main session"),
        ({}, "agent:mian:x", "Did you mean 'main'"),
        ({"docker": {"binds": ["/etc:/host"]}}, MAIN, "exposes /etc"),
        ({"docker": {"network": "host"}}, MAIN, "cannot be host"),
        ({"docker": {"image": "absent"}}, MAIN, "no image absent"),
        ({"docker": {"env": {"A": "${UNSET}"}}}, MAIN, "not set here"),
        ({"backend": "ssh"}, MAIN, "ssh backend"),
    ],
)
def test_refusals_change_nothing(host, sandbox, key, message):
    result = host.configure({"mode": "all", **sandbox}).module("container", sessions=[key], fails=True)
    assert message in result["msg"]
    assert (host.containers(), list(host.state.iterdir())) == ({}, [host.config_path])


def test_a_link_that_an_agent_left_is_not_mounted(host):
    [made] = configure(host).module("container", sessions=[MAIN])["sandboxes"]
    host.module("container", sessions=[MAIN], state="absent")
    host.run("sh", "-c", f"rmdir skills && ln -s {host.state} skills", cwd=made["directory"])
    assert "is a link" in host.module("container", sessions=[MAIN], fails=True)["msg"]
