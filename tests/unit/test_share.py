"""Workspace paths that every sandbox of an agent mounts read-only."""

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._errors import SandboxError

from .support import get_severities


def get_binds(host):
    return {agent["id"]: agent["settings"]["docker"].get("binds", []) for agent in host.info()["agents"]}


@pytest.fixture
def host(fake_host):
    host = fake_host().configure()
    host.write("workspace/docs/faq.md")
    host.write("workspace/prices/list.csv")
    host.docs_bind = f"{host.state}/workspace/docs:/shared/docs:ro"
    return host


@pytest.mark.parametrize("exclusive", [False, True])
def test_share_adds_read_only_bind(host, exclusive):
    assert host.rollout(share=[" ./docs/ ", "docs/faq.md"], exclusive=exclusive)["compliant"]
    assert get_binds(host) == {"main": [host.docs_bind]}
    assert not host.rollout(share=["docs"], exclusive=exclusive)["changed"]


def test_share_stays_compliant_when_variable_is_dropped(host):
    host.rollout(share=["docs"])
    assert not host.rollout()["changed"]
    assert host.audit()["compliant"]


def test_share_replaces_only_its_own_binds(host):
    other = {"binds": ["/srv/data:/data:ro"], "dangerouslyAllowExternalBindSources": True}
    host.rollout(share=["docs", "prices"], sandbox={"docker": other})
    host.rollout(share=["docs"])
    assert get_binds(host) == {"main": ["/srv/data:/data:ro", host.docs_bind]}
    host.rollout(share=[])
    assert get_binds(host) == {"main": ["/srv/data:/data:ro"]}


def test_share_gives_each_agent_only_its_own_workspace(host):
    host.rollout(share=["docs"])
    host.edit({"agents.entries": {"main": {"default": True}, "public": {}, "empty": {}}})
    host.write("workspace-public/docs/faq.md")
    host.rollout(share=["docs"])
    public_bind = f"{host.state}/workspace-public/docs:/shared/docs:ro"
    assert get_binds(host) == {"main": [host.docs_bind], "public": [public_bind], "empty": []}


def test_audit_reports_missing_share_as_drift(host):
    host.rollout()
    assert list(get_severities(host.audit(share=["docs"]), "setting-drift")) == ["agents.defaults.sandbox.docker.binds"]


def test_share_warns_of_path_that_no_workspace_has(host):
    host.rollout(share=["dcos"])
    assert get_binds(host) == {"main": []}
    assert any("dcos" in warning for warning in host.warnings)


@pytest.mark.parametrize("path", ["../x", "/etc", "~/x", ".", "", "a:b", "${HOME}", "a\nb", "out", "out/state", "top"])
def test_share_refuses_path_outside_workspace_or_unfit_for_bind(host, path):
    (host.state / "workspace/out").symlink_to(host.state)
    (host.state / "workspace/top").symlink_to(".")
    before = host.config()
    with pytest.raises(SandboxError, match="openclaw_sandbox_share"):
        host.rollout(share=[path])
    assert host.config() == before


def test_shared_path_replaced_by_outside_link_is_escape(host, tmp_path):
    host.rollout(share=["docs"])
    (host.state / "workspace/docs").rename(tmp_path / "elsewhere")
    (host.state / "workspace/docs").symlink_to(host.state / "state")
    assert get_severities(host.audit(), "exposing-mount")


def test_manually_added_bind_under_shared_is_escape(host):
    host.rollout()
    assert get_severities(host.edit({"sandbox.docker.binds": [host.docs_bind]}).audit(), "exposing-mount")


def test_sharing_memory_with_untrusted_senders_is_escape(host):
    host.edit({"channels": {"telegram": {"groupPolicy": "open"}}}).write("workspace/memory/today.md")
    with pytest.raises(SandboxError) as refusal:
        host.rollout(share=["memory"])
    assert get_severities(refusal.value.results, "memory-exposed")
