#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: _last_run
short_description: Find the run that an undo takes back
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Private to this collection. It gives that C(run) and its C(hosts), and fails if any host's record is unknown.
options:
  results:
    description: The name of the variable in which each host's result is registered.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Find the last run
  openclaw_ops.sandbox._last_run:
    results: profile_audit
"""

RETURN = r"""#"""
