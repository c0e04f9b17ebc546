"""The proof, on real OpenClaw."""

from pathlib import Path

import pytest
import yaml

from tests.lab.processes import wait_for
from tests.lab.tools import LATEST, OLDEST, RELEASES, STABLE, run

from .support import MAIN, age_records, files_of, ids, on_shared_gateway, records, start_job

LIVE_ONLY_TOOLS = {"github_identity_status"}  # Only a running gateway offers it, so no proof sees it.
EXTERNAL = {"dangerouslyAllowExternalBindSources": True}


def proof_containers(host):
    listing = host.docker.containers(all=True)
    return [each for each in listing if any(str(host.home) in mount["Source"] for mount in each["Mounts"])]


def warnings_of(result):
    return "\n".join(warning["event"]["msg"] for warning in result.get("warnings", ()))


@pytest.mark.parametrize(
    ("release", "sandbox", "words"),
    [
        (LATEST, {"backend": "dokcer"}, ["not registered", 'sandbox.backend: "dokcer"', "Did you mean 'docker'"]),
        (LATEST, {"docker": {"user": "4321:4321"}}, ["cannot write", 'docker.user: "4321:4321"']),
        (OLDEST, {"docker": {"user": "4321:4321"}}, ["cannot write", 'docker.user: "4321:4321"']),
        *(
            (
                release,
                {"docker": {"setupCommand": "echo $KEY >&2; apt-get install -y jq", "env": {"KEY": "hunter2"}}},
                ["setupCommand failed", 'setupCommand: "********"', "readOnlyRoot: true"],
            )
            for release in (STABLE, OLDEST)
        ),
        (
            STABLE,
            {"docker": {"capDrop": ["NO_SUCH"], "memory": "1g"}},
            ['Check agents.defaults.sandbox.docker.capDrop: ["NO_SUCH"].'],
        ),
    ],
)
def test_a_failed_proof_changes_nothing_and_names_the_settings(new_host, release, sandbox, words):
    host = new_host(release).configure()
    before = files_of(host.state)

    message = host.module("rollout", profile="production", sandbox=sandbox, fails=True)["msg"]

    assert [each for each in ("Agent main", *words) if each not in message] == [], message
    assert "hunter2" not in message
    assert (files_of(host.state), proof_containers(host)) == (before, [])


def test_a_host_that_was_already_sandboxed_is_proved_though_its_config_stays(new_host):
    host = new_host(STABLE).configure(
        {"mode": "non-main", "docker": {"network": "absent"}}, session={"dmScope": "per-peer"}
    )
    assert host.module("audit", profile="team")["proof"]["status"] == "none"
    assert ids(host.module("audit", profile="team", prove=True), "error") == {"proof-failed"}
    assert 'network: "absent"' in host.module("rollout", profile="team", fails=True)["msg"]


def test_a_bind_that_collides_with_openclaws_own_mount(new_host):
    host = new_host(STABLE).configure()
    source = host.write("workspace/skills/own/SKILL.md", "").parent
    docker = {"binds": [f"{source}:/workspace/skills"], "dangerouslyAllowReservedContainerTargets": True}
    result = host.module("rollout", profile="team", sandbox={"workspaceAccess": "rw", "docker": docker}, fails=True)
    assert "Duplicate mount point" in result["msg"]
    assert f'docker.binds: ["{source}:/workspace/skills"]' in result["msg"]


def test_a_program_that_is_on_our_path_and_not_on_the_gateways(new_host):
    """The gateway has a view of the machine without the system's docker, and so have we."""
    host = new_host(STABLE).configure()
    own = host.write(host.home / "opt/bin/docker", Path("/usr/bin/docker").read_bytes())
    own.chmod(0o755)
    hide = "for at in /usr/bin /usr/local/bin; do [ ! -e $at/docker ] || mount --bind /dev/null $at/docker; done"
    user = ["setpriv", f"--reuid={host.uid}", f"--regid={host.gid}", "--init-groups"]
    prefix = ["unshare", "--mount", "sh", "-c", f'{hide}; exec "$@"', "sh", *user]
    gateway = host.gateway.start()
    options = {"root": True, "prefix": prefix, "env": {**host.env, "PATH": f"{own.parent}:{host.env['PATH']}"}}

    assert "PATH" in host.module("rollout", profile="production", fails=True, **options)["msg"]

    gateway.stop()
    wait_for(lambda: not gateway.ready(), "the gateway to end")
    assert host.module("rollout", profile="production", **options)["proof"]["status"] == "proved"


@pytest.mark.parametrize("release", RELEASES)
def test_the_proof_touches_nothing_live(new_host, release):
    host = new_host(release).configure({"mode": "non-main", "workspaceRoot": "~/boxes"})
    [name] = host.create("agent:main:earlier")
    start_job(host, name)
    age_records(host, 1000)
    data = host.write(host.home / "data/file", "mine").parent
    setup = "touch /workspace/setup-ran /data/setup-ran; mkdir -p /data/sub && touch /data/sub/file"
    docker = {"binds": [f"{data}:/data"], "setupCommand": setup, **EXTERNAL}
    host.configure({"mode": "non-main", "workspaceAccess": "rw", "workspaceRoot": "~/boxes", "docker": docker})

    def everything():
        files = {path: path.lstat().st_mtime_ns for path in host.home.rglob("*") if path.is_file()}
        folders = {path for path in host.home.rglob("*") if path.is_dir()}
        files = {path: time for path, time in files.items() if not path.name.startswith("arguments-")}
        locks = sorted(Path(f"/tmp/openclaw-state-locks-{host.uid}").glob("*"))
        return files, folders, locks, [(each["Id"], each["State"]) for each in proof_containers(host)]

    known, before = records(host), everything()
    result = host.module("audit", profile="team", prove=True)

    for now, then in zip((*everything(), records(host)), (*before, known), strict=True):
        assert now == then
    assert result["proof"]["by"] == ("model" if release == OLDEST else "openclaw")
    assert result["proof"]["probes"] == [
        {
            "agents": ["main"],
            "main_sandboxed": False,
            "channel_sandboxed": True,
            "in_container": True,
            "workspace_hidden": False,
            "can_write": True,
            "has_python": True,
        }
    ]
    assert result["proof"]["unverified"] == []


def test_the_next_run_clears_up_after_a_killed_proof(host):
    docker = {"user": "0:0", "capDrop": [], "setupCommand": "mkdir sub && touch sub/roots && sleep 600"}
    before = set(host.configure().state.iterdir())
    killed = host.module_process("rollout", profile="production", sandbox={"docker": docker})
    wait_for(lambda: list(host.state.rglob("roots")), "the proof's setupCommand")
    killed.kill()
    killed.communicate()

    host.module("rollout", profile="production")

    assert proof_containers(host) == []
    assert {path.name.rstrip("0123456789TZ.") for path in set(host.state.iterdir()) - before} == {
        "openclaw.json.ansible-",
        "openclaw.json.ansible-record",
    }
    wait_for(lambda: not host.run("pgrep", "-u", host.name, check=False, user=0).stdout, "its processes to end", 10)


def test_a_setup_command_that_needs_the_swapped_files_is_unverified(new_host):
    host = new_host(STABLE)
    host.configure().write("workspace/setup.sh", "echo done > /tmp/setup")
    sandbox = {"workspaceAccess": "ro", "docker": {"setupCommand": "sh /agent/setup.sh"}}

    preview = host.module("rollout", profile="team", sandbox=sandbox, check_mode=True)
    result = host.module("rollout", profile="team", sandbox=sandbox)

    assert (preview["proof"]["status"], preview["unverified"]) == ("proved", ["A preview does not run setupCommand."])
    assert "setupCommand failed with empty folders" in result["unverified"][0]
    assert result["unverified"][0] in warnings_of(result)
    assert (result["compliant"], result["proof"]["probes"][0]["in_container"]) == (True, True)
    [name] = host.create("agent:main:channel")
    assert run("docker", "exec", name, "cat", "/tmp/setup") == "done\n"


def test_nothing_is_created_on_another_backend_and_personal_needs_no_engine(new_host):
    host = new_host(STABLE, docker_group=False).configure()
    assert host.module("rollout", profile="personal")["proof"]["by"] == "openclaw"
    trap = host.write(host.home / "ssh", f"#!/bin/sh\ntouch {host.home}/connected\n")
    trap.chmod(0o755)

    result = host.module(
        "rollout", profile="production", sandbox={"backend": "ssh", "ssh": {"target": "a@localhost", "command": trap}}
    )

    assert ("unmanaged-backend" in ids(result, "advice"), result["compliant"]) == (True, True)
    assert (result["proof"]["probes"][0]["channel_sandboxed"], (host.home / "connected").exists()) == (True, False)


def test_each_distinct_set_of_settings_is_proved_once(host):
    entries = {"a": {"default": True}, "b": {}, "free": {"sandbox": {"mode": "off"}}}
    entries["quiet"] = {"tools": {"deny": ["exec"], "exec": {"security": "deny"}}}
    host.configure(agents={"entries": entries})

    result = host.module("rollout", profile="production", exempt_agents=["free"])

    seen = [(probe["agents"], probe["workspace_hidden"]) for probe in result["proof"]["probes"]]
    assert seen == [(["a", "b"], True), (["free"], None), (["quiet"], True)]
    assert sorted(result["lost_tools"]) == ["a", "b", "quiet"]
    failed = host.module(
        "rollout", profile="production", exempt_agents=["free"], agents={"b": {"docker": {"user": "77"}}}, fails=True
    )
    assert "Agent b: Its sandbox cannot write" in failed["msg"]
    assert 'agents.entries.b.sandbox.docker.user: "77"' in failed["msg"]


@on_shared_gateway(*RELEASES)
def test_the_losses_are_named_and_the_lines_given_keep_a_tool(live_host):
    host, release = live_host, live_host.release
    tools = {"toolSearch": False} if release == LATEST else {}  # Or most tools lie behind a search.
    host.reconfigure({"docker": {"env": {"MY_TOKEN": "hunter2"}}}, tools=tools)
    host.gateway.turn(MAIN)
    before = host.read_offered_tools()

    preview = host.module("rollout", profile="production", check_mode=True)
    lost, said = preview["lost_tools"]["main"], warnings_of(preview)
    lines = yaml.safe_load(said.partition("add this to the inventory:\n")[2].splitlines()[0])
    result = host.module("rollout", profile="production", tools=lines["openclaw_tool_settings"])

    output = host.gateway.turn(MAIN, "touch file && echo writable")
    after = host.read_offered_tools()
    assert {"web_search", "memory_search", "message"} <= set(lost)
    assert f"main: {', '.join(lost)}\n" in said
    assert set(lost) - set(result["lost_tools"]["main"]) == {"web_search"}
    assert ("web_search" in after, after & set(result["lost_tools"]["main"])) == (True, set())
    assert len(before - after) > 5
    assert before - after - LIVE_ONLY_TOOLS <= set(result["lost_tools"]["main"])
    assert result["read_only_workspaces"] == (["main"] if release == STABLE else [])
    assert result["dropped_env"] == ({"main": ["MY_TOKEN"]} if release == OLDEST else {})
    [name] = host.containers()
    has_token = "MY_TOKEN=hunter2" in (host.docker.inspect_container(name)["Config"]["Env"] or ())
    assert ("OUTPUT writable" in output, has_token) == (release != STABLE, release != OLDEST)
