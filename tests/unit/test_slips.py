"""What the controller refuses before any host is touched."""

import pytest
from ansible.errors import AnsibleFilterError
from ansible.template import Templar, trust_as_template
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._hosts import gateways
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._variables import profile_problems, variable_problems

GROUPS = {"all": ["web1", "web2", "db"], "prod": ["web1", "web2"], "data": ["db"], "spare": []}
INSTALLERS = """
    openclaw_home openclaw_port openclaw_config_dir openclaw_install_mode openclaw_repo_url openclaw_repo_branch
    openclaw_repo_dir openclaw_code_dir openclaw_ssh_keys openclaw_version
""".split()  # noqa: SIM905


def problems(role="profile", **variables):
    return variable_problems(variables, lambda value: value, role)


def test_the_playbooks_hosts():
    assert gateways({"all": ["a", "b"], "openclaw_servers": ["a"]}, ["hosts.yml"]) == "openclaw_servers"
    assert gateways({"all": ["a"]}, ["hosts.yml"]) == "all"
    assert gateways({"all": []}, ["/etc/ansible/hosts"]) == "localhost"


@pytest.mark.parametrize("groups", [{"all": []}, {"all": ["db"], "openclaw_servers": []}])
def test_a_named_inventory_without_gateways_is_an_error(groups):
    with pytest.raises(AnsibleFilterError, match=r"typo\.yml has no hosts"):
        gateways(groups, ["typo.yml"])


@pytest.mark.parametrize("pattern", ["prod", "web*", "prod:!web1", "prod[0]", "~web\\d", ["db", "spare"], "localhost"])
def test_a_pattern_that_matches_passes(pattern):
    assert gateways(GROUPS, [], pattern) == pattern


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("prodd", "Did you mean 'prod'"),
        ("db,prdo", "Did you mean 'prod'"),
        ("prod:!wbe1", "Did you mean 'web1'"),
        ("prod:&data", "leaves no host"),
        ("spare", "leaves no host"),
        ("", "leaves no host"),
    ],
)
def test_a_pattern_that_matches_nothing_is_an_error(pattern, words):
    with pytest.raises(AnsibleFilterError, match=words):
        gateways(GROUPS, [], pattern)


@pytest.mark.parametrize("role", ["host", "profile", "prune", "report"])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("openclaw_sandbox_agent", "openclaw_sandbox_agents"),
        ("openclaw_sanbox_profile", "openclaw_sandbox_profile"),
        ("opneclaw_user", "openclaw_user"),
        ("openclaw_host", "openclaw_hosts"),
        ("openclaw_sandbox_exempt", "openclaw_sandbox_exempt_agents"),
        ("openclaw_sandbox_tool_settings", "openclaw_tool_settings"),
        ("openclaw_prune_idle_days", "openclaw_prune_directory_idle_days"),
        ("openclaw_prune_trashday", "openclaw_prune_trash_days"),
    ],
)
def test_a_near_miss_of_a_variable_is_named_with_its_meaning(role, typed, meant):
    [problem] = problems(role, **{typed: 1})
    assert (problem.split()[0], f"Did you mean {meant}?" in problem) == (typed, True)


def test_the_installers_variables_and_an_operators_own_pass():
    own = ["openclaw_sandbox_settings_common", "openclaw_sandbox_dir", "openclaw_report", "openclaw_profile"]
    assert problems(openclaw_prune_force=True, **dict.fromkeys([*INSTALLERS, *own], 1)) == []


def test_a_wrong_value_names_its_variable():
    [problem] = problems(openclaw_sandbox_profile="prod")
    assert all(word in problem for word in ("openclaw_sandbox_profile", "production"))


@pytest.mark.parametrize(
    ("in_effect", "playbook", "inventory", "allowed", "refused"),
    [
        ("team", "team", "production", None, True),
        ("team", "team", "production", "no", True),
        ("team", "team", "production", "yes", False),
        ("team", "team", "prod", None, True),
        ("production", "production", "team", None, False),
        ("personal", "production", "personal", "yes", True),
        ("team", None, "team", None, False),
    ],
)
def test_a_playbook_may_not_be_weaker_than_the_inventory(in_effect, playbook, inventory, allowed, refused):
    assert bool(profile_problems(in_effect, playbook, inventory, allowed)) is refused


def test_a_variable_that_is_omitted_counts_as_not_set():
    variables = {"openclaw_sandbox_wait": trust_as_template("{{ patience | default(omit) }}")}
    assert variable_problems(variables, Templar(variables=variables).template, "profile") == []
