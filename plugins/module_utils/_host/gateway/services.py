"""Finds and restarts the systemd unit that runs the gateway of one config."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Collection, Mapping

from ..._errors import SandboxError
from ..._facts.gateway import Bystanders, GatewayState, Service
from ..._openclaw.paths import Paths
from ..._openclaw.variables import assignments
from .. import processes
from ..identity import as_root, user_name
from ..processes import Finished

_SECONDS = 20
_PROPERTIES = "Id,ActiveState,User,Environment,ExecStart,MainPID"
_ACTIVE = ("active", "activating", "reloading", "deactivating")
_WRAPPERS = ("openclaw", "node", "MainThread", "bun", "npm", "npx", "pnpm", "sh", "bash", "dash")
_PROFILE_OPTION = re.compile(r" --profile[ =](\S+)")


def state_without_process(paths: Paths) -> GatewayState:
    """Stopped, unless systemd keeps us from saying so."""
    try:
        found = _configs_services(paths)
    except SandboxError as error:
        return GatewayState(problem=f"systemd could not tell whether the gateway's service is active. {error}")
    for service, state in found.items():
        if state in _ACTIVE:
            problem = (
                f"The service {service.unit} is {state}, but we see no gateway of it. It may be failing at each "
                f"start: see `systemctl {_manager(service)} status {service.unit}`, and mend or stop it."
            )
            return GatewayState(problem=problem, failing=state == "activating")
    users = [service for service in found if service.of_user]
    if len(users) != 1:
        return GatewayState()
    managers = (pid for pid in processes.all_pids() if _units_of(pid) == [_users_manager(), "init.scope"])
    return GatewayState(idle_service=users[0], idle_groups=processes.groups(min(managers, default=0)))


def idle_service(paths: Paths) -> Service | None:
    """The one unit that would run this config's gateway."""
    found = list(_configs_services(paths))
    return found[0] if len(found) == 1 else None


def _configs_services(paths: Paths) -> dict[Service, str | None]:
    """The units that are set up for this config, each with its state."""
    managers = {"--user": f"{paths.env.get('XDG_RUNTIME_DIR')}/systemd/private", "--system": "/run/systemd/system"}
    return {
        Service(unit["Id"], manager == "--user"): unit.get("ActiveState")
        for manager, sign in managers.items()
        if os.path.exists(sign)
        for unit in _units(manager, "*claw*.service", paths.env)
        if "Id" in unit and _serves(unit, manager, paths)
    }


def _manager(service: Service) -> str:
    return "--user" if service.of_user else "--system"


def _users_manager() -> str:
    return f"user@{os.geteuid()}.service"


def _units_of(pid: int) -> list[str]:
    """The units that hold a process, outermost first."""
    path = re.search(r"^\d+:(?:name=systemd)?:(/.+)", processes.read_proc_file(pid, "cgroup"), re.MULTILINE)
    return [name for name in path[1].split("/") if name.endswith((".service", ".scope"))] if path else []


def service_of(pid: int) -> Service | None:
    """A gateway that was started from cron, a login or a supervisor lies in a unit too, which is not its own."""
    units = _units_of(pid)
    if not (units and units[-1].endswith(".service") and os.path.exists("/run/systemd/system")):
        return None
    service = Service(units[-1], of_user=units[0] == _users_manager())
    with contextlib.suppress(SandboxError):
        [unit] = _units(_manager(service), service.unit, os.environ)
        while processes.read_proc_file(pid, "comm").startswith(_WRAPPERS):
            if unit.get("MainPID") == str(pid):
                return service
            pid = int(processes.status(pid).get("PPid", [0])[0])
    return None


def bystanders(gateway: Service, gateways: Collection[int]) -> Bystanders:
    """What the user's manager runs beside this gateway. `gateways` are the processes of all the user's gateways."""
    held = {pid: _units_of(pid) for pid in processes.all_pids()}
    others = {
        pid: units[1]
        for pid, units in held.items()
        if len(units) > 1 and units[0] == _users_manager() and units[1] not in (gateway.unit, "init.scope")
    }
    return Bystanders(
        units=tuple(sorted(set(others.values()))),
        gateways=tuple(sorted({unit for pid, unit in others.items() if pid in gateways})),
        containers=tuple(sorted({unit for pid, unit in others.items() if processes.is_contained(pid)})),
    )


def _systemctl(manager: str, *arguments: str, seconds: int) -> Finished:
    command = ["systemctl", manager, "--no-ask-password", *arguments]
    if manager == "--user":
        return processes.run(command, os.environ, seconds)
    with as_root():
        return processes.run(command, processes.SYSTEM_ENVIRONMENT, seconds)


def restart(service: Service, seconds: int) -> Finished:
    manager = _manager(service)
    _systemctl(manager, "reset-failed", "--", service.unit, seconds=seconds)  # Or one that failed often does not start.
    return _systemctl(manager, "restart", "--", service.unit, seconds=seconds)


def restart_users_manager(service: Service, seconds: int, *, running: bool) -> Finished:
    """A user's units get their groups from that manager. `running` says how the gateway's unit is left."""
    done = _systemctl("--system", "restart", _users_manager(), seconds=seconds)
    if done.status:
        return done
    return _systemctl("--user", "start" if running else "stop", "--", service.unit, seconds=seconds)


def _units(manager: str, pattern: str, env: Mapping[str, str]) -> list[dict[str, str]]:
    command = ["systemctl", manager, "show", "--all", f"--property={_PROPERTIES}", "--", pattern]
    done = processes.run(command, env, _SECONDS)
    if done.status:
        raise SandboxError(f"{done.quoted(())} Check that `systemctl {manager}` works for the gateway's user.")
    return [assignments(block.splitlines()) for block in done.output.split("\n\n")]


def _serves(unit: Mapping[str, str], manager: str, paths: Paths) -> bool:
    users = (user_name(), str(os.geteuid()))
    if manager == "--system" and (unit.get("User") or "root") not in users:
        return False
    start = unit.get("ExecStart", "")
    if "gateway" not in f"{unit['Id']} {start}":
        return False
    env = {"HOME": paths.env["HOME"]}
    if profile := _PROFILE_OPTION.search(start):
        env["OPENCLAW_STATE_DIR"] = "~/.openclaw" if profile[1] == "default" else f"~/.openclaw-{profile[1]}"
    env.update(assignments(shlex.split(unit.get("Environment", ""))))
    return os.path.realpath(Paths.of(env, os.path.exists).config) == os.path.realpath(paths.config)
