"""The scratch folder in which a proof works."""

from __future__ import annotations

import contextlib
import glob
import os
import stat
from pathlib import Path

from .._facts.proof import ProofPlan
from .._openclaw.names import sha256
from .._openclaw.paths import Paths, inside
from .._openclaw.releases import Release
from .._openclaw.security import blocked_paths
from . import files


def scratch_folder(paths: Paths, release: Release) -> str:
    """Its path is fixed, so that a run finds what a killed one left.

    It lies in the state directory, which the engine sees at the same path as we do, if OpenClaw binds from there.
    """
    if paths.view.root:  # A container's state is all that we know it to share with the host.
        return f"{paths.state}/.ansible-proof"
    state = os.path.realpath(paths.state)
    blocked = any(inside(state, path) for path in blocked_paths(release, (paths.home, paths.env["HOME"])))
    if blocked or not os.access(state, os.W_OK):
        return f"/var/tmp/openclaw-proof-{os.geteuid()}-{sha256(paths.config)[:12]}"
    return f"{state}/.ansible-proof"


def is_left_over(scratch: str) -> bool:
    return os.path.isdir(scratch) and not os.path.islink(scratch) and os.stat(scratch).st_uid == os.geteuid()


def furnish(plan: ProofPlan) -> None:
    """Make the folder, with an empty stand-in for each real folder or file, and with the same mode."""
    with files.wrap_os_errors(f"prepare the proof in {plan.scratch}"):
        os.mkdir(plan.scratch, 0o700)
        for marker in plan.markers:
            os.makedirs(os.path.dirname(marker), exist_ok=True)
            Path(marker).touch()
        for stand_in, real in plan.stand_ins.items():
            if os.path.isfile(real):
                os.makedirs(os.path.dirname(stand_in), exist_ok=True)
                Path(stand_in).touch()
            elif os.path.isdir(real):
                os.makedirs(stand_in, exist_ok=True)
            else:
                continue
            os.chmod(stand_in, stat.S_IMODE(os.stat(real).st_mode) | stat.S_IRWXU)


def has_foreign_permissions(folder: str) -> bool:
    """Whether a stand-in cannot give others the access that this folder does."""
    with contextlib.suppress(OSError):
        status = os.stat(folder)
        return (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid()) or files.has_access_list(folder)
    return False


def discard_state_locks(scratch: str) -> None:
    """OpenClaw keeps the locks of a state database in /tmp, wherever the database lies."""
    digest = sha256(f"{scratch}/state/state/openclaw.sqlite")[:8]
    for lock in glob.glob(f"/tmp/openclaw-state-locks-{os.geteuid()}/*.{digest}.lock.sqlite*"):
        files.discard(lock)
