"""Browser containers, as OpenClaw makes them from a stand-in image."""

import pytest

from tests.lab.engines import add_image, run_private_engine
from tests.lab.hosts import merged
from tests.lab.images import BUSYBOX, IMAGE, TINY

from .support import MAIN, ids

CONTRACT = "org.openclaw.sandbox-browser.contract=2026-05-12-cdp-relay-auth"
ALLOWED = {"sandbox": {"tools": {"alsoAllow": ["browser"]}}}


@pytest.fixture
def host(new_host):
    """A browser needs a bridge, so this engine has a network namespace of its own."""
    host = new_host()
    with run_private_engine(host, online=False):
        add_image(BUSYBOX, host.docker)
        base = host.docker.create_container(BUSYBOX, "true")
        for tag in ("one", "two"):
            changes = [f"LABEL {CONTRACT} tag={tag}", 'CMD ["sleep", "infinity"]']
            host.docker.commit(base, "browser", tag, changes=changes)
        host.docker.remove_container(base)
        add_image(TINY, host.docker)
        host.docker.tag(TINY, *IMAGE.split(":"))
        yield host


def test_a_browser_is_proved_and_held_to_its_settings(host):
    browser = {"enabled": True, "image": "browser:one", "containerPrefix": f"{host.name}-browser-"}
    host.configure({"browser": browser}, tools=ALLOWED)
    for wrong, words in (({"network": "none"}, "never be reached"), ({"image": BUSYBOX}, "stale or incompatible")):
        assert words in host.module("rollout", profile="production", sandbox={"browser": wrong}, fails=True)["msg"]
    host.module("rollout", profile="production")
    rolled_out = host.config()["agents"]["defaults"]["sandbox"]
    assert host.docker.containers(all=True) == []
    assert {network["Name"] for network in host.docker.networks()} == {"host", "none"}
    host.create(MAIN)

    def drift(**changes):
        sandbox = merged(rolled_out, changes)
        [found] = [
            each
            for each in host.configure(sandbox, tools=ALLOWED).module("info")["sandboxes"]
            if each["kind"] == "browser"
        ]
        return [each["setting"] for each in found["drift"]]

    assert drift() == []
    assert drift(browser={"image": "browser:two"}) == ["image"]
    assert drift(browser={"network": "other"}) == ["network"]
    assert drift(docker={"pidsLimit": 99}) == ["pidsLimit"]
    assert drift(browser={"enabled": False}) == ["browser.enabled"]
    assert "container-drift" in ids(host.module("audit", profile="production"))
    host.module("rollout", profile="production")
    assert [name for name in host.containers() if "browser" in name] == []
