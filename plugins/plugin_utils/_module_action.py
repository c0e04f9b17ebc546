"""Runs each module of the collection, with the checks and explanations that only the controller can give."""

from __future__ import annotations

import contextlib
import gc
import re
import shlex
from collections.abc import Iterator
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action.normal import ActionModule as RunModule
from ansible.utils.display import Display

from ..module_utils._errors import listed
from ..module_utils._openclaw.secrets import find_param_secrets, mask_secrets, masked
from ._variables import variable_problems

_COLLECTION = "openclaw_ops.sandbox"
_NOT_EXECUTED = (126, 127)  # The shell could not start the interpreter.


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Ansible parses all of a module's files to pack it, and collections would take a third of that time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class ModuleAction(RunModule):  # type: ignore[misc]
    read_only = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        variables, quiet = task_vars or {}, boolean(self._task.args.get("quiet") or False)
        try:
            with _no_garbage_collection():
                result = self._refusal(variables) or super().run(tmp, variables)
        except AnsibleError as error:
            is_lost = isinstance(error, AnsibleConnectionFailure)
            if is_lost and not quiet:
                raise
            result = {"failed": True, "msg": str(error), **({"outcome": "unreachable"} if is_lost else {})}
        if result.get("failed") and "outcome" not in result:
            result = self._explained(result)
        if "traceback" in result:
            Display().vvv(result.pop("traceback"), host=variables.get("inventory_hostname"))
        if quiet and result.get("failed"):
            result = {name: value for name, value in result.items() if name not in ("failed", "exception")}
            return {**result, "failed": False, "skipped": not result.get("changed")}
        return result

    def own_problems(self, variables: dict[str, Any]) -> list[str]:
        """What is wrong with a role's variables for this module in particular."""
        return []

    def _refusal(self, variables: dict[str, Any]) -> dict[str, Any] | None:
        """For a task of one of our roles, what is wrong with the role's variables."""
        if variables.get("ansible_collection_name") != _COLLECTION or "ansible_role_name" not in variables:
            return None
        role = variables["ansible_role_name"].rpartition(".")[2]
        problems = variable_problems(variables, self._templar.template, role) or self.own_problems(variables)
        if not problems:
            return None
        message = masked(f"The variables are wrong, so nothing was changed:{listed(problems)}", self._find_secrets())
        return {"failed": True, "changed": False, "outcome": "refused", "msg": message}

    def _explained(self, result: dict[str, Any]) -> dict[str, Any]:
        """The real cause of a failure that is not the module's own word."""
        user = self._connection.become and self._connection.become.get_option("become_user")
        if user and not self._has_user(str(user)):
            message = f"This host has no user {user!r}. Set openclaw_user to the user that runs the gateway."
            return {"failed": True, "changed": False, "outcome": "refused", "msg": message}
        failure = {"failed": True, "changed": False, "outcome": "failed"}
        secrets = self._find_secrets()
        if "module_stderr" in result:
            output = f"{result['module_stderr']}\n{result.get('module_stdout', '')}"
            lines = [line.strip() for line in output.splitlines() if not line.startswith("Shared connection")]
            tail = " ".join(list(filter(None, lines))[-3:]).rstrip(".") or "it printed nothing"
            message = f"The host's Python ended with status {result.get('rc')}: {masked(tail, secrets)}."
            message += " Check that ansible_python_interpreter works there."
            # It may have been killed after its first write.
            failure["changed"] = not (self.read_only or self._task.check_mode or result.get("rc") in _NOT_EXECUTED)
        elif result.get("msg"):
            message = masked(str(result["msg"]), secrets)
        else:  # The module raised before `run_module` began, as an import does. Ansible then sets only `exception`.
            event = result["exception"].event
            formatted_traceback = mask_secrets(event.formatted_traceback or event.msg, secrets)
            failure["traceback"] = formatted_traceback
            cause = re.split(r"\n(?=\S)", formatted_traceback.strip())[-1].rstrip(".")
            message = f"Unexpected {masked(cause, ())}. Run with -vvv for the traceback."
        return {**failure, "msg": message}

    def _has_user(self, name: str) -> bool:
        """True unless the host says that it has not."""
        try:
            answer = self._low_level_execute_command(f"id -u -- {shlex.quote(name)}", sudoable=False)
        except AnsibleError:
            return True
        return name.startswith("#") or answer["rc"] != 1

    def _find_secrets(self) -> set[str]:
        return find_param_secrets(self._task.args)
