"""Writes the fleet's report, in check mode too: it changes no host."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils._hosts import GROUP
from ..plugin_utils._outcomes import HostResult, play_results
from ..plugin_utils._report import fleet_report
from ..plugin_utils._report_files import write_report
from ..plugin_utils._run import is_lockstep, lock_progress
from ..plugin_utils._screen import Screen
from ..plugin_utils._summaries import report_summary


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        variables = task_vars or {}
        if variables["ansible_play_hosts"][-1] not in variables["ansible_play_batch"]:
            return {"changed": False}
        hosts = play_results(variables, self._task.args["results"])
        # Under the free strategy each host runs this task, and sees only the results that have arrived before.
        pending = [host for host in hosts if not host.result and host.name in variables["ansible_play_batch"]]
        with lock_progress(f"report-{self._task._uuid}", sum(bool(host.result) for host in hosts)) as is_furthest:
            if not is_furthest:
                return {"changed": False}
            return self._write_report(hosts, variables, is_final=is_lockstep(self._task) or not pending)

    def _write_report(self, hosts: list[HostResult], variables: Mapping[str, Any], *, is_final: bool) -> dict[str, Any]:
        silent = [host.name for host in hosts if not host.result.get("profile")]
        profiles = {name: _inventory_profile(variables["hostvars"][name]) for name in silent}
        report = fleet_report(hosts, profiles, _left_out(variables))
        folder = Path(self._task.args["dest"]).expanduser().resolve()
        try:
            page = str(write_report(folder, report))
        except OSError as error:
            raise AnsibleActionFail(
                f"Cannot write the report in {folder}: {error.strerror}. Check openclaw_report_dir."
            ) from None
        if is_final:
            screen = Screen("Report", whole=Display().verbosity > 0)
            report_summary(screen, report, page)
            Display().display(f"\n{screen}\n")
        return {"changed": False, "page": page}


def _inventory_profile(variables: Mapping[str, Any]) -> str | None:
    try:
        profile = variables.get("openclaw_sandbox_profile")
        return None if profile is None else str(profile)
    except AnsibleError:
        return None


def _left_out(variables: Mapping[str, Any]) -> list[str]:
    groups, covered = variables["groups"], set(variables["ansible_play_hosts_all"])
    fleet = groups.get(GROUP) or (groups["all"] if variables.get("ansible_limit") else ())
    return [name for name in fleet if name not in covered]
