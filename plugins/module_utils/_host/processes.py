"""Reads Linux's process table, and runs commands."""

from __future__ import annotations

import collections
import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, NamedTuple

from .._errors import SandboxError
from .._openclaw.secrets import masked
from .._openclaw.variables import assignments
from .clock import now
from .files import wrap_os_errors

# For what root runs, which must owe nothing to the gateway's user.
SYSTEM_ENVIRONMENT = {"HOME": "/", "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin"}
_LISTENING = "0A"


def read_proc_file(pid: int | str, name: str) -> str:
    """A file of /proc/<pid>. It is empty for a process that is gone or hidden."""
    try:
        with open(f"/proc/{pid}/{name}", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def environment(pid: int | str) -> dict[str, str]:
    return assignments(filter(None, read_proc_file(pid, "environ").split("\0")))


def _stat_fields(pid: int) -> list[str]:
    """The fields of /proc/<pid>/stat from the third on."""
    return read_proc_file(pid, "stat").rpartition(")")[2].split()


def start_time(pid: int) -> int | None:
    """When a live process began, in clock ticks since the boot."""
    fields = _stat_fields(pid)
    return int(fields[19]) if fields and fields[0] != "Z" else None


def is_alive(pid: Any, started: Any = None) -> bool:
    """Whether the process that a lock file names still runs. `started` tells it from a later one with its pid."""
    return isinstance(pid, int) and start_time(pid) is not None and started in (None, start_time(pid))


def launch_time(pid: int) -> int | None:
    """When a live process began, by the wall clock."""
    ticks = start_time(pid)
    if ticks is None:
        return None
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
    return now() - round(age * 1000)


def status(pid: int) -> dict[str, list[str]]:
    """The fields of /proc/<pid>/status, each split into words."""
    fields = (line.partition(":") for line in read_proc_file(pid, "status").splitlines())
    return {name: value.split() for name, _colon, value in fields}


def groups(pid: int) -> frozenset[int]:
    fields = status(pid)
    return frozenset(map(int, (*fields.get("Gid", ()), *fields.get("Groups", ()))))


def all_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def is_contained(pid: int) -> bool:
    return len(status(pid).get("NSpid", ())) > 1


def open_files(pid: int) -> dict[str, str]:
    """What a process holds open, by the path through which we can open it too. A hidden process shows nothing."""
    found = {}
    with contextlib.suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(FileNotFoundError):
                found[f"/proc/{pid}/fd/{number}"] = os.readlink(f"/proc/{pid}/fd/{number}")
    return found


def listeners(pid: int | str) -> dict[str, int]:
    """The TCP port of each socket that listens in a process's network, by the name that `open_files` gives it."""
    rows = [line.split() for table in ("net/tcp", "net/tcp6") for line in read_proc_file(pid, table).splitlines()]
    return {f"socket:[{row[9]}]": int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == _LISTENING}


class Process(NamedTuple):
    pid: int
    parent: int
    session: int
    arguments: str


def family(pid: int) -> list[Process]:
    """A process and its live descendants. A parent comes before its children, and they in the order of their age."""
    found, pending = [], collections.deque([pid])
    while pending:
        current = pending.popleft()
        fields, arguments = _stat_fields(current), read_proc_file(current, "cmdline").replace("\0", " ").strip()
        if fields and arguments:
            found.append(Process(current, parent=int(fields[1]), session=int(fields[3]), arguments=arguments))
        pending += map(int, read_proc_file(current, f"task/{current}/children").split())
    return found


class Finished(NamedTuple):
    status: int
    output: str
    errors: str

    def quoted(self, secrets: Iterable[str]) -> str:
        """What it said, fit for a message."""
        return masked(f"{self.errors}{self.output}", secrets)


def _start(command: Sequence[str], env: Mapping[str, str], **streams: Any) -> subprocess.Popen[bytes]:
    # Not Ansible's run_command: it has no timeout, and waits on pipes that a restarted daemon would keep open.
    # pylint: disable=ansible-bad-function
    home = env["HOME"] if os.path.isdir(env["HOME"]) else "/"
    return subprocess.Popen(command, env=env, cwd=home, start_new_session=True, **streams)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _read_text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def run(command: Sequence[str], env: Mapping[str, str], seconds: float) -> Finished:
    with wrap_os_errors(f"run {command[0]}"), tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = _start(command, env, stdin=subprocess.DEVNULL, stdout=output, stderr=errors)
        try:
            code = process.wait(seconds)
        except subprocess.TimeoutExpired:
            _kill_group(process)
            raise SandboxError(f"{command[0]} did not end within {seconds} seconds. Try it by hand.") from None
        return Finished(code, _read_text(output), _read_text(errors))


class Coprocess:
    """A program that answers each line of its input with one line. It must exit at the end of its input."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        with wrap_os_errors(f"run {command[0]}"):
            self._socket, child_socket = socket.socketpair()  # Unlike a pipe, a socket has a timeout.
            self._errors = tempfile.TemporaryFile()  # noqa: SIM115
            with child_socket:
                self._process = _start(command, env, stdin=child_socket, stdout=child_socket, stderr=self._errors)
        self._reader = self._socket.makefile(errors="replace", encoding="utf-8")

    def request(self, line: str, timeout: float) -> Finished:
        """Return the response as `output`. If there is none, the status is 1 and `errors` has the cause."""
        self._socket.settimeout(timeout)
        try:
            self._socket.sendall(f"{line}\n".encode())
            response = self._reader.readline()
        except OSError as error:
            return Finished(1, "", f"{_read_text(self._errors)}\n{error}")
        return Finished(0, response, "") if response else Finished(1, "", _read_text(self._errors))

    def close(self) -> None:
        for stream in (self._reader, self._socket, self._errors):
            stream.close()
        with contextlib.suppress(PermissionError):  # Started as root, it exits at the end of its input.
            _kill_group(self._process)
            self._process.wait()
