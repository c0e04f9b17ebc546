"""Holds the session role to one session key or chat id, since anything else would only match nothing."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._module_action import ModuleAction


class ActionModule(ModuleAction):
    read_only = True

    def own_problems(self, variables: dict[str, Any]) -> list[str]:
        match = self._templar.template(variables.get("openclaw_session_match"))
        if isinstance(match, (str, int)) and not isinstance(match, bool) and str(match).strip():
            return []
        return ["Set openclaw_session_match to one session key or chat id, such as agent:main:main or '1000001'."]
