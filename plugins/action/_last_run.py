"""Finds the newest run that changed a config on any host of the play."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils._outcomes import HostResult, play_results
from ..plugin_utils._screen import Screen


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        hosts = play_results(task_vars or {}, self._task.args["results"])
        screen = Screen("Undo", whole=Display().verbosity > 0)
        unread = [host for host in hosts if "last_rollout" not in host.result]
        if unread:  # The newest run may have reached only those, and the others would lose an earlier one.
            screen.line("Nothing was undone, since it is unknown which run last changed these hosts.")
            screen.line("Mend them, or leave them out with --limit if the last run did not reach them.")
            screen.groups("Causes", [(host.name, _cause(host)) for host in unread])
            Display().display(f"\n{screen}\n")
            return {"failed": True, "changed": False, "msg": "See the summary above."}
        changes = {host.name: (host.result["last_rollout"] or {}).get("change") for host in hosts}
        runs = {name: change["run"] for name, change in changes.items() if change}
        newest = max(runs.values(), default=None)
        if newest is None:
            screen.line("No rollout has changed a config on these hosts, so there is nothing to undo.")
            Display().display(f"\n{screen}\n")
        return {"changed": False, "run": newest, "hosts": [name for name, run in runs.items() if run == newest]}


def _cause(host: HostResult) -> str:
    findings = (f"{finding['message']} {finding['fix']}" for finding in host.listed("findings"))
    return host.error or next(findings, "It failed in an earlier play.")
