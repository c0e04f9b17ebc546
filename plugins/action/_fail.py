"""Fails a host in one line, once the summary has given the cause."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..plugin_utils._outcomes import Outcome


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        verdict = "unreachable" if self._task.args["outcome"] == Outcome.UNREACHABLE else "failed"
        return {verdict: True, "changed": False, "msg": "See the summary above."}
