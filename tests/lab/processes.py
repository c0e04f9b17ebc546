"""Starts the lab's background processes and waits for them."""

import contextlib
import socket
import subprocess
import time

from .places import LAB

ONLINE = ["nsenter", "--net=/proc/1/ns/net"]
OFFLINE = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "lab"]
_PORTS = range(10000, 30000, 4)  # A gateway takes the ports after its own too.


def spawn(command, log, **options):
    with open(log, "a") as output:
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
        )


def wait_for(condition, what, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)
    return found


def listening(address):
    family = socket.AF_INET if isinstance(address, int) else socket.AF_UNIX
    with socket.socket(family) as probe:
        return probe.connect_ex(("127.0.0.1", address) if isinstance(address, int) else str(address)) == 0


def free_port():
    """No two processes of the lab get the same one, since a host whose gateway is stopped needs its port unused."""
    for port in _PORTS:
        with contextlib.suppress(FileExistsError):
            (LAB / "ports" / str(port)).mkdir(parents=True)
            if not listening(port):
                return port
    raise OSError("The lab has run out of ports.")
