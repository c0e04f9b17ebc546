"""Batches, previews, slips and undo, over several hosts."""

import json

from tests import cases
from tests.lab.fleet import inventory, local_variables, playbook, rows, unreachable
from tests.lab.tools import OLDEST


def mode(host):
    return host.config()["agents"]["defaults"]["sandbox"].get("mode")


def test_a_failure_stops_later_batches_and_a_preview_does_not_stop(new_host):
    canary, refusing, last = (new_host(OLDEST).configure() for _ in range(3))
    refusing.write("openclaw.json", cases.EXEC_ON_HOST)
    hosts = inventory({f"host{index}": local_variables(host) for index, host in enumerate((canary, refusing, last))})

    preview = playbook("production", "-i", hosts, "--check", "--diff", fails=True)
    assert (preview.count('+    "mode": "all"'), mode(canary)) == (2, None)

    assert (rows(preview)["changed"], rows(preview)["refused"]) == ("2  host0, host2", "1  host1")

    output = playbook("production", "-i", hosts, fails=True)
    assert (mode(canary), mode(last)) == ("all", None)
    assert [rows(output)[row] for row in ("changed", "refused", "not attempted")] == [
        "1  host0",
        "1  host1",
        "1  host2",
    ]
    assert (output.count("tools.exec.host:"), output.count("not attempted"), "[WARNING]" in output) == (1, 1, False)

    adjusted = '{"openclaw_sandbox_batches": [2], "openclaw_sandbox_max_fail_percentage": 50}'
    assert "undefined" not in playbook("production", "-i", hosts, "-e", adjusted, fails=True)
    assert mode(last) == "all"


def test_an_unreachable_host_stops_later_batches_too(new_host):
    first, last = (new_host(OLDEST).configure() for _ in range(2))
    hosts = inventory({"a": local_variables(first), "b": unreachable(), "c": local_variables(last)})
    output = playbook("personal", "-i", hosts, "-e", "openclaw_sandbox_batches=2", fails=True)
    assert (rows(output)["unreachable"], "unreachable=1" in output) == ("1  b", True)
    assert rows(playbook("prune", "-i", hosts, "--limit", "b", fails=True))["unreachable"] == "1  b"
    assert (mode(first), mode(last)) == ("off", None)


def test_slips_fail_with_their_likely_meaning(new_host, server):
    host = new_host(OLDEST).configure(agents={"list": [{"id": "main"}, {"id": "docs"}]})
    before, local = host.config(), local_variables(host)
    nobody = {**server.variables(host), "openclaw_user": "openclwa"}
    slips = {
        "Did you mean openclaw_sandbox_agents?": {**local, "openclaw_sandbox_agent": {}},
        "Did you mean 'docs'?": {**local, "openclaw_sandbox_exempt_agents": ["dcos"]},
        "The inventory gives this host production": {**local, "openclaw_sandbox_profile": "production"},
        "put it in quotes": {**local, "openclaw_sandbox_settings": {"docker": {"user": 2013}}},
        "'limits' is undefined": {**local, "openclaw_sandbox_settings": "{{ limits }}"},
        "no user 'openclwa'. Set openclaw_user": nobody,
        "no user 'oepnclaw'. Set openclaw_user": {**nobody, "openclaw_user": "oepnclaw", "ansible_pipelining": True},
    }
    hosts = inventory({f"host{index}": variables for index, variables in enumerate(slips.values())})

    output = playbook("team", "-v", "-i", hosts, "-e", "openclaw_sandbox_batches=100%", fails=True)

    causes = " ".join(output.partition("\nCauses\n")[2].split())
    assert ([words for words in slips if words not in causes], host.config()) == ([], before)
    assert "Did you mean 'host1'" in playbook("team", "-i", hosts, "-e", "openclaw_hosts=host11", fails=True)


def test_an_undo_takes_back_the_last_run_alone(new_host):
    canary, later = (new_host(OLDEST).configure() for _ in range(2))
    members = {"canary": local_variables(canary), "later": local_variables(later)}
    hosts = inventory(members)

    def limits():
        return [host.config()["agents"]["defaults"]["sandbox"]["docker"]["pidsLimit"] for host in (canary, later)]

    def with_limit(number, **more):
        return json.dumps({"openclaw_sandbox_settings": {"docker": {"pidsLimit": number}}, **more})

    playbook("production", "-i", hosts, "-e", with_limit(256, openclaw_sandbox_batches=2))
    changes = [host.module("audit")["last_rollout"]["change"]["run"] for host in (canary, later)]
    assert changes[0] == changes[1]
    playbook("production", "-i", hosts, "-e", with_limit(128), "--limit", "canary")
    assert limits() == [128, 256]

    blind = playbook("undo", "-i", inventory({**members, "canary": unreachable()}), fails=True)
    assert ("Nothing was undone" in blind, limits()) == (True, [128, 256])
    assert (rows(playbook("undo", "-i", hosts, "--check"))["changed"], limits()) == ("1  canary", [128, 256])
    output = playbook("undo", "-i", hosts)
    assert (rows(output)["changed"], limits()) == ("1  canary", [256, 256])
    assert ("undone already" in playbook("undo", "-i", hosts), limits()) == (True, [256, 256])
