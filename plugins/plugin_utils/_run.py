"""What all tasks of one run of Ansible share."""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator
from typing import Any

from ansible import constants

from ..module_utils._host.runs import new_run_id


def run_id() -> str:
    """Each task has a process of its own, so the first leaves the id in the run's temporary folder."""
    link = os.path.join(constants.DEFAULT_LOCAL_TMP, "openclaw-run")
    with contextlib.suppress(FileExistsError):
        os.symlink(new_run_id(), link)  # Unlike a file, a link is never seen half-written.
    return os.readlink(link)


def is_lockstep(task: Any) -> bool:
    """Whether the play's strategy ends each task on all hosts before the next. Others ignore `run_once`."""
    return str(task.get_play().strategy).endswith(("linear", "debug"))


@contextlib.contextmanager
def lock_progress(name: str, progress: int) -> Iterator[bool]:
    """Serialize the workers that pass one `name`. Yield False to one whose `progress` is behind an earlier one's."""
    with open(os.path.join(constants.DEFAULT_LOCAL_TMP, f"openclaw-{name}"), "a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        is_furthest = all(int(line) <= progress for line in file)
        file.write(f"{progress}\n")
        yield is_furthest
