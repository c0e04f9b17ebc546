# SPDX-License-Identifier: MIT
"""Tells the roles which user their caller has named to become, which no template can see."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    _requires_connection = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        become = self._connection.become
        user = become and become.get_option("become_user")
        named = self._task.become_user or user != "root"
        return {"changed": False, "user": user if named else None}
