"""Gives a rollout its run's id, and holds a playbook's profile against the inventory's."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._module_action import ModuleAction
from ..plugin_utils._run import run_id
from ..plugin_utils._variables import profile_problems


class ActionModule(ModuleAction):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        self._task.args["run_id"] = self._task.args.get("run_id") or run_id()
        return super().run(tmp, task_vars)

    def own_problems(self, variables: dict[str, Any]) -> list[str]:
        of_inventory = variables["hostvars"][variables["inventory_hostname"]].get("openclaw_sandbox_profile")
        profile, allow_downgrade = (self._task.args.get(name) for name in ("profile", "allow_downgrade"))
        return profile_problems(profile, variables.get("profile_of_playbook"), of_inventory, allow_downgrade)
