"""What Ansible's own settings and versions must not change: failures, their causes, and the output."""

import json

import pytest

from tests import cases
from tests.lab.fleet import COLLECTIONS, inventory, local_variables, play, playbook, rows
from tests.lab.modules import PYTHON
from tests.lab.tools import OLDEST

FREE = {"ANSIBLE_STRATEGY": "free", **COLLECTIONS}


def write_interpreter(host, name, script):
    """Return an `ansible_python_interpreter` that runs the shell `script`, and then the real interpreter."""
    path = host.write(host.home / name, f'#!/bin/sh\n{script}\nexec {PYTHON} "$@"\n')
    path.chmod(0o755)
    return path


@pytest.fixture
def uneven_fleet(new_host):
    """An inventory of two hosts. The slower one has an escape."""
    fast, slow = new_host(OLDEST).configure(), new_host(OLDEST)
    slow.write("openclaw.json", cases.EXEC_ON_HOST)
    delayed = {"ansible_python_interpreter": write_interpreter(slow, "python", "sleep 3")}
    return inventory({"fast": local_variables(fast), "slow": local_variables(slow) | delayed})


def test_playbook_fails_refused_host_under_free_strategy(uneven_fleet):
    output = playbook("production", "-i", uneven_fleet, "-e", "openclaw_sandbox_batches=2", env=FREE, fails=True)
    assert rows(output)["changed"] == "1  fast"
    assert rows(output)["refused"] == "1  slow"
    assert "[WARNING]" not in output


def test_roles_fail_the_right_hosts_in_play_with_free_strategy(uneven_fleet, tmp_path):
    def build_rescued_role(name):
        rescue = {
            "debug": {"msg": f"{name} failed on {{{{ inventory_hostname }}}}: {{{{ ansible_failed_result.msg }}}}"}
        }
        return {"block": [{"import_role": {"name": f"openclaw_ops.sandbox.{name}"}}], "rescue": [rescue]}

    variables = {
        "openclaw_sandbox_profile": "production",
        "openclaw_report_fail_on_noncompliance": True,
        "openclaw_session_match": "7",
        "openclaw_session_action": "reset",
    }
    header = {"hosts": "all", "gather_facts": False, "vars": variables}
    plays = [
        header | {"tasks": [build_rescued_role(name) for name in ("profile", "report")]},
        header | {"roles": ["openclaw_ops.sandbox.session"]},
    ]
    path = tmp_path / "plays.json"
    path.write_text(json.dumps(plays))

    output = playbook(str(path), "-i", uneven_fleet, env=FREE, cwd=tmp_path, fails=True)

    report = json.loads((tmp_path / "openclaw-report/report.json").read_text())
    assert {host["name"]: host["compliant"] for host in report["hosts"]} == {"fast": True, "slow": False}
    for role in ("profile", "report"):
        assert f"{role} failed on slow" in output
        assert f"{role} failed on fast" not in output
    assert "Set strategy: linear on the play" in output


@pytest.mark.parametrize(
    ("module_source", "cause"),
    [
        ("from _sqlite3 import *\ndef connect(*_, **__): raise KeyError('no such row')", "KeyError: 'no such row'"),
        ("raise RuntimeError('half upgraded')", "RuntimeError: half upgraded"),
    ],
    ids=["operation", "import"],
)
def test_uncaught_exception_is_reported_with_its_traceback(host, module_source, cause):
    host.configure().write("state/openclaw.sqlite", "")
    broken_library = host.write(host.home / "broken/sqlite3.py", module_source)
    interpreter = write_interpreter(host, "python", f"export PYTHONPATH={broken_library.parent}")

    output = play("production", host, "-vvv", variables={"ansible_python_interpreter": interpreter}, fails=True)

    assert cause in " ".join(output.partition("\nCauses\n")[2].split())
    assert rows(output)["failed"] == f"1  {host.name}"
    assert f'File "{broken_library}"' in output
