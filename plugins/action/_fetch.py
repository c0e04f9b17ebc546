# SPDX-License-Identifier: MIT
"""Brings a file to the controller in parts, so that neither side holds all of it in memory."""

from __future__ import annotations

import base64
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    _supports_check_mode = False

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        dest = self._task.args["dest"]
        staged = f"{dest}.part"
        try:
            with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
                file.writelines(self._parts(task_vars))
            os.replace(staged, dest)
        except OSError as error:
            raise AnsibleActionFail(f"Cannot write {dest}: {error.strerror}. Check openclaw_session_dir.") from None
        finally:
            Path(staged).unlink(missing_ok=True)
            self._remove_tmp_path(self._connection._shell.tmpdir)
        return {"changed": True, "dest": dest}

    def _parts(self, task_vars: dict[str, Any] | None) -> Iterator[bytes]:
        offset, versions = 0, set()
        while True:
            answer = self._execute_module(module_args={**self._task.args, "offset": offset}, task_vars=task_vars)
            if answer.get("failed"):
                raise AnsibleActionFail(answer["msg"])
            versions.add((answer["size"], answer["modified"]))
            if len(versions) > 1:
                raise AnsibleActionFail(f"Another run has replaced {self._task.args['src']}. Run again.")
            part = base64.b64decode(answer["content"])
            yield part
            offset += len(part)
            if offset >= answer["size"]:
                return
