"""Podman shows its own reading of a container's flags, and not what it was given. This reads it back."""

from __future__ import annotations

import posixpath
from dataclasses import replace

from .._facts.containers import ContainerSetup
from .._openclaw.flags import Flags, Ulimit

_OWN_TMPFS = ("/run", "/tmp", "/var/tmp")  # It adds these to a read-only root.
_UNSAID = frozenset(("", "rw", "rprivate", "tmpcopyup", "suid", "dev"))
_UNLIMITED = 2**63 - 1


def as_given(setup: ContainerSetup, wanted: Flags) -> Flags:
    """The container's flags, spelt as the wanted ones wherever they mean the same."""
    actual, kept = setup.flags, setup.kept_capabilities
    still_has = kept if "ALL" in wanted.cap_drop else kept.intersection(wanted.cap_drop)
    spelt = {_tmpfs(entry): entry for entry in wanted.tmpfs}
    added = {_tmpfs(path) for path in _OWN_TMPFS if actual.read_only_root} - spelt.keys()
    options = [option for option in wanted.security_options if option != "no-new-privileges"]
    if "no-new-privileges" in actual.security_options:
        options.append("no-new-privileges")
    return replace(
        actual,
        cap_drop=actual.cap_drop if still_has else wanted.cap_drop,
        tmpfs=sorted(spelt.get(_tmpfs(entry), entry) for entry in actual.tmpfs if _tmpfs(entry) not in added),
        ulimits={limit["Name"]: limit for limit in map(_ulimit, actual.ulimits.values())},
        security_options=sorted(options),
        gpus=wanted.gpus,
    )


def _tmpfs(entry: str) -> tuple[str, frozenset[str]]:
    path, _colon, text = entry.partition(":")
    options = set(text.split(","))
    defaults = {f"no{name}" for name in ("suid", "dev") if name not in options}
    return posixpath.normpath(path), frozenset((options | defaults) - _UNSAID)


def _ulimit(limit: Ulimit) -> Ulimit:
    soft, hard = (-1 if value >= _UNLIMITED else value for value in (limit["Soft"], limit["Hard"]))
    return {"Name": limit["Name"].removeprefix("RLIMIT_").lower(), "Soft": soft, "Hard": hard}
