"""Prints the table with which a playbook ends."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils._outcomes import LOST, play_results
from ..plugin_utils._screen import Screen
from ..plugin_utils._summaries import prune_summary, rollout_summary, session_summary, undo_summary

_SUMMARIES = {"rollout": rollout_summary, "undo": undo_summary, "prune": prune_summary, "session": session_summary}


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        variables, given = task_vars or {}, self._task.args
        hosts = play_results(variables, given["results"])
        batch = set(variables["ansible_play_batch"])
        lost = {host.name: host.outcome.value for host in hosts if host.name in batch and host.outcome in LOST}
        # Ansible's own rules for a batch, but that unreachable hosts count too: a bad rollout may well make a host one.
        stop = len(lost) == len(batch) or len(lost) * 100 > float(given.get("tolerated", 0)) * len(batch)
        if stop or variables["ansible_play_hosts"][-1] in batch:
            title = f"{given['title']} (a preview: nothing was changed)" if self._task.check_mode else given["title"]
            screen = Screen(title, whole=Display().verbosity > 0)
            _SUMMARIES[given["job"]](screen, hosts)
            Display().display(f"\n{screen}\n")
        return {"changed": False, "stop": stop, "lost": lost}
