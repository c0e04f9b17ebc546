"""Runs a proof's cases as the gateway would: through OpenClaw's own code, or else through the engine's CLI."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from ..._errors import SandboxError
from ..._facts.gateway import GatewayProcess
from ..._facts.proof import Observation, Observations, ProofCase, ProofPlan, Prover
from ..._openclaw.spec import ContainerSpec
from ..._openclaw.words import Mode
from .. import files
from ..engine.containers import SETUP_SECONDS
from .base import Gateway
from .engine_calls import GatewaysEngine
from .proof_script import SCRIPT

_START_SECONDS = 120
_CASE_SECONDS = 60
# Each of these would lead OpenClaw out of the scratch folder, or have it speak for the live service.
_LIVE_VARIABLES = (
    *("OPENCLAW_AGENT_DIR", "PI_CODING_AGENT_DIR", "OPENCLAW_OAUTH_DIR", "OPENCLAW_WORKSPACE_DIR"),
    *("OPENCLAW_PROFILE", "NOTIFY_SOCKET"),
)


def ask_openclaw(
    gateway: Gateway, process: GatewayProcess | None, plan: ProofPlan, env: Mapping[str, str]
) -> Observations:
    """Raises if the script does not run to its end."""
    scratch, paths = plan.scratch, plan.config.paths
    request = {
        "package": gateway.own_package(),
        "config": plan.config.value,
        "previous": plan.previous and plan.previous.value,
        "cases": [_job(case) for case in plan.cases],
    }
    files.create(f"{scratch}/openclaw.json", json.dumps(plan.written).encode())
    files.create(f"{scratch}/request.json", json.dumps(request).encode())
    files.create(f"{scratch}/prove.mjs", SCRIPT.encode())
    redirected = {
        "OPENCLAW_HOME": paths.home,
        "OPENCLAW_STATE_DIR": paths.own_state,
        "OPENCLAW_CONFIG_PATH": f"{paths.home}/openclaw.json",
        "OPENCLAW_CONFIG_READONLY": "1",
    }
    command = ["node", *(f"{paths.home}/{name}" for name in ("prove.mjs", "request.json", "answer.json"))]
    seconds = _START_SECONDS + sum(map(_seconds_for, plan.cases))
    done = gateway.execute(process, command, {**env, **dict.fromkeys(_LIVE_VARIABLES), **redirected}, seconds)
    answer = files.read_object(f"{scratch}/answer.json", 64 * files.MIB)
    if answer is None:
        raise SandboxError(
            f"OpenClaw {plan.config.release.version} could not run the proof, so nothing was changed: "
            f"{done.quoted(plan.config.secrets)}\nCheck that `openclaw --version` works for the gateway's user, and "
            "that this collection knows the release."
        )
    return Observations(Prover.OPENCLAW, [Observation(**case) for case in answer["cases"]], answer["loaded"])


def _seconds_for(case: ProofCase) -> int:
    return _CASE_SECONDS + (SETUP_SECONDS if case.layout.agent.docker.get("setupCommand") else 0)


def _job(case: ProofCase) -> dict[str, Any]:
    agent = case.layout.agent
    return {
        "agentId": agent.id,
        "sessions": case.sessions,
        "workspaceDir": agent.own_workspace,
        "backend": agent.backend if agent.mode is not Mode.OFF else "docker",
        "access": agent.access,
        "earlierAccess": case.earlier_access,
        "creates": case.creates,
        "throughExec": case.through_exec,
        "probe": case.probe,
    }


def run_through_cli(
    engine: GatewaysEngine, spec: ContainerSpec, probe: str, scratch: str
) -> tuple[str | None, str, str | None]:
    """Make the container that our model gives, and probe it. Returns its name once made, the output and an error."""
    name, made = spec.layout.name, None
    try:
        engine.run("start", engine.create(spec, name, {}, scratch))
        if spec.setup.strip():
            engine.run("exec", name, "sh", "-lc", spec.setup, seconds=SETUP_SECONDS)
        made = name
        return made, engine.run("exec", name, "sh", "-lc", probe), None
    except SandboxError as error:
        return made, "", str(error)
