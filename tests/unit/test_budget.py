"""A prune with a budget, and what may stand in a prune's way."""

import json
import os
import time

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._openclaw.sizes import parse_size

MIB = 1 << 20


@pytest.fixture
def host(fake_host):
    return fake_host().configure({"mode": "all", "scope": "session"})


def work(host, name, days, size=MIB):
    return host.write(f"sandboxes/{name}-0123abcd/file", os.urandom(size), days=days)


def trashed(host, name, days, size=MIB):
    note = {
        "format": 1,
        "origin": f"{host.state}/sandboxes/{name}",
        "trashedAtMs": int(time.time() - days * 86400) * 1000,
    }
    host.write(f"sandbox-trash/1-{name}/entry.json", json.dumps(note))
    return host.write(f"sandbox-trash/1-{name}/tree/file", os.urandom(size))


def prune(host, **options):
    preview = host.prune(check_mode=True, **options)
    assert host.prune(**options) == preview
    return {
        item["name"].removesuffix("-0123abcd"): (item["reason"], item.get("trashed")) for item in preview["removed"]
    }


def test_the_oldest_trash_goes_first_and_only_as_far_as_needed(host):
    work(host, "idle", 9)
    for name, days in (("newer", 2), ("oldest", 5), ("older", 3)):
        trashed(host, name, days)
    assert prune(host, max_size="2.5M") == {"oldest": ("over-budget", False), "older": ("over-budget", False)}


def test_the_longest_idle_go_to_the_trash_until_the_rest_fits(host):
    for name, days in (("today", 0.5), ("week", 7), ("month", 30), ("year", 365)):
        work(host, name, days)
    young = trashed(host, "young", 0.5, 5 * MIB)
    assert prune(host, max_size="2500 KiB") == {"year": ("over-budget", True), "month": ("over-budget", True)}
    assert (prune(host, max_size="2500 KiB"), young.exists()) == ({}, True)


def test_a_budget_that_cannot_be_met_overrides_nothing(host):
    kept = [work(host, "idle", 9), trashed(host, "old", 5), work(host, "today", 0.5, 3 * MIB)]
    kept.append(host.write("sandboxes/agent-main-f331f052/file", os.urandom(MIB), days=9))
    with pytest.raises(
        SandboxError, match=r"(?s)today-0123abcd: 3 MiB \(recently-used\).*f331f052: 1 MiB \(agent-home"
    ):
        host.prune(max_size="2M")
    assert all(path.exists() for path in kept)


def test_sparse_files_and_hard_links_evict_nobody(host):
    work(host, "idle", 9)
    file = work(host, "today", 0.5)
    os.truncate(file, 1 << 40)
    for number in range(5):
        os.link(file, file.with_name(f"link{number}"))
    assert prune(host, max_size="3M") == {}


def test_a_shared_sandboxs_files_count(host):
    host.configure({"mode": "all", "scope": "shared"}).write("sandboxes/data", os.urandom(2 * MIB))
    with pytest.raises(SandboxError, match="sandboxes: 2 MiB"):
        host.prune(max_size="1M")


@pytest.mark.parametrize("text", ["20G", "20g", "20 GB", "20GiB", " 20480M ", str(20 << 30)])
def test_a_size_as_people_type_it(text):
    assert parse_size(text) == 20 << 30


@pytest.mark.parametrize("text", ["20", "0", "0G", "-1G", "20 gigs", "1,5G", "G"])
def test_a_size_in_doubt_is_an_error(text):
    with pytest.raises(SandboxError, match="such as 20G"):
        parse_size(text)


@pytest.mark.parametrize(
    ("stray", "reason"), [("lost+found/x", "expired"), ("NOTES.txt", "expired"), ("AGENTS.md", None)]
)
def test_only_openclaws_own_files_make_a_root_look_shared(host, stray, reason):
    other = host.write(f"sandboxes/{stray}")
    work(host, "idle", 9)
    assert (prune(host, directory_idle_days=1).get("idle", [None])[0], other.exists()) == (reason, True)


def test_with_no_reasons_no_container_or_record_is_touched(host):
    made = host.provision(sessions=["agent:main:a", "agent:main:b"])["sandboxes"]
    host.engine.rename(made[0]["id"], made[0]["name"] + ".new")
    host.age_records(100)
    assert (prune(host, containers=[]), len(host.engine.by_id)) == ({}, 2)
    assert {reason for reason, _trashed in prune(host).values()} == {"unfinished", "no-container", "idle"}


def test_a_deletion_that_was_cut_off_is_finished(host):
    left = host.write("sandboxes/.ansible-deleting~chat-0123abcd/file")
    assert (list(prune(host).values()), left.parent.exists()) == ([("unfinished", False)], False)
