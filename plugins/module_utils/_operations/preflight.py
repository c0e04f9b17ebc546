"""sandbox_preflight: refuses what the rollout would refuse, and says what the host still lacks."""

from __future__ import annotations

import os
from dataclasses import asdict
from typing import Any

from .._host.identity import free_subordinate_ids, user_name
from .._openclaw.gateway_config import ENGINES
from .._policy.rollout_plan import lasting_findings
from .._steps.installation import Installation
from .._steps.needs import read_needs
from .._steps.propose import ProfileOptions, propose
from .._steps.read import SandboxReader


def preflight(installation: Installation, options: ProfileOptions) -> dict[str, Any]:
    change = None
    if options.profile or options.undo:
        proposal = propose(installation, options)
        change = proposal.change
        reader = SandboxReader(installation, change.after)
        snapshot = reader.snapshot()
        lasting_findings(snapshot, proposal.intent)
        agents = snapshot.config.container_agents
    else:
        reader = SandboxReader(installation)
        agents = [agent for agent in reader.config.agents.values() if agent.backend in ENGINES]
        snapshot = reader.snapshot(backends={agent.backend for agent in agents})
    needs = read_needs(reader, snapshot, agents, options)
    if change and change.texts and needs.problems:  # Before the engine is there, this is all that OpenClaw can try.
        change.validate(installation)
    return {
        "changed": False,
        "ready": needs.ready,
        "missing": needs.missing,
        "engines": {
            backend: {"address": engine.address, "socket": engine.socket, "problem": engine.problem}
            for backend, engine in needs.engines.items()
        },
        "problems": needs.problems,
        "obstacles": needs.obstacles,
        "images": [{**asdict(request), "backend": backend} for backend, request in needs.images],
        "user": user_name(),
        "subordinate_ids": free_subordinate_ids() if "podman" in needs.engines else None,
        "runtime_dir": os.environ["XDG_RUNTIME_DIR"],
    }
