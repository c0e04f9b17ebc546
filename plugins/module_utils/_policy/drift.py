"""How a live container differs from what the config asks for, setting by setting."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import replace

from .._facts.containers import Container, ContainerSetup, Image, Kind
from .._facts.snapshot import Drift, Leftover, Sandbox, Snapshot
from .._openclaw.flags import Flags
from .._openclaw.gateway_config import GatewayConfig
from .._openclaw.labels import BROWSER_EPOCH_LABEL, HASH_LABEL
from .._openclaw.mounts import AGENT_MOUNT
from .._openclaw.paths import inside, overlap
from .._openclaw.releases import Release
from .._openclaw.routing import SandboxLayout, layout_of
from .._openclaw.security import Bind
from .._openclaw.spec import ContainerSpec, as_browser, spec_of
from .._openclaw.variables import Unresolved
from .._openclaw.words import Access, Scope
from .limits import LIMIT_KEYS
from .ownership import sharers
from .podman_flags import as_given

# The engines and their CLIs add these by themselves.
_ADDED_ENV = frozenset(("openclaw_cli", "container", "home", "hostname", "path", "term"))


_LOOPBACK = ("127.0.0.1", "::1")


def layouts_for(config: GatewayConfig, sandbox: Sandbox) -> list[SandboxLayout]:
    """The places to compare a sandbox with. Any agent that shares a container may have made it."""
    agents = sharers(config) if sandbox.layout and sandbox.parsed_key.scope is Scope.SHARED else [sandbox.agent]
    return [layout_of(config, agent, sandbox.parsed_key.bare) for agent in agents]


def drift_of(snapshot: Snapshot, sandbox: Sandbox) -> tuple[Drift, ...]:
    container = sandbox.container
    if not (container and container.setup) or (sandbox.outdated and not sandbox.agent.uses_containers):
        return ()
    if sandbox.outdated is Leftover.BROWSER_DISABLED:
        return (Drift("browser.enabled", False, True),)
    layouts = layouts_for(snapshot.config, sandbox)
    if sandbox.kind is Kind.BROWSER:
        layouts = [replace(layout, agent=as_browser(layout.agent)) for layout in layouts]
    specs = (spec_of(snapshot.config, layout, snapshot.disk) for layout in layouts)
    return min((_compare(snapshot, sandbox, container, container.setup, spec) for spec in specs), key=len)


def _compare(
    snapshot: Snapshot, sandbox: Sandbox, container: Container, setup: ContainerSetup, spec: ContainerSpec
) -> tuple[Drift, ...]:
    image = snapshot.images.get((sandbox.backend, spec.image))
    exact = sandbox.layout is not None
    hash_known = exact and snapshot.config.release.hash_verified and spec.resolved
    same_hash = hash_known and container.labels.get(HASH_LABEL) in spec.hashes
    flags = as_given(setup, spec.flags) if container.on_podman else setup.flags
    engine = snapshot.engines.get(sandbox.backend)
    may_be_dropped = (*LIMIT_KEYS, "cpus") if same_hash else tuple(engine.unenforced_limits if engine else ())
    pairs = [
        *_identity(setup, spec, image, exact),
        *_mounts(snapshot, container, spec, exact),
        *_hardening(spec.flags, flags),
        *_limits(spec.flags, flags, may_be_dropped, on_podman=container.on_podman),
        *_find_replaced_sources(snapshot, container),
    ]
    if sandbox.kind is Kind.BROWSER:
        pairs += _browser(snapshot.config.release, container, setup)
    else:
        pairs += [Drift("workdir", posixpath.normpath(spec.workdir), posixpath.normpath(setup.workdir))]
        pairs += [_env(setup, spec, image)]
    found = [pair for pair in pairs if pair.wanted != pair.actual]
    if hash_known and not same_hash and not found:
        same_release = all(
            container.labels.get(name) == value for name, value in spec.labels.items() if name != HASH_LABEL
        )
        setting = "setupCommand" if spec.setup and same_release else "configHash"
        found = [Drift(setting, spec.hashes[0], container.labels.get(HASH_LABEL))]
    return tuple(found)


def _identity(setup: ContainerSetup, spec: ContainerSpec, image: Image | None, exact: bool) -> Iterator[Drift]:
    if image:
        yield Drift("image", image.id, setup.image_id)
    else:
        yield Drift("image", spec.image, setup.image)
    if exact or spec.layout.agent.docker.get("user"):
        yield Drift("user", spec.user or (image.user if image else setup.user), setup.user)


def _browser(release: Release, container: Container, setup: ContainerSetup) -> Iterator[Drift]:
    """What `openclaw security audit` asks of a browser."""
    yield Drift("ports", [], [address for address in setup.published_on if address not in _LOOPBACK])
    yield Drift("configHash", True, HASH_LABEL in container.labels)
    if release.hash_verified:
        yield Drift("browserConfigEpoch", release.browser_epoch, container.labels.get(BROWSER_EPOCH_LABEL))


def _mounts(snapshot: Snapshot, container: Container, spec: ContainerSpec, exact: bool) -> Iterator[Drift]:
    wanted = spec.binds
    actual = {bind._replace(target=posixpath.normpath(bind.target)) for bind in container.binds}
    if not exact:  # We cannot predict its own folders, but we know what it must not see.
        tolerated = {bind for bind in actual if _tolerated(snapshot, bind, spec)}
        wanted, actual = wanted & actual - tolerated, actual - tolerated
    yield Drift("mounts", sorted(map(str, wanted)), sorted(map(str, actual)))


def _find_replaced_sources(snapshot: Snapshot, container: Container) -> Iterator[Drift]:
    """A shared path that was renamed or deleted on the host leaves the container with its old content."""
    for bind in container.binds:
        root = container.shared_roots.get(bind.target, "/")
        source = snapshot.disk.real.get(bind.source, bind.source)
        if root != "/" and posixpath.basename(root) != posixpath.basename(source):
            yield Drift("share", source, root)


def _tolerated(snapshot: Snapshot, bind: Bind, spec: ContainerSpec) -> bool:
    agent = spec.layout.agent
    if overlap(bind.source, agent.workspace):
        return agent.access is Access.RW or (agent.access is Access.RO and bind.read_only)
    if bind.target == AGENT_MOUNT:
        return agent.access is not Access.NONE
    browser = bind in map(Bind.parse, agent.settings["browser"].get("binds", ()))
    attachment = bind.read_only and inside(bind.source, f"{snapshot.config.paths.state}/attachments")
    return browser or attachment or inside(bind.target, spec.workdir)


def _hardening(wanted: Flags, actual: Flags) -> Iterator[Drift]:
    yield Drift("readOnlyRoot", wanted.read_only_root, actual.read_only_root)
    yield Drift("capDrop", wanted.cap_drop, actual.cap_drop)
    yield Drift("capAdd", wanted.cap_add, actual.cap_add)
    yield Drift("privileged", wanted.privileged, actual.privileged)
    yield Drift("securityOpt", wanted.security_options, actual.security_options)
    yield Drift("network", wanted.network, actual.network)
    yield Drift("tmpfs", wanted.tmpfs, actual.tmpfs)
    yield Drift("dns", wanted.dns, actual.dns)
    yield Drift("extraHosts", wanted.extra_hosts, actual.extra_hosts)
    yield Drift("gpus", wanted.gpus, actual.gpus)


def _limits(wanted: Flags, actual: Flags, may_be_dropped: Collection[str], *, on_podman: bool) -> Iterator[Drift]:
    has_default = ("memorySwap", "pidsLimit") if on_podman else ("memorySwap",)
    for limit in (
        Drift("memory", wanted.memory, actual.memory),
        Drift("memorySwap", wanted.memory_swap, actual.memory_swap),
        Drift("cpus", wanted.nano_cpus, actual.nano_cpus),
        Drift("pidsLimit", wanted.pids_limit, actual.pids_limit),
    ):
        dropped_by_kernel = limit.setting in may_be_dropped and not limit.actual
        filled_in_by_engine = limit.setting in has_default and not limit.wanted
        if not (dropped_by_kernel or filled_in_by_engine):
            yield limit
    # The engine adds ulimits of its own, so only those that were asked for are compared.
    asked, got = ([flags.ulimits.get(name) for name in wanted.ulimits] for flags in (wanted, actual))
    yield Drift("ulimits", asked, got)


def _env(setup: ContainerSetup, spec: ContainerSpec, image: Image | None) -> Drift:
    """Names only: values are secrets."""
    actual = setup.env
    wrong = {
        name
        for name, value in spec.env.items()
        if name not in actual or (actual[name] != value and not isinstance(value, Unresolved))
    } - {"OPENCLAW_CLI"}
    extra = set()
    if image and image.id == setup.image_id:
        extra = {name for name, value in actual.items() if name not in spec.env and f"{name}={value}" not in image.env}
    extra = {name for name in extra if name.lower() not in _ADDED_ENV}
    if spec.layout.agent.backend == "docker":  # Its CLI adds these from its own settings.
        extra = {name for name in extra if not name.lower().endswith("_proxy")}
    return Drift("env", sorted(wrong), sorted(extra | {f"{name} (another value)" for name in wrong & actual.keys()}))
