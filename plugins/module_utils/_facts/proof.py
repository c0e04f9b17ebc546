"""The proof: what is to be tried, what was seen, and what is kept of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.routing import SandboxLayout
from .._openclaw.words import Access, Word


class Prover(Word):
    OPENCLAW = "openclaw"
    MODEL = "model"  # Our model of a release that lacks the calls, with a container run through the engine's CLI.


@dataclass(frozen=True)
class ProofCase:
    """One distinct set of agent settings. The first of its `agents` stands for all of them."""

    agents: tuple[str, ...]
    sessions: tuple[str, str]  # The main session, and a channel's.
    layout: SandboxLayout  # In the scratch folder.
    creates: bool
    probe: str  # A shell script.
    through_exec: bool  # False where the config itself sends `exec` elsewhere, or restricts it.
    earlier_access: Access


@dataclass(frozen=True)
class ProofPlan:
    """Every path and name in it leads into `scratch`, so that nothing live is touched."""

    scratch: str
    written: dict[str, Any] = field(repr=False)  # The config for OpenClaw to load, with its ${VAR} as they stand.
    config: GatewayConfig = field(repr=False)
    previous: GatewayConfig | None = field(repr=False)
    cases: tuple[ProofCase, ...]
    stand_ins: Mapping[str, str]  # The empty folders or files to make, each with the real one that it stands for.
    markers: tuple[str, ...]  # The files for the probes to look for.


@dataclass(frozen=True)
class Observation:
    """What one case showed. The pairs are for the main session and the channel's."""

    sandboxed: tuple[bool, bool]
    tools: tuple[list[str], list[str]]
    earlier_tools: tuple[list[str], list[str]]
    backend_known: bool = True
    container: str | None = None
    output: str = ""
    error: str | None = None


@dataclass(frozen=True)
class Observations:
    by: Prover
    cases: Sequence[Observation]
    loaded: bool  # OpenClaw has loaded the config, which checks it as far as that goes without installed plugins.


@dataclass(frozen=True)
class ProofBasis:
    """What a proof was made for."""

    settings: str  # A hash.
    release: str
    images: dict[str, str | None]
    engines: dict[str, str]


@dataclass(frozen=True)
class Probe:
    """What was seen for some agents. The last four are None where no sandbox was made."""

    agents: list[str]
    main_sandboxed: bool
    channel_sandboxed: bool
    in_container: bool | None = None
    workspace_hidden: bool | None = None
    can_write: bool | None = None
    has_python: bool | None = None


@dataclass(frozen=True)
class Proof:
    basis: ProofBasis
    time: int
    by: Prover
    probes: list[Probe]
    unverified: list[str]
