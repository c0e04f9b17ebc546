"""What no collection can beat: the engine's bare calls, in the order that keeps a sandbox safe."""

from concurrent.futures import ThreadPoolExecutor

from tests.lab import engines

FLOOR = "floor"


def side_by_side(function, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


def provision_like(details, names):
    """Copies of an inspected container: each is made under another name, renamed and started."""
    api = engines.client()

    def provision(name):
        config = {**details["Config"], "HostConfig": details["HostConfig"]}
        container = api.create_container_from_config(config, f"{name}.new")
        api.rename(container, name)
        api.start(container)

    side_by_side(provision, names)


def prune(names):
    """Each container is inspected, stopped and removed."""
    api = engines.client()

    def remove(name):
        api.inspect_container(name)
        engines.stop(api, name)
        api.remove_container(name)

    side_by_side(remove, names)
