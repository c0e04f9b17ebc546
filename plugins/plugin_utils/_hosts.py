"""Chooses the hosts that the playbooks work on."""

from __future__ import annotations

import difflib
import os
from collections.abc import Mapping, Sequence

from ansible import context
from ansible.errors import AnsibleFilterError
from ansible.inventory.manager import InventoryManager, split_host_pattern

GROUP = "openclaw_servers"
DEFAULT_INVENTORY = "/etc/ansible/hosts"


def gateways(
    groups: Mapping[str, Sequence[str]], sources: Sequence[str], chosen: str | list[str] | None = None
) -> str | list[str]:
    if context.CLIARGS.get("syntax"):  # Linters check a playbook without any inventory.
        return "all"
    if chosen is not None:
        _check_matches(groups, chosen)
        return chosen
    pattern = GROUP if GROUP in groups else "all"
    if groups[pattern]:
        return pattern
    named = [source for source in sources if source != DEFAULT_INVENTORY]
    if pattern == "all" and not named and not os.environ.get("ANSIBLE_INVENTORY"):
        return "localhost"
    raise AnsibleFilterError(
        f"The inventory {', '.join(sources)} has no hosts in {pattern}. Check its path and its syntax."
    )


def _check_matches(groups: Mapping[str, Sequence[str]], pattern: str | list[str]) -> None:
    """Each term must match too, since a mistyped `!canary` would add the very host that it is to leave out."""
    inventory = InventoryManager(loader=None, parse=False)
    for group, hosts in groups.items():
        inventory.add_group(group)
        for host in hosts:
            inventory.add_host(host, group=group)
    for term in (term.lstrip("!&") for term in split_host_pattern(pattern)):
        if term not in groups and not inventory.get_hosts(term):
            close = difflib.get_close_matches(term, [*groups, *groups["all"]], n=1)
            fix = f"Did you mean {close[0]!r}?" if close else "Name a host or a group of the inventory."
            raise AnsibleFilterError(f"openclaw_hosts has {term!r}, which matches no host. {fix}")
    if not (split_host_pattern(pattern) and inventory.get_hosts(pattern)):
        raise AnsibleFilterError(f"openclaw_hosts is {pattern!r}, which leaves no host. Correct it, or leave it out.")
