"""The lab's own Docker engines and their images."""

import contextlib
import fcntl
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import docker

from .images import BUSYBOX, IMAGE, TINY, read_root_filesystem
from .places import LAB
from .processes import OFFLINE, ONLINE, listening, spawn, wait_for

SOCKET = Path("/run/docker.sock")  # The lab's /run is private.
NO_NETWORK = ["--bridge=none", "--iptables=false", "--ip-forward=false", "--ip-masq=false"]


def client(socket=SOCKET):
    return docker.APIClient(f"unix://{socket}", version="auto", timeout=180)


def stop(api, container):
    """Stop it under the collection's own lock: Docker before 23 can deadlock if two containers exit at once."""
    descriptor = os.open(SOCKET.parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        api.stop(container, timeout=0)
    finally:
        os.close(descriptor)


def remove(api, *containers):
    for container in containers:
        stop(api, container)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(api.remove_container, containers))


def start(name, socket, *, online=True):
    folder = LAB / "engines" / name
    folder.mkdir(parents=True)
    (folder / "daemon.json").write_text("{}")
    places = {"data-root": "data", "exec-root": "x", "pidfile": "pid", "config-file": "daemon.json"}
    command = ["dockerd", "-H", f"unix://{socket}", f"--cgroup-parent=/{os.environ['LAB_NAME']}", *NO_NETWORK]
    command += ["--exec-opt=native.cgroupdriver=cgroupfs", *(f"--{key}={folder / at}" for key, at in places.items())]
    network = ONLINE if online else OFFLINE
    process = spawn([*network, "unshare", "--mount", *command], folder / "log")
    wait_for(lambda: listening(socket), f"dockerd; see {folder / 'log'}")
    return process


@contextlib.contextmanager
def run_private_engine(host, *, online=True):
    """Give `host` an engine of its own, without images, for the block."""
    socket, shared_client = Path(f"/run/{host.name}.sock"), host.docker
    process = start(host.name, socket, online=online)
    host.environment["DOCKER_HOST"] = f"unix://{socket}"
    host.docker = client(socket)
    try:
        yield
        host.remove_containers()
    finally:
        host.docker = shared_client
        process.terminate()
        process.wait(60)
        shutil.rmtree(LAB / "engines" / host.name / "data")


def add_image(name, api):
    api.import_image_from_data(read_root_filesystem(name), *name.split(":"))


def start_shared():
    start("shared", SOCKET)
    for name in (IMAGE, BUSYBOX, TINY):
        add_image(name, client())
