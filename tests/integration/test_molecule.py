"""Runs the molecule scenarios among the other tests, so that they share the lab's caches and workers."""

import subprocess

import pytest

from tests.lab.places import CHECKOUT

SCENARIOS = sorted(path.parent.name for path in CHECKOUT.glob("extensions/molecule/*/molecule.yml"))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_molecule_scenario_passes(scenario):
    process = subprocess.run(["molecule", "test", "--scenario-name", scenario], cwd=CHECKOUT, stdin=subprocess.DEVNULL)
    assert process.returncode == 0
