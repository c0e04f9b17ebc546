"""OpenClaw restores its backup over a valid config that looks damaged, which would undo our edit."""

from __future__ import annotations

from .includes import ConfigDocument, Source
from .values import get

_SMALL = 512


def revert_reason(before: ConfigDocument, after: ConfigDocument, backup: Source) -> str | None:
    """Why OpenClaw would put `backup` in the place of `after`, if it would."""
    if len(after.sources) > 1 or not get(backup.value, "gateway", "mode"):
        return None
    size, old_size, backup_size = (
        len(source.text.encode(errors="surrogateescape"))
        for source in (after.sources[after.file], before.sources[before.file], backup)
    )
    if max(old_size, backup_size) >= _SMALL and size < max(old_size, backup_size) // 2:
        return "is less than half as large as before"
    if get(backup.value, "meta") and not get(after.value, "meta"):
        return "lacks the backup's meta block"
    return None if get(after.value, "gateway", "mode") else "lacks the backup's gateway.mode"
