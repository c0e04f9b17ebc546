#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_preflight
short_description: Say what a host lacks before it can run sandboxes
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Changes nothing. The R(host role, ansible_collections.openclaw_ops.sandbox.host_role) acts on its answer.
  - With O(profile), it also refuses what the rollout would refuse in the config, before anything is installed.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
  - openclaw_ops.sandbox.gateway.inventory
  - openclaw_ops.sandbox.gateway.proposal
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  profile:
    description: The profile to prepare for. Without it, the host is prepared for its agents as they are configured.
    type: str
    choices: [personal, team, production]
seealso:
  - module: openclaw_ops.sandbox.sandbox_image
  - module: openclaw_ops.sandbox.sandbox_rollout
"""

EXAMPLES = r"""
- name: See whether the host is ready for production
  openclaw_ops.sandbox.sandbox_preflight:
    profile: production
  register: needs

- name: Fail unless the host can run its agents as they are configured
  openclaw_ops.sandbox.sandbox_preflight:
  register: needs
  failed_when: not needs.ready
"""

RETURN = r"""
ready:
  description: Whether the host lacks nothing.
  returned: success
  type: bool
  sample: false
missing:
  description: What is not installed, out of V(docker), V(podman) and V(python) (the docker package).
  returned: success
  type: list
  elements: str
  sample: [podman, python]
engines:
  description: By backend, its C(address), its C(socket) and the C(problem) that the gateway would have with it.
  returned: success
  type: dict
  sample: {docker: {address: "unix:///var/run/docker.sock", socket: /var/run/docker.sock, problem: null}}
problems:
  description: The engines' problems.
  returned: success
  type: list
  elements: str
  sample: []
obstacles:
  description: What no install would mend, such as a user without a right to Docker. The host role stops at these.
  returned: success
  type: list
  elements: str
  sample: []
  version_added: 1.1.0
images:
  description: The images that are due, as arguments for M(openclaw_ops.sandbox.sandbox_image).
  returned: success
  type: list
  elements: dict
  sample: [{name: "openclaw-sandbox:bookworm-slim", backend: docker}]
user:
  description: The gateway's user.
  returned: success
  type: str
  sample: openclaw
subordinate_ids:
  description: A free range for C(/etc/subuid) and C(/etc/subgid), if Podman is needed and that user has none.
  returned: success
  type: str
  sample: 165536-231071
  version_added: 1.1.0
runtime_dir:
  description: That user's E(XDG_RUNTIME_DIR).
  returned: success
  type: str
  sample: /run/user/1000
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._operations.preflight import preflight
from ..module_utils._steps.propose import PROFILE_OPTIONS, ProfileOptions

OPTIONS: dict[str, dict[str, Any]] = PROFILE_OPTIONS


def main() -> None:
    run_module(preflight, ProfileOptions, OPTIONS, read_only=True)


if __name__ == "__main__":
    main()
