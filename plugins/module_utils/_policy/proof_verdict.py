"""Judges what a proof has seen."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from .._facts.proof import Observation, Observations, Probe, ProofCase, ProofPlan
from .._facts.snapshot import Snapshot
from .._json5.editor import KeyPath
from .._openclaw.gateway_config import ENGINES, GatewayConfig
from .._openclaw.schema import suggestion
from .._openclaw.secrets import masked, redacted
from .._openclaw.security import Bind
from .._openclaw.values import dotted, get, items, leaves
from .._openclaw.words import Access, Mode
from .proof_plan import Sign, hides_binds

_MAX_SUSPECTS = 12
_TOO_COMMON = 3  # A value this short occurs in any message.


@dataclass(frozen=True)
class Doubts:
    """Where the scratch folder differs from the host in a way that could fail a sound sandbox, by agent."""

    swapped: Collection[str] = ()  # Its setupCommand would find files live that it did not find here.
    foreign: Collection[str] = ()  # Its folder has an owner or an access list that we could not copy.


@dataclass
class ProofVerdict:
    probes: list[Probe] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    unverified: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lost_tools: dict[str, list[str]] = field(default_factory=dict)


def setup_failures(plan: ProofPlan, seen: Observations) -> dict[str, str]:
    """The error of each case that could not be made with a setupCommand, by its first agent."""
    return {
        case.agents[0]: observation.error
        for case, observation in zip(plan.cases, seen.cases)
        if observation.error and not observation.container and case.layout.agent.docker.get("setupCommand")
    }


def judge_proof(
    snapshot: Snapshot,
    previous: GatewayConfig | None,
    plan: ProofPlan,
    seen: Observations,
    setup_errors: Mapping[str, str],
    doubts: Doubts,
) -> ProofVerdict:
    """`setup_errors` are from an earlier attempt. If this one goes well without setupCommand, that was why."""
    verdict = ProofVerdict()
    named_before = {agent.docker["image"] for agent in (previous or snapshot.config).agents.values()}
    for case, observation in zip(plan.cases, seen.cases):
        judge = _CaseJudge(snapshot, plan, case, verdict)
        judge.routing(observation)
        judge.backend(observation)
        if case.creates and observation.error:
            judge.fail(observation.error)
        elif case.creates:
            judge.setup(setup_errors.get(case.agents[0]), doubts)
            judge.probe(observation, doubts, named_before)
            judge.binds()
        verdict.probes.append(_probe_of(case, observation))
        lost = {tool for old, new in zip(observation.earlier_tools, observation.tools) for tool in {*old} - {*new}}
        if lost:
            verdict.lost_tools.update(dict.fromkeys(case.agents, sorted(lost)))
    return verdict


def _probe_of(case: ProofCase, seen: Observation) -> Probe:
    probe = Probe(list(case.agents), *seen.sandboxed)
    if Sign.RAN not in seen.output.split():
        return probe
    signs = seen.output.split()
    return replace(
        probe,
        in_container=Sign.ON_HOST not in signs,
        workspace_hidden=Sign.SEES_WORKSPACE not in signs,
        can_write=Sign.WROTE in signs,
        has_python=Sign.HAS_PYTHON in signs,
    )


class _CaseJudge:
    def __init__(self, snapshot: Snapshot, plan: ProofPlan, case: ProofCase, verdict: ProofVerdict) -> None:
        self._snapshot, self._plan, self._case, self._verdict = snapshot, plan, case, verdict
        self._agent = snapshot.config.agents[case.agents[0]]
        others = len(case.agents) - 1
        self._subject = f"Agent {self._agent.id}" + (f" (and {others} with the same settings)" if others else "")

    def routing(self, seen: Observation) -> None:
        wanted = (self._agent.mode is Mode.ALL, self._agent.mode is not Mode.OFF)
        for session, should_be, is_sandboxed in zip(self._case.sessions, wanted, seen.sandboxed):
            if is_sandboxed != should_be:
                where = "in a sandbox" if is_sandboxed else "on the host"
                self.fail(f"OpenClaw would run the session {session} {where}.", ("mode",))

    def backend(self, seen: Observation) -> None:
        """A plugin's backend is not loaded in a proof, so it is known by the plugin's name or by its sandboxes."""
        backend, plugins = self._agent.backend, get(self._snapshot.config.value, "plugins")
        if self._agent.mode is Mode.OFF or seen.backend_known:
            return
        enabled = [name for name, entry in items(get(plugins, "entries")) if get(entry, "enabled") is not False]
        has_plugin = any(backend in str(name).lower() for name in enabled)
        if not (has_plugin or any(sandbox.backend == backend for sandbox in self._snapshot.sandboxes)):
            words = seen.error or f"OpenClaw has no sandbox backend {backend!r}."
            self.fail(f"{words} {suggestion(backend, (*ENGINES, 'ssh'))}", ("backend",))

    def setup(self, error: str | None, doubts: Doubts) -> None:
        if error and any(agent not in doubts.swapped for agent in self._case.agents):
            self.fail(f"Its setupCommand failed. {error}", ("docker", "setupCommand"), *self._hardening())
        elif error:
            self._verdict.unverified.append(
                f"{self._subject}: its setupCommand failed with empty folders in place of its files, and may work "
                f"with them. {self._quoted(error)}"
            )

    def binds(self) -> None:
        if self._agent.bind_sources and hides_binds(self._snapshot.config, self._plan.scratch):
            self._verdict.unverified.append(
                f"{self._subject}: its binds were left out, since OpenClaw binds nothing from {self._plan.scratch}."
            )

    def _hardening(self) -> Iterator[KeyPath]:
        """The settings that commonly stand in a setupCommand's way."""
        if self._agent.docker["readOnlyRoot"]:
            yield "docker", "readOnlyRoot"
        if self._agent.docker["network"] == "none":
            yield "docker", "network"

    def probe(self, seen: Observation, doubts: Doubts, named_before: Collection[str]) -> None:
        probe, agent = _probe_of(self._case, seen), self._agent
        if probe.in_container is None:
            self.fail(f"A command does not run in its sandbox: {seen.output}")
            return
        if not probe.in_container:
            self.fail("OpenClaw's exec tool ran a command on the host.")
        if agent.access is Access.NONE and not probe.workspace_hidden:
            self.fail("Its sandbox can see the workspace.", ("workspaceAccess",))
        if self._should_write() and not probe.can_write:
            problem = f"Its sandbox cannot write to {agent.docker['workdir']}."
            if agent.id in doubts.foreign:
                self._verdict.unverified.append(f"{self._subject}: {problem} Live, that folder has other permissions.")
            else:
                owner = f"That folder belongs to {self._snapshot.disk.user}, which under rootless Docker is user '0:0'."
                self.fail(f"{problem} {owner}", ("docker", "user"))
        if not probe.has_python:
            problem = f"{agent.docker['image']} has no python3, which OpenClaw's file tools need. Add it to the image."
            if agent.docker["image"] in named_before:  # The host had chosen it, and its commands do run.
                self._verdict.warnings.append(problem)
            else:
                self.fail(problem, ("docker", "image"))

    def _should_write(self) -> bool:
        docker = self._agent.docker
        covered = any(Bind.parse(text).target == docker["workdir"].rstrip("/") for text in docker.get("binds", ()))
        return self._agent.access not in self._plan.config.release.read_only_under and not covered

    def fail(self, words: str, *keys: KeyPath) -> None:
        """Without `keys`, the settings at fault are those that the words mention, or else all that were set."""
        shown = redacted(self._agent.settings)
        suspects = [
            f"{dotted(self._origin(key))}: {json.dumps(get(shown, *key))}" for key in keys or self._suspects(words)
        ]
        words = self._quoted(words)
        if not words.endswith("."):
            words += "."
        settings = f" Check {', '.join(suspects[:_MAX_SUSPECTS])}." if suspects else ""
        self._verdict.failures.append(f"{self._subject}: {words}{settings}")

    def _suspects(self, words: str) -> list[KeyPath]:
        config, words = self._snapshot.config, self._unmirrored(words).lower()
        keys: list[KeyPath] = [("backend",), ("workspaceRoot",)]
        keys += [(section, key) for section in self._agent.images for key in self._agent.settings[section]]
        chosen = [key for key in keys if get(config.value, *self._origin(key)) is not None]
        return [key for key in chosen if self._is_mentioned(key, words)] or chosen

    def _is_mentioned(self, key: KeyPath, words: str) -> bool:
        values = [str(value) for _path, value in leaves(get(self._agent.settings, *key)) if value is not True]
        parts = [part.lower() for value in values for part in (value, *value.split(":")) if len(part) > _TOO_COMMON]
        return str(key[-1]).lower() in words.replace("-", "") or any(part in words for part in parts)

    def _origin(self, key: KeyPath) -> KeyPath:
        return self._snapshot.config.origin(self._agent, "sandbox", *map(str, key))

    def _unmirrored(self, words: str) -> str:
        return words.replace(f"{self._plan.scratch}/fs", "").replace(f"{self._plan.config.paths.home}/fs", "")

    def _quoted(self, words: str) -> str:
        return masked(self._unmirrored(words), self._snapshot.config.secrets)
