# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
name: gateways
short_description: Choose the hosts that the playbooks work on
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Gives the group C(openclaw_servers) where the inventory has it, else every host.
  - Gives C(localhost) only if no inventory was named, so that a mistyped C(-i) never configures the controller.
positional: sources, chosen
options:
  _input:
    description: The C(groups) variable.
    type: dict
    required: true
  sources:
    description: The C(ansible_inventory_sources) variable.
    type: list
    elements: str
    required: true
  chosen:
    description: A host pattern to give instead. It is an error if any part of it matches nothing.
    type: raw
    version_added: 1.1.0
"""

EXAMPLES = r"""
- name: Work on the gateways
  hosts: "{{ groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources) }}"
  tasks: []
"""

RETURN = r"""
_value:
  description: A host pattern.
  type: str
"""

from collections.abc import Callable

from ..plugin_utils._hosts import gateways


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"gateways": gateways}
