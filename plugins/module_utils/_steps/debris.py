"""Removes what proofs and trials have made."""

from __future__ import annotations

from .._errors import SandboxError
from .._facts.containers import Kind
from .._facts.snapshot import Snapshot
from .._host import trees
from .._host.engine import containers, trials
from .._host.scratch import discard_state_locks, is_left_over, scratch_folder
from .._openclaw.paths import inside
from .._policy.proof_plan import proof_prefix
from .read import SandboxReader


def clear_scratch(reader: SandboxReader, snapshot: Snapshot) -> None:
    """Remove all that a proof has made, be it this run's or that of a killed one."""
    scratch = scratch_folder(reader.installation.paths, snapshot.installed_release)
    prefix, left_over = proof_prefix(scratch), is_left_over(scratch)
    if not (left_over or any(name.startswith(prefix[:7]) for name in snapshot.foreign_names)):
        return
    used = None
    for engine in reader.engines.connected:
        for container in containers.list_all(engine):
            if any(inside(bind.source, scratch) for bind in container.binds):
                containers.remove(engine, container.id, container.name)
                used = (engine, container.image) if container.kind is Kind.CONTAINER else used
        if not engine.is_podman:
            trials.remove_network(engine, f"{prefix}network")
    discard_state_locks(scratch)
    if not left_over:
        return
    try:
        trees.delete(scratch)
    except SandboxError:  # The engine makes mount points as root, and a sandbox may have another user.
        present = [(reader.engines[backend], name) for (backend, name), image in snapshot.images.items() if image]
        if not (used or present):
            raise
        trials.empty_as_root(*(used or present[0]), scratch)
        trees.delete(scratch)


def clear_debris(reader: SandboxReader, snapshot: Snapshot) -> None:
    """Remove what killed runs have left."""
    clear_scratch(reader, snapshot)
    for engine in reader.engines.connected:
        trials.sweep(engine)
