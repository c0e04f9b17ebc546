"""The collection as a newcomer gets it, away from the checkout."""

import json
import os
import shutil
import sys
import tarfile

import pytest

from tests.lab.fleet import play
from tests.lab.places import CHECKOUT
from tests.lab.tools import CACHE, LATEST_PYTHON, OLDEST, run

# The others build an environment of their own, which takes a download. `make sanity` runs them all.
OFFLINE_SANITY = """
    action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames
    no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path use-compat-six
""".split()  # noqa: SIM905


def isolated(**more):
    return {**os.environ, "PYTHONPATH": "", "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false", **more}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """What a clone would hold if the work tree were committed."""
    folder = tmp_path_factory.mktemp("clone")
    listing = run("git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    for name in filter(os.path.lexists, listing.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    for command in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=lab", "-c", "user.email=lab@localhost", "commit", "-m", "."],
    ):
        run("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def tarball(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    run("ansible-galaxy", "collection", "build", "--output-path", folder, cwd=clone)
    return next(folder.iterdir())


def install(source, folder):
    run("ansible-galaxy", "collection", "install", "--force", "-p", folder, source, env=isolated())
    return folder / "ansible_collections/openclaw_ops/sandbox"


@pytest.mark.parametrize("way", ["tarball", "git", "wheel"])
def test_the_playbooks_run_by_their_collection_name(new_host, clone, tarball, tmp_path, way):
    target = tmp_path / "installed"
    if way == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, clone)  # By way of the sdist.
        run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "-t", target, *tmp_path.glob("*.whl"))
        env = {"PYTHONPATH": str(target), "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "true"}
    else:
        install(tarball if way == "tarball" else f"git+file://{clone}", target)
        env = {"ANSIBLE_COLLECTIONS_PATH": str(target)}
    host = new_host(OLDEST).configure()
    # This Ansible has no copy of the collection, as the one in the development environment does.
    options = {
        "program": LATEST_PYTHON / "bin/ansible-playbook",
        "cwd": tmp_path,
        "env": {"PYTHONPATH": "", **env},
    }

    for name in ("production", "report"):
        play(f"openclaw_ops.sandbox.{name}", host, **options)

    assert host.module("audit", profile="production")["compliant"]
    assert (tmp_path / "openclaw-report/report.html").exists()


def test_the_scenario_to_copy_tries_an_inventory_without_reaching_its_hosts(new_host, tarball, tmp_path):
    project, programs = tmp_path / "project", new_host(OLDEST).home / ".local/bin"
    shutil.copytree(install(tarball, tmp_path / "installed") / "examples/molecule", project / "molecule")
    office = {"openclaw_sandbox_profile": "team", "openclaw_sandbox_agents": {"docs": {"docker": {"pidsLimit": 64}}}}
    hosts = {"office.invalid": {**office, "openclaw_user": "openclaw", "ansible_become": True}}
    (project / "inventory.yml").write_text(json.dumps({"openclaw_servers": {"hosts": hosts}}))
    env = isolated(ANSIBLE_COLLECTIONS_PATH=str(tmp_path / "installed"), PATH=f"{programs}:{os.environ['PATH']}")

    run("molecule", "test", cwd=project, env=env)

    [host] = json.loads((project / "openclaw-report/report.json").read_text())["hosts"]
    assert (host["compliant"], host["proof"]["status"], host["agents"][1]["limits"]["pidsLimit"]) == (
        True,
        "proved",
        64,
    )


def test_the_tarball_holds_nothing_but_the_collection(tarball):
    with tarfile.open(tarball) as archive:
        names = archive.getnames()
    assert [
        name for name in names if "__pycache__" in name or name.startswith((".", "playbooks/collections", "tests/lab"))
    ] == []


def test_sanity_and_the_docs_lint(tarball, tmp_path):
    collection = install(tarball, tmp_path)
    tests = [word for name in OFFLINE_SANITY for word in ("--test", name)]
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    output = run("ansible-test", "sanity", "--local", "--python", version, *tests, cwd=collection, env=isolated())
    assert output.count("Running sanity test") == len(OFFLINE_SANITY)
    run("antsibull-docs", "lint-collection-docs", "--plugin-docs", "--skip-rstcheck", collection, env=isolated())


def test_the_workflow():
    assert run(CACHE / "actionlint/bin/actionlint", CHECKOUT / ".github/workflows/ci.yml") == ""
