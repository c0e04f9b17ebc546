"""Engines other than a system-wide Docker that answers."""

import contextlib
import http.server
import json
import os
import re
import signal
import socket
import socketserver
import threading
from pathlib import Path

import pytest

from tests.lab import engines
from tests.lab.conformance import PERMISSIVE_SECCOMP, comparable
from tests.lab.fleet import play
from tests.lab.images import BUSYBOX, IMAGE, write_image_archive
from tests.lab.processes import listening, spawn, wait_for
from tests.lab.tools import OLDEST

from .podman_checks import HARDENED, PROXY, check_parity_and_drift, check_setting_aside
from .support import MAIN, SMALL, age_everything, by_name, chat, reasons, start_job


def rootless(host):
    runtime = Path(f"/run/user/{host.uid}")
    runtime.mkdir(parents=True, mode=0o700)
    os.chown(runtime, host.uid, host.gid)
    host.environment["XDG_RUNTIME_DIR"] = str(runtime)
    return runtime


@pytest.fixture
def podman(new_host):
    host = new_host(docker_group=False)
    rootless(host)
    settings = '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "file"\n'
    host.write(host.home / ".config/containers/containers.conf", settings)
    host.write(host.home / ".config/containers/storage.conf", '[storage]\ndriver = "overlay"\n')
    yield host
    host.run("podman", "rm", "--all", "--force", "--time", "0", check=False)


@contextlib.contextmanager
def podmans_service(host):
    socket_path = f"{host.environment['XDG_RUNTIME_DIR']}/podman/podman.sock"
    host.run("mkdir", Path(socket_path).parent)
    service = spawn(["podman", "system", "service", "--time=0"], host.home / "service.log", **host.as_user)
    try:
        wait_for(lambda: listening(socket_path), "Podman's service")
        yield
    finally:
        os.killpg(service.pid, signal.SIGTERM)


def test_everything_works_on_rootless_podman(podman, tmp_path):
    host, archive = podman, podman.home / "image.tar"
    seccomp = str(host.write("seccomp.json", json.dumps(PERMISSIVE_SECCOMP)))
    docker = {"env": {"A": "1"}, "seccompProfile": seccomp, "extraHosts": ["db:127.0.0.2"], "setupCommand": "true"}
    host.configure({"backend": "podman", "scope": "session", "docker": docker})
    write_image_archive(archive)

    play("production", host, variables={"openclaw_sandbox_images": [{"name": IMAGE, "path": archive}]})
    [theirs] = host.create(chat(1))
    [ours] = host.module("container", sessions=[MAIN])["sandboxes"]

    assert host.run("podman", "exec", ours["id"], "sh", "-c", "touch file && id -u").stdout == f"{host.uid}\n"
    assert [(each["drift"], each["busy"]) for each in host.module("info")["sandboxes"]] == [([], False)] * 2

    changes = {"docker": {"readOnlyRoot": False, "ulimits": {"nofile": 512}}}
    result = host.module("rollout", profile="production", sandbox=changes)
    assert [each["settings"] for each in result["replaced"]] == [["readOnlyRoot", "ulimits"]] * 2
    host.create(MAIN, chat(1))
    assert host.run("podman", "exec", theirs, "sh", "-c", "ulimit -n").stdout == "512\n"
    play("report", host, cwd=tmp_path)
    assert json.loads((tmp_path / "openclaw-report/report.json").read_text())["summary"]["compliant"] == 1

    host.run("podman", "exec", "--detach", theirs, "sleep", "600")
    host.run("podman", "unshare", "sh", "-c", "mkdir sub && touch sub/file && chown -R 7:7 sub", cwd=ours["directory"])
    age_everything(host, 100)
    result = host.module("prune", directory_idle_days=1, trash_days=0, fails=True)
    assert reasons(result["removed"], "container") == {ours["name"]: "idle"}
    assert by_name(result["kept"])[theirs]["commands"] == ["sleep"]
    assert "podman unshare" in result["msg"]


def test_podman_4_makes_the_same_container_for_us_and_shows_weakened_flags(podman):
    host, archive = (
        podman.configure({"mode": "all", "backend": "podman", "docker": HARDENED}),
        podman.home / "image.tar",
    )
    write_image_archive(archive)
    host.environment["https_proxy"] = PROXY
    with podmans_service(host):
        host.run("podman", "load", "-i", archive)
        host.create(MAIN)
        for check in (check_parity_and_drift, check_setting_aside):
            check(host.module, lambda *arguments: host.run("podman", *arguments).stdout)


def test_rootless_docker_through_a_context(new_host):
    host = new_host(OLDEST, docker_group=False).configure({"docker": SMALL})
    address = rootless(host) / "docker.sock"
    daemon = ["dockerd", "-H", f"unix://{address}", "--storage-driver=vfs", *engines.NO_NETWORK]
    script = 'rm -f /run/docker /run/containerd /run/xtables.lock; PATH="$PATH:/usr/sbin" exec "$@"'
    kit = ["rootlesskit", "--copy-up=/etc", "--copy-up=/run", "--propagation=rslave", "sh", "-c", script, "sh"]
    process = spawn([*kit, *daemon], host.home / "dockerd.log", **host.as_user)
    try:
        wait_for(lambda: listening(address), "rootless Docker", 30)
        engines.add_image(BUSYBOX, engines.client(address))
        assert "permission denied" in host.module("rollout", profile="production", fails=True)["msg"]
        host.run("docker", "context", "create", "own", "--docker", f"host=unix://{address}")
        host.run("docker", "context", "use", "own")

        assert "user '0:0'" in host.module("rollout", profile="production", fails=True)["msg"]
        as_the_user = {"docker": {"user": "0:0"}}
        [made] = host.module("rollout", profile="production", sandbox=as_the_user, provision=True)["sandboxes"]

        assert f"AT {made['id'][:12]}" in host.local_turn("touch file && echo AT $(hostname)")
        host.docker = engines.client(address)
        start_job(host, made["name"])
        assert [(each["drift"], each["commands"]) for each in host.module("info")["sandboxes"]] == [([], ["sleep"])]
        host.module("container", agents=["main"], state="absent", force=True)
    finally:
        host.docker = engines.client()
        os.killpg(process.pid, signal.SIGTERM)


def test_an_engine_that_hangs_gives_an_error_in_time(new_host):
    host = new_host(OLDEST).configure({"mode": "all"})
    with socket.socket(socket.AF_UNIX) as silent:
        silent.bind(str(host.home / "silent.sock"))
        silent.listen()
        (host.home / "silent.sock").chmod(0o666)
        process = host.module_process("prune", docker_host=host.home / "silent.sock")
        assert "timed out" in process.communicate(timeout=180)[0]


class StrictFront(http.server.BaseHTTPRequestHandler):
    """Stands before the lab's engine, and refuses API versions below 1.44, as Docker 29 does."""

    def relay(self):
        version = re.match(r"/v1\.(\d+)", self.path)
        if version and int(version[1]) < 44:
            self.wfile.write(b'HTTP/1.0 400 Bad Request\r\n\r\n{"message": "client version is too old"}')
        elif self.path.endswith("/version"):
            self.wfile.write(b'HTTP/1.0 200 OK\r\n\r\n{"ApiVersion": "1.52", "MinAPIVersion": "1.44"}')
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            path = self.path.removeprefix(version[0])
            head = f"{self.command} {path} HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
            with socket.socket(socket.AF_UNIX) as engine:
                engine.connect(str(engines.SOCKET))
                engine.sendall(f"{head}\r\n\r\n".encode() + body)
                self.wfile.write(engine.makefile("rb").read())

    do_GET = do_POST = do_DELETE = relay  # noqa: N815


def test_an_engine_with_a_higher_minimum_api_version(new_host):
    host = new_host(OLDEST).configure({"mode": "all", "docker": SMALL})
    [name] = host.create(MAIN)
    theirs = comparable(host.docker.inspect_container(name))
    with socketserver.ThreadingUnixStreamServer(str(host.home / "front.sock"), StrictFront) as front:
        threading.Thread(target=front.serve_forever, daemon=True).start()
        (host.home / "front.sock").chmod(0o666)
        for state in ("absent", "present"):
            assert host.module("container", agents=["main"], state=state, docker_host=host.home / "front.sock")[
                "changed"
            ]
        front.shutdown()
    assert comparable(host.docker.inspect_container(name)) == theirs


def test_podman_whose_api_accepts_what_its_cli_refuses(podman):
    """Its service started before the CLI's settings went bad, so only a proof through the CLI can tell."""
    host, archive = podman.configure({"backend": "podman"}), podman.home / "image.tar"
    write_image_archive(archive)
    with podmans_service(host):
        settings = host.home / ".config/containers/containers.conf"
        host.write(settings, settings.read_text() + '[containers]\ndefault_sysctls = ["kernel.no_such=1"]\n')
        assert host.module("image", backend="podman", path=archive)["changed"]

        assert "kernel.no_such" in host.module("rollout", profile="production", fails=True)["msg"]
