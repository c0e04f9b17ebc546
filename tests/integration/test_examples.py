"""Runs the examples in the docs as they stand."""

import json
import os
import re
from pathlib import Path

import pytest
import yaml

from tests import cases
from tests.lab.fleet import COLLECTIONS, inventory, local_variables, play, playbook, rows, unreachable
from tests.lab.places import CHECKOUT
from tests.lab.tools import OLDEST, STABLE, run
from tools.reference import MODULES, block

from .support import SMALL, age_everything, age_files, chat

OLD_NOTES = "sandboxes/workspace-0123456789abcdef0123456789abcdef/notes"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.MULTILINE | re.DOTALL)


def test_the_modules_examples(new_host, tmp_path):
    roster = [{"id": "main"}, {"id": "docs", "sandbox": {"workspaceAccess": "none"}}]
    host = new_host(STABLE).configure({"mode": "all"}, agents={"list": roster})
    host.write("workspace/MEMORY.md", "remembered")
    order = "preflight config container directory info prune rollout audit".split()  # noqa: SIM905
    examples = {module.stem.removeprefix("sandbox_"): yaml.safe_load(block(module, "EXAMPLES")) for module in MODULES}
    assert examples.keys() - order == {"image"}  # test_images.py builds that example on an engine of its own.
    tasks = [task for name in order for task in examples[name]]
    save = {"copy": {"content": "{{ [needs, gateway, sender, audit] | to_json }}", "dest": str(host.home / "results")}}
    path = tmp_path / "examples.json"
    header = {"hosts": "all", "gather_facts": False, "become": True, "become_user": host.name}
    path.write_text(json.dumps([{**header, "tasks": [*tasks, save]}]))

    play(str(path), host, env=COLLECTIONS)

    config = host.config()
    sandbox = config["agents"]["defaults"]["sandbox"]
    assert (sandbox["scope"], sandbox["docker"]["memory"], sandbox["docker"]["pidsLimit"]) == ("session", "1g", 256)
    assert config["agents"]["list"][1].get("sandbox", {}) == {}
    assert config["session"] == {"reset": {"mode": "idle", "idleMinutes": 10080}}
    assert config["tools"] == {"elevated": {"enabled": False}, "sandbox": {"tools": {"alsoAllow": ["web_search"]}}}
    for name in ("main-files", "main-before-reset"):
        assert run("tar", "-xOf", host.home / f"{name}.tar.gz", "--wildcards", "*/MEMORY.md") == "remembered"
    assert [path.read_text() for path in host.state.glob("sandboxes/agent-main-*/MEMORY.md")] == ["remembered"]
    needs, gateway, sender, audit = json.loads((host.home / "results").read_text())
    assert (needs["ready"], gateway["sandboxes"], audit["compliant"]) == (True, [], True)
    assert [(each["match"], each["known"]) for each in sender["sessions"]] == [("1000001", False)]
    assert host.containers() == {}


class ExampleProject:
    """A directory in which the manual's commands run as they stand, with lab hosts behind its host names."""

    def __init__(self, directory, new_host):
        self.directory, self.new_host, self.hosts = directory, new_host, {}
        for name in ("playbooks", "roles", "plugins"):
            (directory / name).symlink_to(CHECKOUT / name)

    def load_inventory(self, page):
        [content] = (yaml.safe_load(text) for text in blocks(page, "yaml") if text.startswith("# inventory.yml"))
        members = content["openclaw_servers"]["hosts"]
        for name, variables in members.items():
            host = self.new_host(OLDEST).configure({"docker": SMALL}, agents={"list": [{"id": "main"}, {"id": "docs"}]})
            age_files(host, 1000, host.write(OLD_NOTES, "old").parent)
            host.write("workspace/projects/plan", "carried")
            host.write("agents/main/sessions/sessions.json", json.dumps({chat(1000001): {}}))
            self.hosts[name.partition(".")[0]], members[name] = host, (variables or {}) | local_variables(host)
        (self.directory / "inventory.yml").write_text(json.dumps(content))

    def run_commands(self, page):
        """Return the rows of each command's summary."""
        lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
        commands = [line for line in lines if line.startswith("ansible-playbook")]
        return [rows(run("sh", "-c", line, cwd=self.directory, env=os.environ | COLLECTIONS)) for line in commands]

    def get_sandbox_settings(self, name):
        return self.hosts[name].config()["agents"]["defaults"]["sandbox"]


@pytest.fixture
def project(tmp_path, new_host):
    return ExampleProject(tmp_path, new_host)


def test_readme_commands_roll_out_report_and_prune(project):
    project.load_inventory("README.md")

    preview, rollout, report, prune = project.run_commands("README.md")

    assert preview["changed"] == rollout["changed"] == report["compliant"] == "1  gateway1.example.com"
    assert project.get_sandbox_settings("gateway1")["mode"] == "all"
    assert prune["removed"] == "0"
    assert (project.hosts["gateway1"].state / OLD_NOTES).exists()


def test_fleet_audit_and_pruning_commands_do_what_the_manual_says(project):
    project.load_inventory("docs/fleet.md")
    support, office = project.hosts.values()

    preview, rollout, rerun = project.run_commands("docs/fleet.md")
    reports = project.run_commands("docs/audit.md")
    project.run_commands("docs/pruning.md")

    both = "2  office.example.com, support.example.com"
    assert [sort_names(each) for each in (preview["changed"], rollout["changed"], rerun["unchanged"])] == [both] * 3
    assert [sort_names(report["compliant"]) for report in reports] == [both] * 2
    assert [project.get_sandbox_settings(name)["mode"] for name in project.hosts] == ["all", "non-main"]
    assert office.config()["agents"]["list"][1]["sandbox"] == {"mode": "off"}
    host_configs = [support.docker.inspect_container(name)["HostConfig"] for name in support.containers()]
    assert [(each["Memory"], each["PidsLimit"]) for each in host_configs] == [(1 << 30, 256)] * 2
    assert [(host.state / OLD_NOTES).exists() for host in (support, office)] == [True, False]
    assert len(list(office.state.glob("sandbox-trash/*/tree/notes"))) == 1


def test_recipe_commands_do_what_the_manual_says(project):
    project.load_inventory("docs/recipes.md")
    [host] = project.hosts.values()

    preview, rollout, rerun, undo_preview, shown, _reset, prune, report = project.run_commands("docs/recipes.md")

    one = "1  support.example.com"
    assert [preview["changed"], rollout["changed"], rerun["unchanged"], undo_preview["changed"]] == [one] * 4
    assert (shown["matches"], prune["removed"], report["compliant"]) == ("1", "1  directory: 1 expired", one)
    [export] = project.directory.glob("openclaw-export/*/support.example.com.tar.gz")
    assert run("tar", "-xOf", export, "--wildcards", "*/projects/plan") == "carried"
    assert list(host.state.glob("sandboxes/agent-main-*")) == []


def sort_names(row):
    count, names = row.split("  ")
    return f"{count}  {', '.join(sorted(names.split(', ')))}"


def test_the_summaries_in_the_manual_are_real_output(new_host, tmp_path):
    support, office = new_host().configure(), new_host(OLDEST)
    office.write("openclaw.json", cases.EXEC_ON_HOST)
    members = {"support": local_variables(support), "office": local_variables(office), "spare": unreachable()}
    hosts = inventory({name: {**each, "openclaw_sandbox_profile": "production"} for name, each in members.items()})
    shown = {}

    def note(page, name, *arguments, **options):
        output = playbook(name, "-i", hosts, *arguments, cwd=tmp_path, **options)
        summary = re.search(r"\*\n\n([A-Z][a-z].*?)\nok: ", output, re.DOTALL)[1]
        for real, plain in {
            str(support.home): "/home/openclaw",
            f"{support.name}-": "openclaw-sbx-",
            str(tmp_path): "/srv/fleet",
            r"workspace-[0-9a-f]{32}": "workspace-0f24e9a8e91dc62c1099fbf5a563b54c",
            r"20[\d-]+T[\d:.]+Z(-[0-9a-f]{6})": "2027-01-04T09:30:00.000Z-ae0a8b",
            r"20[\d-]+T[\d:.]+Z": "2027-01-04T09:30:00.000Z",
        }.items():
            summary = re.sub(real, plain, summary)
        shown[summary] = " ".join((CHECKOUT / "docs" / page).read_text().split())

    note("fleet.md", "production", "-e", '{"openclaw_sandbox_settings": {"scope": "session"}}', fails=True)
    support.create(chat(1000001))
    support.write(Path(support.module("info")["sandboxes"][0]["directory"], "notes"), "x" * (3 << 20))
    only = ["--limit", "support"]
    note("audit.md", "report")
    note("files.md", "session", *only, "-e", "openclaw_session_match=1000001")
    age_everything(support, 24 * 40)
    note("pruning.md", "prune", *only, "-e", "openclaw_prune_directory_idle_days=30")
    note("fleet.md", "undo", *only, "-e", "openclaw_sandbox_allow_downgrade=true")

    stale = [text for text, page in shown.items() if " ".join(text.split()) not in page]
    assert not stale, "The manual lacks this output:\n" + "\n=====\n".join(stale)
