"""The rollout record: a private file beside the config, with what earlier rollouts have left and seen.

Format 2 has the fields of `RolloutRecord`. Format 1 had only `load` and `proof`.
"""

from __future__ import annotations

import contextlib
from dataclasses import asdict, replace
from typing import Any

from ..._errors import SandboxError
from ..._facts.gateway import Evidence
from ..._facts.proof import Probe, Proof, ProofBasis, Prover
from ..._facts.record import (
    PROFILE_NAMES,
    Allowances,
    Change,
    ChangeState,
    ConfirmedLoad,
    LastRollout,
    RolloutRecord,
    Terms,
)
from ..._openclaw.paths import Paths
from ..._openclaw.settings import Difference
from .. import files

FORMAT = 2
_MAX_SIZE = 64 * files.MIB


def _path(paths: Paths) -> str:
    return f"{paths.config}.ansible-record"


def read_record(paths: Paths) -> RolloutRecord:
    stored = files.read_object(_path(paths), _MAX_SIZE)
    if stored is None:
        return RolloutRecord()
    with contextlib.suppress(AttributeError, KeyError, OverflowError, TypeError, ValueError):
        if stored["format"] in (1, FORMAT):
            load, proof, rollout = stored["load"], stored["proof"], stored.get("rollout")
            return RolloutRecord(
                load and _load(load),
                proof and _proof(proof),
                rollout and _rollout(rollout),
                {directory: _parse_strings(done) for directory, done in stored.get("carried", {}).items()},
            )
    raise SandboxError(f"{_path(paths)} is not in format 1 or {FORMAT}. Upgrade this collection, or remove the file.")


def update_record(paths: Paths, **fields: Any) -> None:
    files.write_json(_path(paths), {"format": FORMAT, **asdict(replace(read_record(paths), **fields))})


def _parse_string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _parse_strings(values: Any) -> tuple[str, ...]:
    if not isinstance(values, list):
        raise TypeError(values)
    return tuple(map(_parse_string, values))


def _parse_basis(stored: dict[str, Any]) -> ProofBasis:
    settings, release = _parse_string(stored["settings"]), _parse_string(stored["release"])
    return ProofBasis(settings, release, dict(stored["images"]), dict(stored["engines"]))


def _load(stored: dict[str, Any]) -> ConfirmedLoad:
    return ConfirmedLoad(
        gateway_start=int(stored["gateway_start"]),
        config_hash=stored["config_hash"],
        settings_hash=stored["settings_hash"],
        release=_parse_string(stored["release"]),
        by=Evidence(stored["by"]),
        time=int(stored["time"]),
    )


def _proof(stored: dict[str, Any]) -> Proof:
    return Proof(
        basis=_parse_basis(stored["basis"]),
        time=int(stored["time"]),
        by=Prover(stored["by"]),
        probes=[Probe(**probe) for probe in stored["probes"]],
        unverified=list(_parse_strings(stored["unverified"])),
    )


def _rollout(stored: dict[str, Any]) -> LastRollout:
    change = stored["change"] and _change(stored["change"])
    return LastRollout(int(stored["time"]), _terms(stored["terms"]), dict(stored["settings"]), change)


def _terms(stored: dict[str, Any]) -> Terms:
    allowances = Allowances()
    if accepted := stored.get("allowances"):  # Optional in format 2.
        sharing = tuple(map(_parse_strings, accepted["sharing"]))
        allowances = Allowances(_parse_strings(accepted["public_memory"]), sharing, _parse_strings(accepted["share"]))
    if stored["profile"] not in (None, *PROFILE_NAMES):
        raise ValueError(stored["profile"])
    return Terms(stored["profile"], _parse_strings(stored["exempt"]), stored["chosen_backend"], allowances)


def _change(stored: dict[str, Any]) -> Change:
    keys = (Difference(tuple(key["key"]), key["old"], key["new"], key["old_depth"]) for key in stored["keys"])
    return Change(
        _parse_string(stored["run"]),
        int(stored["time"]),
        tuple(keys),
        _terms(stored["earlier_terms"]),
        ChangeState(stored["state"]),
    )
