"""The report's files, from audits of a fake host."""

import json
import os
import stat
from pathlib import Path

import pytest
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._outcomes import HostResult
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._report import fleet_report
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._report_files import write_report

SESSION = "agent:main:whatsapp:direct:+15550100"
LOST = HostResult("lost", {"outcome": "unreachable", "msg": "No route."})


@pytest.fixture
def audited(fake_host):
    host = fake_host().configure()
    host.rollout(sandbox={"scope": "session"})
    directory = Path(host.provision(sessions=[SESSION])["sandboxes"][0]["directory"])
    (directory / "notes").write_text("1234567")
    return HostResult("good", host.audit(inspect=True))


def test_the_report_in_format_1(audited):
    """Operators' scripts read this. Add to it freely; anything else is a new format."""
    report = fleet_report([audited, LOST], {"lost": "team"}, [])

    assert (report["format"], report["summary"]) == (1, {"not-compliant": 0, "unknown": 1, "compliant": 1})
    lost, good = report["hosts"]
    unknown = dict.fromkeys(("compliant", "release", "sandboxes", "directories", "disk_bytes"))
    assert (
        lost.items() >= {"name": "lost", "status": "unknown", "error": "No route.", "findings": [], **unknown}.items()
    )
    known = {"status": "compliant", "compliant": True, "error": None, "release": "2026.9.6", "disk_bytes": 7}
    assert good.items() >= {"name": "good", "profile": "production", **known}.items()
    assert good["directories"][0].keys() >= {"path", "sandbox", "size_bytes", "last_used", "problem"}
    assert good["sandboxes"][0].keys() >= {"name", "agent", "serves", "state", "busy", "drift", "leftover"}
    assert good["findings"][0].keys() >= {"id", "severity", "agent", "key", "message", "fix"}
    assert (good["proof"]["status"], lost["profile"]) == ("proved", "team")


def test_the_metrics_name_no_session_and_keep_the_access_that_they_were_given(audited, tmp_path):
    folder, report = tmp_path / "report", fleet_report([audited, LOST], {}, [])
    write_report(folder, report)
    os.chmod(folder / "report.prom", 0o640)
    os.chmod(folder / "report.json", 0o644)
    write_report(folder, report)

    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}
    assert modes == {"report": 0o700, "report.prom": 0o640, "report.json": 0o600, "report.html": 0o600}
    metrics = (folder / "report.prom").read_text()
    assert 'disk_bytes{host="good"} 7\n' in metrics
    assert ("5550100" in metrics, 'disk_bytes{host="lost"}' in metrics) == (False, False)


def test_a_partial_report_leaves_the_fleets_alone(audited, tmp_path):
    folder, partial = tmp_path / "report", fleet_report([audited], {}, ["lost"])
    assert write_report(folder, partial).name == "report.html"
    write_report(folder, fleet_report([audited, LOST], {}, []))
    before = {path: path.read_bytes() for path in folder.iterdir()}

    page = write_report(folder, partial)

    assert {path: path.read_bytes() for path in before} == before
    assert "This report is partial" in page.read_text()
    assert json.loads(page.with_suffix(".json").read_text())["left_out"] == ["lost"]
