#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_image
short_description: Build, pull or load a sandbox image
version_added: 1.0.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Gets the image if it is absent, rebuilds one that it built when the recipe changes, and loads an archive again when
    that holds another image. It never pulls the images that OpenClaw only builds locally.
  - A new image must run a shell and python3 under OpenClaw's hardening flags. If it cannot, the name stays as it was.
extends_documentation_fragment:
  - openclaw_ops.sandbox.gateway
  - openclaw_ops.sandbox.gateway.engine
options:
  name:
    description:
      - The image, as the config names it.
      - By default it is OpenClaw's default image, which is C(openclaw-sandbox:bookworm-slim) through 2026.9.6. Where
        C(docker.image) pins the default image of another release, it is that one.
    type: str
  backend:
    description: The engine that gets the image.
    type: str
    choices: [docker, podman]
    default: docker
  source:
    description:
      - Where the image comes from. The default is V(load) with a path; V(build) for OpenClaw's default image, or with
        a base or packages; else V(pull).
    type: str
    choices: [build, pull, load]
  base:
    description:
      - The image to build on, with apt, apk or dnf. The default is C(debian:bookworm-slim), or C(debian:trixie-slim)
        for the default image of a release after 2026.9.6.
    type: str
  packages:
    description: What to install besides bash, ca-certificates, curl, git, jq, python3 and ripgrep.
    type: list
    elements: str
  path:
    description: The archive on the host to load, as C(docker save) writes it.
    type: str
  force:
    description: Whether to build, pull or load the image even if it is there. A build then pulls its base too.
    type: bool
    default: false
seealso:
  - module: openclaw_ops.sandbox.sandbox_preflight
  - module: openclaw_ops.sandbox.sandbox_rollout
"""

EXAMPLES = r"""
- name: Build the default image, with one more package
  openclaw_ops.sandbox.sandbox_image:
    packages: [make]

- name: Load an image on a host that reaches no registry
  openclaw_ops.sandbox.sandbox_image:
    name: offline-sandbox:1
    path: /srv/images/offline-sandbox.tar

- name: Rebuild the default image for Podman, with its base's latest updates
  openclaw_ops.sandbox.sandbox_image:
    backend: podman
    force: true
"""

RETURN = r"""
id:
  description: The image's id. In check mode, that of the image that is there now, or null.
  returned: success
  type: str
  sample: "sha256:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
"""

from typing import Any

from ..module_utils._ansible import run_module
from ..module_utils._openclaw.gateway_config import ENGINES
from ..module_utils._operations.image import ImageOptions, ensure_image
from ..module_utils._steps.propose import RECIPE_OPTIONS

OPTIONS: dict[str, dict[str, Any]] = {
    "name": {"type": "str"},
    "backend": {"type": "str", "choices": list(ENGINES), "default": "docker"},
    **RECIPE_OPTIONS,
}


def main() -> None:
    run_module(ensure_image, ImageOptions, OPTIONS)


if __name__ == "__main__":
    main()
