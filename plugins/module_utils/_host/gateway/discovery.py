"""Finds the gateway of one config among this host's processes."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._errors import SandboxError
from ..._facts.gateway import GatewayProcess, GatewayState
from ..._openclaw.paths import Paths
from ..._openclaw.times import SECOND
from .. import files, processes
from ..clock import from_iso, now
from . import services

_STARTING_SECONDS = 15  # A gateway takes its lock sooner, and a command such as `openclaw gateway status` ends.
_LOCK_NAME = re.compile(r"/gateway\.\w+\.lock(?: \(deleted\))?$")
_PROGRAM = re.compile(r"openclaw|dist/index\.js")
_RUNTIMES = ("node", "bun", "MainThread")


class _Lock(NamedTuple):
    pid: int
    config: str
    started: int
    port: int | None  # Older releases do not say.
    serving: bool  # Other commands take the lock too.


class _Candidate(NamedTuple):
    """A process that runs OpenClaw."""

    pid: int
    says_gateway: bool  # Some releases name their gateway just `openclaw`.
    contained: bool


def find_gateway(paths: Paths, port: int) -> GatewayState:
    """Running takes a live process with the lock for this config. Stopped takes no trace of one."""
    deadline = now() + _STARTING_SECONDS * SECOND
    while True:
        candidates = _candidates()
        locks = _locks(paths, candidates)
        ours = {lock.pid: lock for lock in locks if lock.serving and _same_file(lock.config, paths.config)}
        others = [lock for lock in locks if lock.serving and lock.pid not in ours]
        if ours:
            return _running(list(ours.values()), others, port)
        holders = {lock.pid for lock in locks}
        lockless = [each for each in candidates if each.pid not in holders and _uses_config(each, paths)]
        if now() >= deadline or not any(map(_may_be_starting, lockless)):
            trace = _trace(paths, port, lockless, others)
            return GatewayState(problem=trace) if trace else services.state_without_process(paths)
        time.sleep(0.2)


def _openclaw_processes() -> Iterator[_Candidate]:
    for pid in processes.all_pids():
        name = processes.read_proc_file(pid, "comm").strip()
        if name.startswith(_RUNTIMES):  # It has not given itself a title yet.
            arguments = processes.read_proc_file(pid, "cmdline")
            says_gateway = _PROGRAM.search(arguments) is not None and "gateway" in arguments.split("\0")
        else:
            says_gateway = name.startswith("openclaw-gatew")
        if says_gateway or name == "openclaw":
            yield _Candidate(pid, says_gateway, processes.is_contained(pid))


def _candidates() -> list[_Candidate]:
    return [candidate for candidate in _openclaw_processes() if _is_our_users(candidate.pid)]


def gateway_pids() -> set[int]:
    """The processes of this user's gateways."""
    return {candidate.pid for candidate in _candidates() if candidate.says_gateway or _ports(candidate.pid)}


def runs_in_some_container() -> bool:
    return any(candidate.contained for candidate in _openclaw_processes())


def _is_our_users(pid: int) -> bool:
    return processes.status(pid).get("Uid", [])[1:2] == [str(os.geteuid())] and processes.is_alive(pid)


def _locks(paths: Paths, candidates: Sequence[_Candidate]) -> list[_Lock]:
    """A gateway holds its lock file open, wherever that lies and even once it is deleted.

    The usual folders serve for a process whose open files are hidden from us. What a process in a container holds is
    not read, since a sandboxed agent could have made it up.
    """
    folders = (f"{paths.state}/tmp", paths.env.get("TMPDIR", "/tmp"))
    found = [lock for at in folders for lock in glob.glob(f"{glob.escape(at)}/openclaw-{os.geteuid()}/gateway.*.lock")]
    for candidate in candidates:
        if not candidate.contained:
            found += [path for path, name in processes.open_files(candidate.pid).items() if _LOCK_NAME.search(name)]
    return sorted(filter(None, map(_live_lock, found)), key=lambda lock: lock.started)


def _live_lock(path: str) -> _Lock | None:
    with contextlib.suppress(SandboxError, KeyError, ValueError):  # It is being written, or is damaged.
        owner = files.read_object(path, files.MIB) or {}
        if processes.is_alive(owner["pid"], owner.get("startTime")) and _is_our_users(owner["pid"]):
            started, serving = from_iso(str(owner["createdAt"])), owner.get("role", "gateway") == "gateway"
            return _Lock(owner["pid"], str(owner["configPath"]), started, owner.get("port"), serving)
    return None


def _same_file(left: str, right: str) -> bool:
    with contextlib.suppress(OSError):
        return os.path.samefile(left, right)
    return left == right


def _running(ours: Sequence[_Lock], others: Sequence[_Lock], port: int) -> GatewayState:
    if len(ours) > 1:
        pids = " and ".join(str(lock.pid) for lock in ours)
        return GatewayState(problem=f"The processes {pids} are all gateways of this config. Stop all but one.")
    [lock] = ours
    ports, status = _ports(lock.pid), processes.status(lock.pid)
    port = lock.port or port
    if ports and not lock.port and port not in ports:  # It was given on the command line.
        port = min(ports)
    visible = bool(processes.open_files(lock.pid))
    process = GatewayProcess(
        pid=lock.pid,
        launched=processes.launch_time(lock.pid) or lock.started,
        started=lock.started,
        port=port,
        listening=port in (ports if visible else processes.listeners(lock.pid).values()),
        environment=processes.environment(lock.pid),
        groups=processes.groups(lock.pid),
        neighbours=tuple(dict.fromkeys(other.config for other in others)),
        service=services.service_of(lock.pid),
        no_new_privileges=status.get("NoNewPrivs") == ["1"],
    )
    return GatewayState(process)


def _ports(pid: int) -> set[int]:
    """The TCP ports on which a process listens."""
    held = set(processes.open_files(pid).values())
    return {port for name, port in processes.listeners(pid).items() if name in held}


def _uses_config(candidate: _Candidate, paths: Paths) -> bool:
    env = {"HOME": paths.env["HOME"], **processes.environment(candidate.pid)}
    root = f"/proc/{candidate.pid}/root" if candidate.contained else ""
    return _same_file(root + Paths.of(env, lambda path: os.path.exists(root + path)).config, paths.config)


def _may_be_starting(candidate: _Candidate) -> bool:
    launched = processes.launch_time(candidate.pid)
    return launched is not None and now() - launched < _STARTING_SECONDS * SECOND and not candidate.contained


def _trace(paths: Paths, port: int, lockless: Sequence[_Candidate], others: Sequence[_Lock]) -> str | None:
    """A sign that a gateway which we cannot identify may serve this config."""
    for candidate in lockless:
        if not (candidate.says_gateway or _ports(candidate.pid)):
            continue
        if candidate.contained:
            return (
                f"The gateway runs in a container, as process {candidate.pid}, which no engine that we reach has. Set "
                "openclaw_gateway_container, and an openclaw_user who may use its engine, such as root."
            )
        return (
            f"Process {candidate.pid} looks like the gateway of {paths.config}, but holds no lock that we can read. "
            "Restart it, without OPENCLAW_ALLOW_MULTI_GATEWAY."
        )
    neighbours_ports = {taken for other in others for taken in _ports(other.pid)}
    if port in set(processes.listeners("self").values()) - neighbours_ports:
        return (
            f"Something listens on the gateway's port {port}, but no process of this user holds the lock for "
            f"{paths.config}. Set openclaw_user and openclaw_environment to those of the gateway's service. If the "
            "listener is something else, give this config a gateway.port of its own."
        )
    return None
