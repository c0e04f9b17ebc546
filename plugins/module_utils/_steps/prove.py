"""Has OpenClaw itself try a config before it goes live."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from .._errors import SandboxError, listed
from .._facts.proof import Observation, Observations, Proof, ProofCase, ProofPlan, Prover
from .._facts.snapshot import Snapshot
from .._host import trees
from .._host.clock import now
from .._host.disk import make_folders, read_disk
from .._host.engine import containers
from .._host.gateway.engine_calls import GatewaysEngine
from .._host.gateway.proving import ask_openclaw, run_through_cli
from .._host.originals import Originals
from .._host.scratch import furnish, has_foreign_permissions, scratch_folder
from .._openclaw.gateway_config import ENGINES, GatewayConfig
from .._openclaw.routing import SandboxLayout, main_layout
from .._openclaw.spec import spec_of
from .._openclaw.words import Access, Mode, Scope
from .._policy.losses import modelled_tools
from .._policy.proof_plan import plan_proof, proof_basis, proof_prefix
from .._policy.proof_verdict import Doubts, judge_proof, setup_failures
from .debris import clear_scratch
from .read import SandboxReader
from .write import ConfigChange


class ProofFailedError(SandboxError):
    def __init__(self, failures: Sequence[str]) -> None:
        super().__init__(f"The sandbox would not work with these settings, so nothing was changed:{listed(failures)}")
        self.failures = failures


@dataclass(frozen=True)
class Proved:
    proof: Proof
    lost_tools: Mapping[str, list[str]]


def prove(reader: SandboxReader, snapshot: Snapshot, change: ConfigChange, previous: GatewayConfig | None) -> Proved:
    """The snapshot shows the host under the config after the change. A preview runs no setupCommand."""
    installation = reader.installation
    scratch = scratch_folder(installation.paths, snapshot.installed_release)
    plan = plan_proof(snapshot, change.after.value, previous, scratch, with_setup=not installation.check_mode)
    seen = _observe(reader, snapshot, change, plan)
    if snapshot.plugins.any or not seen.loaded:
        change.validate(installation)
    setup_errors = setup_failures(plan, seen)
    if setup_errors:
        plan = plan_proof(snapshot, change.after.value, previous, scratch, with_setup=False)
        seen = _observe(reader, snapshot, change, plan)
    verdict = judge_proof(snapshot, previous, plan, seen, setup_errors, _doubts(reader, plan, setup_errors))
    if verdict.failures:
        raise ProofFailedError(verdict.failures)
    for warning in (*verdict.warnings, *verdict.unverified):
        installation.warn(warning)
    return Proved(Proof(proof_basis(snapshot), now(), seen.by, verdict.probes, verdict.unverified), verdict.lost_tools)


def _observe(reader: SandboxReader, snapshot: Snapshot, change: ConfigChange, plan: ProofPlan) -> Observations:
    installation = reader.installation
    gateway, process = installation.gateway, snapshot.gateway.process
    env = {} if process else installation.engine_variables  # A gateway that runs has its own say.
    clear_scratch(reader, snapshot)
    try:
        furnish(plan)
        if plan.config.release.has_sdk and gateway.own_package():
            seen = ask_openclaw(gateway, process, plan, env)
        else:
            seen = Observations(Prover.MODEL, [_by_model(reader, plan, case, env) for case in plan.cases], loaded=False)
        _check_same_engine(reader, snapshot, plan, seen)
    except SandboxError:
        change.validate(installation)  # If the config is invalid, that is the cause to name.
        raise
    finally:
        clear_scratch(reader, snapshot)
    return seen


def _by_model(reader: SandboxReader, plan: ProofPlan, case: ProofCase, env: Mapping[str, str]) -> Observation:
    def tools(config: GatewayConfig) -> tuple[list[str], list[str]]:
        own = config.agent(agent.id)
        main, channel = own.mode is Mode.ALL, own.mode is not Mode.OFF
        return modelled_tools(config, own, sandboxed=main), modelled_tools(config, own, sandboxed=channel)

    agent, installation = case.layout.agent, reader.installation
    seen = Observation(
        sandboxed=(agent.mode is Mode.ALL, agent.mode is not Mode.OFF),
        tools=tools(plan.config),
        earlier_tools=tools(plan.previous or plan.config),
        backend_known=agent.backend in (*ENGINES, "ssh"),
    )
    if not case.creates:
        return seen
    layout = replace(case.layout, name=f"{proof_prefix(plan.scratch)}{plan.cases.index(case)}")
    make_folders(plan.config, layout)
    spec = spec_of(plan.config, layout, read_disk(plan.config, [layout]))
    engine = GatewaysEngine(installation.gateway, installation.gateway_state.process, agent.backend, env)
    container, output, error = run_through_cli(engine, spec, case.probe, plan.scratch)
    return replace(seen, container=container, output=output, error=error)


def _check_same_engine(reader: SandboxReader, snapshot: Snapshot, plan: ProofPlan, seen: Observations) -> None:
    """All that we say of containers would be wrong if the gateway made them on another engine than the one we read."""
    made = {each.container: case.layout.agent.backend for case, each in zip(plan.cases, seen.cases) if each.container}
    for backend in set(made.values()):
        listed_here = {container.name for container in containers.list_all(reader.engines[backend])}
        elsewhere = [name for name, used in made.items() if used == backend and name not in listed_here]
        for name in elsewhere:
            reader.installation.gateway.execute(snapshot.gateway.process, [backend, "rm", "--force", name], {}, 60)
        if elsewhere:
            raise SandboxError(
                f"The gateway does not use the engine at {reader.engines.address(backend)}, so nothing was changed. "
                "Give openclaw_environment the same DOCKER_HOST or CONTAINER_HOST as the gateway's service."
            )


def _doubts(reader: SandboxReader, plan: ProofPlan, setup_errors: Collection[str]) -> Doubts:
    config = reader.config
    failed_setup = [name for case in plan.cases if case.agents[0] in setup_errors for name in case.agents]
    layouts = {name: main_layout(config, config.agents[name]) for case in plan.cases for name in case.agents}
    return Doubts(
        swapped=[name for name in failed_setup if _has_files_live(reader, layouts[name])],
        foreign=[name for name, layout in layouts.items() if has_foreign_permissions(layout.mounted)],
    )


def _has_files_live(reader: SandboxReader, layout: SandboxLayout) -> bool:
    """Whether a new live sandbox would have files that the proof's did not."""
    agent, config = layout.agent, reader.config
    if agent.access is not Access.NONE or agent.docker.get("binds"):
        return True
    if "skills/" in str(agent.docker.get("setupCommand")) and os.path.isdir(f"{agent.workspace}/skills"):
        return True
    if agent.scope is Scope.SESSION or not os.path.isdir(layout.directory):
        return False
    originals = Originals(config, reader.installation.gateway.package_folder())
    return trees.measure(layout.directory, originals).holds_work
