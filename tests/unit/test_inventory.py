"""A host is held to its inventory, and to its last rollout."""

import json

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.completion import with_others_removed
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.exempt import exempt_ids
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.request import Request

from .support import PROFILE_DOCKER

LIMIT = {"docker": {"pidsLimit": 256}}
ROSTER = {"agents.entries": {"main": {"default": True}, "docs": {}}}


@pytest.fixture
def host(fake_host):
    host = fake_host().configure().edit(ROSTER)
    host.rollout(sandbox=LIMIT)
    return host


def faults(result):
    return {(each["id"], each["key"]) for each in result["findings"] if each["severity"] != "advice"}


def sandbox_of(host):
    return host.config()["agents"]["defaults"]["sandbox"]


def test_each_key_that_differs_from_the_inventory_is_drift_with_both_values(host):
    host.edit({"sandbox.docker.pidsLimit": None, "sandbox.docker.env": {"TOKEN": "old-secret"}})
    wanted = {"docker": {"pidsLimit": 256, "env": {"TOKEN": "new-secret"}}}

    result = host.audit(sandbox=wanted, agent_tools={"docs": {"elevated": False}}, session={"scope": "per-sender"})

    assert {each["key"]: (each["wanted"], each["actual"]) for each in result["findings"] if "wanted" in each} == {
        "agents.defaults.sandbox.docker.pidsLimit": (256, None),
        "agents.defaults.sandbox.docker.env.TOKEN": ("********", "********"),
        "agents.entries.docs.tools.elevated.enabled": (False, None),
        "session.scope": ("per-sender", None),
    }
    assert (result["compliant"], "-secret" in json.dumps(result)) == (False, False)


def test_without_a_profile_the_record_decides(host):
    host.rollout(agents={"docs": {"mode": "off"}}, exempt_agents=["docs"])
    assert (host.audit(profile=None)["compliant"], host.audit(profile=None)["exempt_agents"]) == (True, ["docs"])
    result = host.edit({"sandbox.mode": "off"}).audit(profile=None)
    assert (result["profile"], faults(result)) == ("production", {("profile-not-set", "agents.defaults.sandbox.mode")})


def test_a_host_that_is_off_is_unknown_until_a_rollout_leaves_its_record(fake_host):
    host = fake_host().configure()
    assert (host.audit(profile=None)["compliant"], host.audit(profile=None)["profile"]) == (None, None)
    assert host.rollout(profile="personal", check_mode=True)["changed"] is False
    assert host.audit(profile=None)["compliant"] is None
    assert host.rollout(profile="personal")["changed"] is False
    assert (host.audit(profile=None)["compliant"], host.audit(profile=None)["profile"]) == (True, "personal")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sandbox.prune.idleHours", 3),
        ("sandbox.scope", "session"),
        ("sandbox.docker.pidsLimit", 512),
        ("sandbox.docker.env.TOKEN", "a-secret"),
        ("tools.web.search.apiKey", "a-secret"),
        ("agents.entries.docs.sandbox.docker.memory", "1g"),
    ],
)
def test_a_hand_edit_is_drift_until_a_rollout_accepts_it(host, key, value):
    seen = host.edit({key: value}).audit()
    preview = host.rollout(check_mode=True)
    assert [(name, found.endswith(key)) for name, found in faults(seen)] == [("hand-edit", True)]
    assert host.audit()["compliant"] is False

    result = host.rollout()

    assert (result["changed"], result["accepted"], len(result["accepted"])) == (True, preview["accepted"], 1)
    assert (host.audit()["compliant"], host.rollout()["changed"]) == (True, False)
    assert "a-secret" not in json.dumps([seen, result, host.warnings])


LOOSER = [
    ("sandbox.docker.network", "bridge"),
    ("sandbox.docker.readOnlyRoot", False),
    ("sandbox.docker.capDrop", ["NET_RAW"]),
    ("sandbox.docker.pidsLimit", None),
    ("sandbox.scope", "shared"),
    ("agents.entries.docs.sandbox.docker.network", "bridge"),
    ("tools.sandbox.tools.alsoAllow", ["gateway"]),
]


@pytest.mark.parametrize(("key", "value"), LOOSER)
def test_a_hand_edit_that_loosens_is_an_escape_until_it_is_put_back(host, key, value):
    before = host.edit({"sandbox.prune.idleHours": 3}).config()
    host.edit({key: value})
    assert sorted(name for name, _key in faults(host.audit())) == ["hand-edit", "loosened-by-hand"]
    with pytest.raises(SandboxError, match=key.removeprefix("sandbox")):
        host.rollout()
    assert host.rollout(escapes="keep")["compliant"] is False
    assert [name for name, _key in faults(host.audit())] == ["loosened-by-hand"]

    assert host.rollout(escapes="remove")["compliant"]
    assert host.config() == before


def test_naming_a_loosened_key_accepts_it(host):
    host.edit({"sandbox.docker.network": "bridge"})
    assert host.rollout(sandbox={"docker": {"network": "bridge"}})["compliant"]
    assert host.audit()["compliant"]


def test_a_shared_edit_is_no_escape_where_every_agent_is_shielded_or_exempt(host):
    host.rollout(exempt_agents=["docs"])
    host.edit({"sandbox.docker.network": "bridge", "agents.entries.main.sandbox.docker.network": "none"})
    assert {name for name, _key in faults(host.audit(exempt_agents=["docs"]))} == {"hand-edit"}


def test_what_sandbox_config_writes_is_no_hand_edit_and_hides_none(host):
    host.edit({"sandbox.docker.readOnlyRoot": False}).set(sandbox={"docker": {"network": "bridge"}})
    assert faults(host.audit()) == {("loosened-by-hand", "agents.defaults.sandbox.docker.readOnlyRoot")}


def test_exclusive_settings_remove_the_other_keys_and_loosen_only_on_request(host):
    host.set(sandbox={"prune": {"idleHours": 3}, "docker": {"env": {"A": "1"}}})
    host.set(agent="docs", sandbox={"docker": {"network": "bridge"}})
    assert len(faults(host.audit(sandbox=LIMIT, exclusive=True))) == 3
    host.set(sandbox={"docker": {"cpus": 1}})
    with pytest.raises(SandboxError, match=r"(?s)has no cpus.*allow_downgrade"):
        host.rollout(exclusive=True)
    host.set(sandbox={"docker": {"cpus": None}})

    assert host.rollout(sandbox=LIMIT, exclusive=True)["compliant"]
    assert sandbox_of(host) == {"mode": "all", "workspaceAccess": "none", "docker": PROFILE_DOCKER | LIMIT["docker"]}
    assert host.config()["agents"]["entries"]["docs"] == {"sandbox": {}}
    assert host.rollout(sandbox=LIMIT, exclusive=True)["changed"] is False
    host.set(sandbox={"docker": {"cpus": 1}})
    host.rollout(exclusive=True, allow_downgrade=True)
    assert sandbox_of(host) == {"mode": "all", "workspaceAccess": "none", "docker": PROFILE_DOCKER}


@pytest.mark.parametrize(("chosen", "kept"), [("podman", {"backend": "podman"}), (None, {"backend": None})])
def test_exclusive_settings_keep_a_backend_that_a_rollout_chose(chosen, kept):
    config = {"agents": {"defaults": {"sandbox": {"backend": "podman"}}}}
    assert with_others_removed(Request(sandbox={}), config, chosen).sandbox == kept


@pytest.mark.parametrize("name", ["dcos", "doc", "doccs", "ocs"])
def test_an_exempt_agent_that_looks_mistyped_is_refused(host, name):
    with pytest.raises(SandboxError, match="Did you mean 'docs'"):
        host.rollout(exempt_agents=[name])


def test_an_exempt_agent_that_only_other_hosts_have_is_fine():
    on_host = ["bot1", "bot12", "docs"]
    assert len(exempt_ids(["bot2", "bot", "bot11", "bot21", "ducs", "support"], on_host)) == 6
    assert len(exempt_ids(["doc", "Docs"], on_host)) == 2


def test_revert_puts_back_every_manual_change(host):
    host.rollout(tools={"elevated": False}, session={"dmScope": "per-peer"})
    before = host.config()
    host.edit(
        {
            "tools.elevated": {"enabled": True, "allowFrom": {"telegram": ["1"]}},
            "tools.sandbox.tools.alsoAllow": ["web_fetch"],
            "sandbox.docker.pidsLimit": None,
            "sandbox.docker.image": None,
            "session.dmScope": "main",
            "agents.entries.docs.sandbox.prune.idleHours": 3,
        }
    )
    assert ("hand-edit", "session.dmScope") in faults(host.audit(manual_changes="revert"))
    preview = host.rollout(manual_changes="revert", check_mode=True)

    result = host.rollout(manual_changes="revert")

    assert host.config() == before
    assert result["accepted"] == []
    assert result["reverted"] == preview["reverted"]
    assert len(result["reverted"]) == 7
    assert not host.rollout(manual_changes="revert")["changed"]


def test_revert_keeps_what_inventory_and_sandbox_config_set(host):
    host.set(sandbox={"prune": {"idleHours": 3}})
    host.edit({"sandbox.docker.cpus": 2, "session.dmScope": "per-peer"}).set(sandbox={"prune": {"maxAgeDays": 2}})
    host.rollout(manual_changes="revert", sandbox={"docker": {"cpus": 1}})
    assert sandbox_of(host)["prune"] == {"idleHours": 3, "maxAgeDays": 2}
    assert sandbox_of(host)["docker"]["cpus"] == 1
    assert "dmScope" not in host.config().get("session", {})


@pytest.mark.parametrize("profile", ["team", "production"])
@pytest.mark.parametrize(
    ("key", "value", "sandbox"),
    [
        ("workspaceAccess", "rw", None),
        ("mode", "off", None),
        ("docker.network", "bridge", {"docker": {"network": "none"}}),
    ],
)
def test_loosening_edit_is_escape_whoever_names_the_key(fake_host, profile, key, value, sandbox):
    host = fake_host().configure()
    host.rollout(profile=profile, sandbox=sandbox)
    findings = host.edit({f"sandbox.{key}": value}).audit(profile=profile, sandbox=sandbox)["findings"]
    assert next(each["severity"] for each in findings if each["key"] == f"agents.defaults.sandbox.{key}") == "escape"
