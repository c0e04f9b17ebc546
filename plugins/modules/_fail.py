#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: _fail
short_description: Fail a host that the summary has explained
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Private to this collection. It marks the host as failed or unreachable.
options:
  outcome:
    description: What became of the host.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Fail the host
  openclaw_ops.sandbox._fail:
    outcome: refused
"""

RETURN = r"""#"""
