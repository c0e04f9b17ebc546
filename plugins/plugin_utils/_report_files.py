"""Writes the report's files on the controller."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._metrics import metrics
from ._page import page


def write_report(folder: Path, report: Mapping[str, Any]) -> Path:
    """Returns the page. Session keys hold phone numbers, so the page and the JSON are the owner's alone."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stem = "report-partial" if _covers_more(folder / "report.json", report) else "report"
    _replace(folder / f"{stem}.json", json.dumps(report, indent=1) + "\n")
    _replace(folder / f"{stem}.html", page(report))
    if stem == "report":  # A collector reads every such file, and would see hosts twice.
        _replace(folder / "report.prom", metrics(report), keep_access=True)
    return folder / f"{stem}.html"


def _covers_more(path: Path, report: Mapping[str, Any]) -> bool:
    """Whether the file is a whole report, with hosts that this one leaves out."""
    if not (report["partial"] and path.exists()):
        return False
    try:
        earlier = json.loads(path.read_bytes())
        return not earlier.get("partial") and not {host["name"] for host in earlier["hosts"]}.isdisjoint(
            report["left_out"]
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return True


def _replace(path: Path, text: str, *, keep_access: bool = False) -> None:
    descriptor, staged = tempfile.mkstemp(prefix=".", dir=path.parent)
    try:
        if keep_access and path.exists():
            with contextlib.suppress(PermissionError):
                os.chown(staged, path.stat().st_uid if os.geteuid() == 0 else -1, path.stat().st_gid)
            shutil.copystat(path, staged)  # With its access list.
        with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
        os.replace(staged, path)
    except OSError:
        os.unlink(staged)
        raise
