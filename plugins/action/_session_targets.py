"""Decides, for the whole fleet, which sessions an export or a reset takes."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._host.runs import new_run_id
from ..plugin_utils._outcomes import play_results
from ..plugin_utils._run import is_lockstep
from ..plugin_utils._screen import Screen
from ..plugin_utils._summaries import session_summary


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        given = self._task.args
        hosts = play_results(task_vars or {}, given["results"])
        if given["job"] != "show" and len(hosts) > 1 and not is_lockstep(self._task):
            raise AnsibleActionFail(
                f"A session {given['job']} needs the matches of all hosts, which the strategy "
                f"{self._task.get_play().strategy} does not wait for. Set strategy: linear on the play."
            )
        searched = [host for host in hosts if "sessions" in host.result]
        if given["job"] == "show" or not searched:
            return {"changed": False, "sessions": {}}
        found = [(host.name, each) for host in searched for each in host.listed("sessions") if each["known"]]
        problem = _problem(given["job"], [session for _host, session in found])
        if problem:
            screen = Screen(f"Session {given['match']}", whole=Display().verbosity > 0)
            session_summary(screen, hosts)
            screen.line()
            screen.line(problem)
            Display().display(f"\n{screen}\n")
            return {"failed": True, "changed": False, "msg": "See the summary above."}
        sessions: dict[str, list[str]] = {}
        for host, session in found:
            if _has_something_to_take(given["job"], session):
                sessions.setdefault(host, []).append(session["sandbox_key"])
        return {"changed": False, "sessions": sessions, "folder": self._new_folder(given["dest"])}

    def _new_folder(self, parent: str) -> str:
        folder = os.path.join(os.path.abspath(os.path.expanduser(parent)), new_run_id().replace(":", ""))
        if not self._task.check_mode:
            try:
                os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
                os.mkdir(folder, 0o700)
            except OSError as error:
                raise AnsibleActionFail(
                    f"Cannot create {folder}: {error.strerror}. Check openclaw_session_dir."
                ) from None
        return folder


def _has_something_to_take(job: str, session: Mapping[str, Any]) -> bool:
    return bool(session["has_files"] or (job == "reset" and session["container"]))


def _problem(job: str, sessions: Sequence[Mapping[str, Any]]) -> str | None:
    if not sessions:
        return f"There is nothing to {job}. Check openclaw_session_match."
    if job == "reset" and len(sessions) > 1:
        return "Nothing was reset, since several sessions match. Give one's whole key, and its host with --limit."
    if not any(_has_something_to_take(job, session) for session in sessions):
        return f"There is nothing to {job}, since it has no sandbox directory."
    return None
