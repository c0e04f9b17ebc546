# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
name: profile_keys
short_description: Give the keys that a profile sets
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Gives the keys of C(agents.defaults.sandbox) that a profile sets, from the table that the modules use too.
options:
  _input:
    description: The profile.
    type: str
    choices: [personal, team, production]
    required: true
"""

EXAMPLES = r"""
sandbox: "{{ 'production' | openclaw_ops.sandbox.profile_keys }}"
"""

RETURN = r"""
_value:
  description: The keys, with their values.
  type: dict
"""

from collections.abc import Callable

from ansible.errors import AnsibleFilterError

from ..module_utils._policy.profiles import PROFILES


def profile_keys(name: str) -> dict[str, str]:
    if name not in PROFILES:
        raise AnsibleFilterError(f"{name!r} is not a profile. Use one of: {', '.join(PROFILES)}.")
    return dict(PROFILES[name].sandbox)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., dict[str, str]]]:
        return {"profile_keys": profile_keys}
