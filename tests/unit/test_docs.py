"""The docs say what the code does."""

import importlib
import re

import pytest
import yaml
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._ansible import SHARED_OPTIONS
from ansible_collections.openclaw_ops.sandbox.plugins.module_utils._policy.findings import SEVERITIES
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._metrics import metrics as metrics_of
from ansible_collections.openclaw_ops.sandbox.plugins.plugin_utils._report import fleet_report

from tools import role_docs
from tools.reference import MODULES, ROLES, ROOT, block, options_of, page

PAGES = [
    ROOT / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
    ROOT / "CONTRIBUTING.md",
    *ROOT.glob("roles/*/README.md"),
]
NO_VARIABLES = {f"openclaw_{word}" for word in ("bin", "version", "servers", "ops", "cli", "lock", "backup")}


def essentials(options):
    return {
        name: (
            *(option.get(key) for key in ("type", "elements", "choices", "default", "required")),
            essentials(option.get("suboptions") or option.get("options") or {}),
        )
        for name, option in options.items()
    }


def role_variables():
    specs = (yaml.safe_load((role / "meta/argument_specs.yml").read_text()) for role in ROLES)
    return {name for spec in specs for name in spec["argument_specs"]["main"]["options"]}


def variables_in(files):
    names = {name for file in files for name in re.findall(r"\bopenclaw_[a-z_]+\b(?!\.sandbox|/)", file.read_text())}
    return names - NO_VARIABLES


@pytest.mark.parametrize("module", MODULES, ids=lambda path: path.stem)
def test_a_modules_docs_match_its_argument_spec(module):
    spec = importlib.import_module(f"ansible_collections.openclaw_ops.sandbox.plugins.modules.{module.stem}").OPTIONS
    assert essentials(options_of(module)) == essentials({**SHARED_OPTIONS, **spec})
    assert module.stem in yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"]["sandbox"]


def test_the_roles_use_just_the_variables_that_they_declare():
    assert variables_in([*ROOT.glob("roles/*/tasks/*"), *ROOT.glob("roles/*/vars/*")]) == role_variables()


def test_docs_and_messages_name_only_variables_that_exist():
    known = role_variables() | variables_in(ROOT.glob("playbooks/*.yml"))
    metrics = {
        "openclaw_sandbox_",
        "openclaw_prune_",
        *re.findall(r"# TYPE (\S+)", metrics_of(fleet_report([], {}, []))),
    }
    assert variables_in([*PAGES, *ROOT.glob("plugins/**/*.py")]) - known - metrics == set()


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs/reference.md").read_text() == page(), "Run `make docs`."


def test_the_roles_defaults_and_readmes_are_up_to_date():
    assert [path for path, text in role_docs.files() if path.read_text() != text] == [], "Run `make docs`."


def test_the_changelog_has_this_version():
    releases = yaml.safe_load((ROOT / "changelogs/changelog.yaml").read_text())["releases"]
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert (version in releases, f"## v{version}" in (ROOT / "CHANGELOG.md").read_text().replace("\\", "")) == (
        True,
        True,
    )


def undocumented(result, documented, path=""):
    for name, value in result.items():
        if name not in documented:
            yield path + name
        elif "contains" in documented[name]:
            for inner in value if isinstance(value, list) else filter(None, [value]):
                yield from undocumented(inner, documented[name]["contains"], f"{path}{name}.")


def test_each_result_is_documented(fake_host, tmp_path):
    host = fake_host().configure({"mode": "all", "workspaceAccess": "rw"})
    host.write("workspace/notes")
    host.provision(agents=["main"])
    results = [
        ("rollout", host.rollout(carry=["notes"], provision=True)),
        ("audit", host.audit(inspect=True, sandbox={"scope": "session"})),
        ("info", host.info(sessions=["agent:main:main", "7"], sizes=True)),
        ("config", host.set(sandbox={"prune": {"idleHours": 1}})),
        ("directory", host.directory(agents=["main"], state="absent", dest=str(tmp_path / "a.tar"))),
        ("directory", host.directory(agents=["main"], carry=["notes"])),
    ]
    for name, result in results:
        documented = yaml.safe_load(block(ROOT / f"plugins/modules/sandbox_{name}.py", "RETURN"))
        assert set(undocumented(result, documented)) == {"changed"} | ({"diff"} & result.keys())


def test_each_promise_names_tests_that_exist():
    files = list(ROOT.glob("tests/*/test_*.py"))
    known = {name for file in files for name in (file.name, *re.findall(r"^def (test_\w+)", file.read_text(), re.M))}
    named = set(re.findall(r"`(test_[\w.]+)`", (ROOT / "docs/promises.md").read_text()))
    assert (len(named) > 30, named - known) == (True, set())


def test_every_finding_is_explained():
    rows = re.findall(r"^\| `([a-z-]+)` \| (\w+) \|", (ROOT / "docs/audit.md").read_text(), re.MULTILINE)
    assert rows == [(name, severity) for severity, names in SEVERITIES.items() for name in names]


def test_every_message_in_the_troubleshooting_page_exists():
    source = re.sub(r'"\s+f?"', "", " ".join(file.read_text() for file in ROOT.glob("plugins/**/*.py")))
    messages = re.findall(r"^\| `([^`]+)` \|", (ROOT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    assert len(messages) > 10
    assert [message for message in messages if message not in source] == []


@pytest.mark.parametrize("file", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(file):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", file.read_text()):
        linked = file.parent / target if target else file
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
