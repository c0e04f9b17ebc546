"""Checks the variables that a role of this collection runs with."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError, AnsibleValueOmittedError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.yaml import yaml_load
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._openclaw.schema import suggestion
from ..module_utils._openclaw.words import MODES, is_weaker
from ..module_utils._policy.profiles import PROFILES

PLAYBOOK_VARIABLES = ("openclaw_hosts", "openclaw_sandbox_batches", "openclaw_sandbox_max_fail_percentage")
_ROLES = Path(__file__).parents[2] / "roles"
_PREFIX = "openclaw_"
_OUR_FAMILIES = ("sandbox", "prune", "report", "session", "tool", "agent")  # The rest is OpenClaw's installer's.
_LONG = 8  # After its family, a name this long is recognisable with two letters wrong.


def variable_problems(variables: Mapping[str, Any], template: Callable[[Any], Any], role: str) -> list[str]:
    """`template` evaluates a value, and raises if that refers to something undefined."""
    spec, given, problems = _spec(role), {}, []
    for name in spec.keys() & variables.keys():
        try:
            given[name] = template(variables[name])
        except AnsibleValueOmittedError:
            continue
        except AnsibleError as error:
            problems.append(f"{name} cannot be worked out: {str(error).rstrip('.')}. Correct the variable.")
    optional = {name: {**option, "required": False} for name, option in spec.items()}  # The module asks for those.
    errors = ArgumentSpecValidator(optional).validate(given, validate_role_argument_spec=True).error_messages
    problems += [f"{error[0].upper()}{error[1:].rstrip('.')}. Correct the variable." for error in errors]
    others = [name for name in variables if _looks_like_ours(name) and name not in spec]
    if others:
        known = {*PLAYBOOK_VARIABLES, *(name for folder in _ROLES.iterdir() for name in _spec(folder.name))}
        problems += near_misses(others, known)
    return problems


def _looks_like_ours(name: str) -> bool:
    return name.startswith("open") or "claw" in name[: len(_PREFIX)]


def _spec(role: str) -> dict[str, Any]:
    specs = yaml_load((_ROLES / role / "meta/argument_specs.yml").read_text())
    return dict(specs["argument_specs"]["main"]["options"])


def near_misses(names: Collection[str], known: Collection[str]) -> Iterator[str]:
    for name in sorted(set(names).difference(known)):
        meant = [ours for ours in sorted(known) if _is_near(name, ours)]
        if meant:
            nearest = min(meant, key=lambda ours: _distance(name, ours))
            yield f"{name} is not a variable of this collection. Did you mean {nearest}? If not, rename it."


def _is_near(name: str, ours: str) -> bool:
    family, _underscore, rest = name.removeprefix(_PREFIX).partition("_")
    in_family = name.startswith(_PREFIX) and family in _OUR_FAMILIES and bool(rest)
    allowed = 2 if in_family and len(rest) >= _LONG else 1
    if abs(len(name) - len(ours)) <= allowed and _distance(name, ours) <= allowed:
        return True
    words = ours.split("_")
    with_a_word_less = ("_".join(words[:index] + words[index + 1 :]) for index in range(2, len(words)))
    return in_family and (name in with_a_word_less or name.replace("_sandbox_", "_", 1) == ours)


def _distance(left: str, right: str) -> int:
    """How many letters must be added, dropped, replaced or swapped."""
    rows = [list(range(len(right) + 1))]
    for i, letter in enumerate(left, 1):
        row = [i]
        for j, other in enumerate(right, 1):
            costs = [rows[-1][j] + 1, row[-1] + 1, rows[-1][j - 1] + (letter != other)]
            if i > 1 and j > 1 and (left[i - 2], letter) == (other, right[j - 2]):
                costs.append(rows[-2][j - 2] + 1)
            row.append(min(costs))
        rows.append(row)
    return rows[-1][-1]


def profile_problems(profile: Any, of_playbook: Any, of_inventory: Any, allow_downgrade: Any) -> list[str]:
    """`profile` is the one in effect. A playbook's own beats the inventory's, and `-e` beats both."""
    if of_playbook and profile != of_playbook:
        return [f"An extra variable names the profile {profile}, and this is {of_playbook}.yml. Run rollout.yml."]
    if profile is None or of_inventory in (None, profile) or boolean(allow_downgrade or False):
        return []
    if str(of_inventory) not in PROFILES:
        return [
            f"The inventory's openclaw_sandbox_profile is {of_inventory!r}. {suggestion(str(of_inventory), PROFILES)}"
        ]
    if is_weaker(PROFILES[profile].mode, PROFILES[of_inventory].mode, MODES):
        return [
            f"The inventory gives this host {of_inventory}, and {profile} is weaker. Run rollout.yml or, if that is "
            "meant, set openclaw_sandbox_allow_downgrade."
        ]
    return []
