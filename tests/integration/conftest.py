import os

import pytest

from tests.lab.fleet import Server
from tests.lab.hosts import Host
from tests.lab.tools import OLDEST

from .support import MAIN, database

pytest.register_assert_rewrite("tests.integration.podman_checks")


# These have the longest tests. They start first, so that no worker is left running alone at the end.
FIRST_MODULES = ("test_stock_host", "test_molecule", "test_senders", "test_compose", "test_engines", "test_examples")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.stem not in FIRST_MODULES)


@pytest.fixture(scope="session", autouse=True)
def _inside_the_lab():
    if "LAB_NAME" not in os.environ:
        pytest.exit("These tests need the lab. Run `make integration`.", returncode=2)


@pytest.fixture
def new_host():
    hosts = []

    def make(*arguments, **options):
        hosts.append(Host(*arguments, **options))
        return hosts[-1]

    yield make
    for host in hosts:
        host.close()


@pytest.fixture
def host(new_host):
    return new_host()


@pytest.fixture(scope="session")
def server():
    return Server()


@pytest.fixture(scope="session")
def shared_hosts():
    """This worker's hosts whose gateways outlast a test, by release."""
    hosts = {}
    yield hosts
    for host in hosts.values():
        host.close()


@pytest.fixture
def live_host(request, shared_hosts):
    """A host with a running gateway and no containers, which later tests reuse. See `on_shared_gateway`."""
    release, failure_count = request.param, request.session.testsfailed
    if release not in shared_hosts:
        host = Host(release).configure({"mode": "off"})
        host.gateway.start().turn(MAIN)  # After a turn, it is watching its config.
        shared_hosts[release] = host
    host = shared_hosts[release]
    yield host
    if request.session.testsfailed > failure_count:  # Its state is unknown.
        shared_hosts.pop(release).close()
        return
    host.remove_containers()
    if release == OLDEST:
        host.write("sandbox/containers.json", '{"entries": []}')
    else:
        with database(host) as connection:
            connection.execute("DELETE FROM sandbox_registry_entries")
    for path in host.state.glob("openclaw.json.ansible-*"):
        path.unlink()
