import grp
import json
from pathlib import Path

from tests.lab.fleet import COLLECTIONS, Server, inventory, play, playbook
from tests.lab.images import IMAGE, write_image_archive
from tests.lab.modules import PYTHON, SYSTEM_PYTHON
from tests.lab.places import LAB
from tests.lab.processes import ONLINE
from tests.lab.tools import CACHE, OLDEST, run

# A machine without an engine. Its changes go to memory, and its processes end with the playbook.
BARE_MACHINE = """
    set -e
    mount -t tmpfs bare "$LAYERS"; mount -t tmpfs bare /run; mkdir /run/lock
    for top in etc usr var; do
        mkdir "$LAYERS/$top" "$LAYERS/$top.work"
        mount -t overlay -o "lowerdir=/$top,upperdir=$LAYERS/$top,workdir=$LAYERS/$top.work" bare "/$top"
    done
    mount --rbind "$OUTER_CACHE" "$CACHE"
    mount -t tmpfs bare /var/lib/docker 2>/dev/null || { mkdir /var/lib/docker; mount -t tmpfs bare /var/lib/docker; }
    dpkg --remove --force-depends docker.io python3-docker >/dev/null
    rm -f /usr/local/bin/docker
    echo 'ulimit() { :; }' >> /etc/default/docker  # The lab may not raise its limits, as the init script would.
    mkdir -p /etc/docker
    echo '{"bridge": "none", "iptables": false, "ip-forward": false,
           "cgroup-parent": "/'$LAB_NAME'"}' > /etc/docker/daemon.json
    "$@" --check
    if command -v docker; then exit 1; fi
    "$@"
    docker image inspect --format 'IMAGE {{.RepoTags}}' "$IMAGE"
"""


def test_a_machine_without_an_engine_gets_one_from_the_systems_packages(new_host):
    host = new_host(OLDEST).configure()
    layers, cache, archive = LAB / f"layers-{host.name}", LAB / f"cache-{host.name}", host.home / "image.tar"
    for folder in (layers, cache):
        folder.mkdir()
    run("mount", "--bind", CACHE, cache)
    write_image_archive(archive)

    output = play(
        "production",
        host,
        variables={
            "ansible_python_interpreter": SYSTEM_PYTHON,
            "openclaw_sandbox_images": [{"name": IMAGE, "path": archive}],
        },
        prefix=[
            *ONLINE,
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--mount-proc",
            "catatonit",
            "--",
            "sh",
            "-c",
            BARE_MACHINE,
            "sh",
        ],
        env={"LAYERS": str(layers), "CACHE": str(CACHE), "OUTER_CACHE": str(cache), "IMAGE": IMAGE},
    )

    assert f"IMAGE [{IMAGE}]" in output
    assert host.config()["agents"]["defaults"]["sandbox"]["mode"] == "all"


def test_the_user_joins_the_docker_group_only_on_request(new_host, server):
    host = new_host(OLDEST, docker_group=False).configure()
    hosts, before = inventory({"gateway": server.variables(host)}), host.config()

    for preview in ([], ["--check"]):
        assert "openclaw_sandbox_join_docker_group" in playbook("production", "-i", hosts, *preview, fails=True)
    playbook("production", "-i", hosts, "--check", "-e", "openclaw_sandbox_join_docker_group=true")
    assert (host.config(), host.name in grp.getgrnam("docker").gr_mem) == (before, False)

    playbook("production", "-i", hosts, "-e", "openclaw_sandbox_join_docker_group=true")
    assert host.module("audit", profile="production")["compliant"]


def test_a_host_that_lacks_nothing_needs_no_root(new_host):
    host = new_host(OLDEST).configure()
    hosts = inventory({"gateway": Server(sudo=host.name).variables(host)})
    playbook("team", "-i", hosts)
    assert playbook("team", "-i", hosts, "-vvv").count("Using module file") == 1


def test_a_host_without_openclaw_is_told_so(host):
    before = host.configure().config()
    (host.home / ".local/bin/openclaw").unlink()
    assert "OpenClaw is not installed" in play("production", host, fails=True)
    assert host.config() == before


def test_a_broken_docker_package_is_named_and_config_work_goes_on(new_host):
    host = new_host(OLDEST).configure({"mode": "all"})
    site = host.run(PYTHON, "-m", "site", "--user-site", check=False).stdout.strip()
    host.write(Path(site, "docker.py"), "raise AttributeError('half upgraded')")
    assert "reinstall the system's python3-docker" in host.module("info", python=PYTHON, fails=True)["msg"]
    assert host.module("config", sandbox={"scope": "session"}, python=PYTHON)["changed"]
    unknown_system = ("-e", '{"host_known_packages": {}}')
    assert "Install the docker package for Python, or" in play("production", host, *unknown_system, fails=True)


def test_a_plays_user_and_defaults_hold_where_our_variables_are_unset(new_host, tmp_path):
    """The connecting user has a gateway too, which a bare `become: true` must still find."""
    own, other = new_host(OLDEST).configure(), new_host(OLDEST).configure()
    second = other.write(other.home / "second/openclaw.json", other.config_path.read_text())
    defaults = {"group/openclaw_ops.sandbox.sandbox": {"env": {"OPENCLAW_STATE_DIR": str(second.parent)}}}
    shared = {"hosts": "all", "gather_facts": False, "become": True, "roles": ["openclaw_ops.sandbox.profile"]}
    plays = [
        {**shared, "vars": {"openclaw_sandbox_profile": "team"}},
        {**shared, "vars": {"openclaw_sandbox_profile": "production"}, "become_user": other.name},
    ]
    plays[1]["module_defaults"] = defaults
    (tmp_path / "plays.json").write_text(json.dumps(plays))
    variables = {**Server().variables(own), "ansible_user": own.name, "ansible_pipelining": True}
    del variables["openclaw_user"], variables["openclaw_environment"]
    Path(f"/etc/sudoers.d/{own.name}").write_text(f"{own.name} ALL=(ALL) NOPASSWD: ALL\n")

    playbook(str(tmp_path / "plays.json"), "-i", inventory({"gateway": variables}), env=COLLECTIONS)

    configs = (own.config(), other.config(), json.loads(second.read_text()))
    assert [config["agents"]["defaults"]["sandbox"].get("mode") for config in configs] == ["non-main", None, "all"]
