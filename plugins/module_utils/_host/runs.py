"""The id of a run. The controller makes one too, so this file imports next to nothing."""

from __future__ import annotations

import os

from .clock import iso, now


def new_run_id() -> str:
    """Ids sort by their time."""
    return f"{iso(now())}-{os.urandom(3).hex()}"
