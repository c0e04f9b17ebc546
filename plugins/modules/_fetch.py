#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: _fetch
short_description: Bring a file to the controller in parts
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Private to the roles of this collection. Under C(become), M(ansible.builtin.fetch) holds a file in memory several
    times over, on the host too.
options:
  src:
    description: The file on the host.
    type: path
    required: true
  dest:
    description: A new file on the controller, which only its owner can read.
    type: path
    required: true
  offset:
    description: Where a part begins. The action sets it.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: Fetch the archive
  openclaw_ops.sandbox._fetch:
    src: /home/openclaw/main.tar.gz
    dest: /srv/exports/main.tar.gz
"""

RETURN = r"""
dest:
  description: The file on the controller.
  returned: success
  type: str
"""

import base64
import os

from ansible.module_utils.basic import AnsibleModule

_PART = 8 << 20


def main() -> None:
    paths = {name: {"type": "path", "required": True} for name in ("src", "dest")}
    module = AnsibleModule(argument_spec={**paths, "offset": {"type": "int", "default": 0}})
    try:
        with open(module.params["src"], "rb") as file:
            status, part = os.fstat(file.fileno()), os.pread(file.fileno(), _PART, module.params["offset"])
    except OSError as error:
        module.fail_json(msg=f"Cannot read {module.params['src']}: {error.strerror}. Run again.")
    module.exit_json(content=base64.b64encode(part).decode(), size=status.st_size, modified=status.st_mtime_ns)


if __name__ == "__main__":
    main()
