"""Tells the work in a container from the container's own start command."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from ..._facts.containers import Container, Kind
from .. import processes
from ..processes import Process
from .client import ConflictError, Engine, MissingError

_MAX_PROGRAMS = 20
_MAX_NAME = 64
_START_ARGUMENTS = "sleep infinity"
_SLEEP = re.compile(rf"(?:\S*/)?(?:coreutils .* \S*)?{_START_ARGUMENTS}")


def commands_in(engine: Engine, container: Container, details: Mapping[str, Any]) -> tuple[str, ...]:
    """The programs of the commands in progress, and of whatever earlier ones left in the background."""
    pid = details["State"]["Pid"]
    # The engine's `top` runs ps over the whole host each time, and fails under rootless Docker without cgroups.
    visible = container.id in processes.read_proc_file(pid, "mountinfo")
    visible = visible and os.path.exists(f"/proc/{pid}/task/{pid}/children")
    working = [line for name in details.get("ExecIDs") or () for line in _execution(engine, name, visible=visible)]
    if container.kind is not Kind.BROWSER:  # The browser itself always runs.
        running = processes.family(pid) if visible else _top(engine, container, pid)
        working += [process.arguments for process in work_among(running)]
    programs = (os.path.basename(line.split()[0])[:_MAX_NAME] for line in working if line.strip())
    return tuple(dict.fromkeys(programs))[:_MAX_PROGRAMS]


def work_among(running: Sequence[Process]) -> list[Process]:
    """The processes that the container's start did not bring about. The first of `running` is its process 1.

    The engine gives each command a session of its own, which its children keep when process 1 adopts them. So the
    start's are those in the start command's sessions, and their descendants.
    """
    if not running:
        return []
    first = running[0]
    sessions = {process.session for process in _start_command(running)}
    own: set[int] = set()
    for process in running:
        if process.session in sessions or (process.parent in own and process.parent != first.pid):
            own.add(process.pid)
    return [process for process in running if process.pid not in own]


def _start_command(running: Sequence[Process]) -> list[Process]:
    """Process 1, and each init or wrapper below it that hands `sleep infinity` on. It may begin a new session."""
    chain = [running[0]]
    for process in running[1:]:
        if _SLEEP.fullmatch(chain[-1].arguments) or not chain[-1].arguments.endswith(_START_ARGUMENTS):
            break
        if process.parent == chain[-1].pid and process.arguments.endswith(_START_ARGUMENTS):
            chain.append(process)
    return chain


def _execution(engine: Engine, identifier: str, *, visible: bool) -> list[str]:
    with contextlib.suppress(MissingError):
        with engine.api_call("inspect a command") as api:
            execution = api.exec_inspect(identifier)
        if execution["Running"]:
            seen = processes.family(execution["Pid"]) if visible else []
            return [process.arguments for process in seen] or [execution["ProcessConfig"]["entrypoint"]]
    return []


def _top(engine: Engine, container: Container, pid: int) -> list[Process]:
    # Podman numbers processes as the container does, and can show only their groups in place of their sessions.
    columns, first = ("pid,ppid,pgid,state,args", 1) if engine.is_podman else ("-eo pid,ppid,sid,state,args", pid)
    try:
        with engine.api_call(f"list the processes of {container.name}") as api:
            table = api.top(container.id, ps_args=columns)
    except ConflictError:  # It has stopped meanwhile.
        return []
    rows = [" ".join(row).split(None, 4) for row in table["Processes"] or ()]
    live = [row for row in rows if len(row) == 5 and not row[3].startswith("Z")]
    running = [Process(int(row[0]), int(row[1]), int(row[2]), row[4]) for row in live]
    return sorted(running, key=lambda process: (process.pid != first, process.pid))
