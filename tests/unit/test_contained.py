"""The paths of a gateway in a container."""

from dataclasses import replace

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._facts.gateway import GatewayContainer
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.stores.chats import read_chats
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.names import slug
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.paths import Mount, View
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.routing import main_layout
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.spec import spec_of
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.contained import container_faults

from .support import DISK, gateway_config, snapshot

OWN = "/home/claw/.openclaw"
MOUNTS = (Mount("/srv/state", OWN), Mount("/srv/work", f"{OWN}/workspace"))
CONTAINER = GatewayContainer("gateway", "service", frozenset({"docker"}), frozenset({"docker"}), "/run/docker.sock", 9)


def contained(sandbox=None, *more, **options):
    config = gateway_config(sandbox, **options)
    return replace(config, paths=replace(config.paths, view=View((*MOUNTS, *more), "/proc/7/root")))


@pytest.mark.parametrize(
    ("own", "on_host"),
    [
        (OWN, "/srv/state"),
        (f"{OWN}/workspace/a", "/srv/work/a"),
        (f"{OWN}/workspace-b", "/srv/state/workspace-b"),
        ("/app", "/proc/7/root/app"),
    ],
)
def test_the_deepest_bind_maps_a_path(own, on_host):
    assert contained().paths.locate(own) == on_host


def test_a_folder_that_another_bind_covers_has_no_name_inside():
    view = contained().paths.view
    assert (view.own_names("/srv/work/a"), view.own_names("/srv/state/workspace/a")) == ([f"{OWN}/workspace/a"], [])


def test_names_come_from_the_gateways_paths_and_mounts_from_the_hosts():
    config = contained({"workspaceAccess": "ro"}, Mount("/srv/notes", f"{OWN}/workspace/notes"))
    local = gateway_config({"workspaceAccess": "ro"})
    layout = main_layout(config, config.agents["main"])
    assert layout.name == main_layout(local, local.agents["main"]).name
    assert spec_of(config, layout, DISK).host_config["Binds"] == [
        f"/srv/state/sandboxes/{slug(layout.scope_key)}:/workspace:ro,z",
        "/srv/work:/agent:ro,z",
        "/srv/notes:/agent/notes:ro,z",
    ]


@pytest.mark.parametrize(
    ("config", "changes", "words"),
    [
        (contained(), {}, None),
        (contained(), {"engines": frozenset()}, '"/run/docker.sock:/var/run/docker.sock"'),
        (contained({"workspaceRoot": "/boxes"}), {}, '"/boxes:/boxes"'),
        (contained(None, Mount("/var/lib/v", f"{OWN}/sandboxes", is_bind=False)), {}, "named volume"),
        (contained(None, Mount("/srv/b", f"{OWN}/sandboxes", writable=False)), {}, "read-only"),
        (contained(release="2026.9.4"), {}, '"OPENCLAW_STATE_DIR=/srv/state"'),
    ],
)
def test_what_a_container_lacks_comes_with_its_compose_lines(config, changes, words):
    seen = snapshot(config, gateway_container=replace(CONTAINER, **changes))
    faults = {str(finding) for finding in container_faults(seen, config.container_agents)}
    assert {words in fault for fault in faults} == ({True} if words else set())


def test_a_store_that_only_the_container_sees_is_unknown_and_not_empty():
    assert "keeps /data/main.json to itself" in read_chats(contained(session={"store": "/data/{agentId}.json"})).problem
