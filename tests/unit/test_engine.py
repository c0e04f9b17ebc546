from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.engine import containers, images, writes
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._host.engine.client import Engine

from .fake_engine import FakeEngine


def connect(tmp_path):
    return Engine("docker", f"unix://{tmp_path}/docker.sock", {})


@pytest.mark.parametrize("action", [containers.stop, containers.remove])
@pytest.mark.parametrize(("version", "overlap"), [("19.03.15", False), ("20.10.24+dfsg1", False), ("23.0.0", True)])
def test_containers_exit_one_at_a_time_on_docker_before_23(monkeypatch, tmp_path, action, version, overlap):
    fake = FakeEngine(version).install(monkeypatch)
    identifiers = [fake.create_container("image")["Id"] for _ in range(24)]
    for identifier in identifiers[1:]:
        fake.start(identifier)
    runs = [connect(tmp_path), connect(tmp_path)]  # Two gateways may share an engine.

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda item: action(runs[item[0] % 2], item[1], "name"), enumerate(identifiers)))

    assert (fake.most_exiting > 1) is overlap
    assert not any(container["State"]["Status"] == "running" for container in fake.by_id.values())
    assert (fake.most_removing > 1) is (action is containers.remove)


def test_a_deadlocked_docker_is_out_of_reach_though_it_lists_containers(monkeypatch, tmp_path):
    FakeEngine().install(monkeypatch).deadlocked = True
    with pytest.raises(SandboxError, match="cannot start containers"):
        connect(tmp_path)


@pytest.mark.parametrize("api_version", ["1.41", "1.53"])
def test_sizes_reads_disk_usage_in_either_api_format(monkeypatch, tmp_path, api_version):
    fake = FakeEngine().install(monkeypatch)
    fake.api_version = api_version
    identifier = fake.create_container("image", name="sandbox")["Id"]
    fake.changes[identifier] = ["/a", "/b"]
    engine = connect(tmp_path)
    assert writes.sizes(engine, containers.list_all(engine)) == {identifier: 8192}


def test_sizes_fails_when_disk_usage_omits_a_container(monkeypatch, tmp_path):
    FakeEngine().install(monkeypatch).create_container("image", name="sandbox")
    engine = connect(tmp_path)
    with pytest.raises(SandboxError, match="did not report the size of sandbox"):
        writes.sizes(engine, containers.list_all(engine))


@pytest.mark.parametrize("event", [{"error": "no space"}, {"errorDetail": {"message": "no space"}}])
def test_pull_reports_stream_error_in_either_api_format(monkeypatch, tmp_path, event):
    FakeEngine().install(monkeypatch).stream = [{"status": "Pulling"}, event]
    with pytest.raises(SandboxError, match="Cannot pull image: no space"):
        images.pull(connect(tmp_path), "image")
