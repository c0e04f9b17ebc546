#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: _session_targets
short_description: Choose the sessions that an export or a reset takes
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Private to this collection. It gives the C(sessions) by host, and a new private C(folder) for their files.
options:
  results:
    description: The name of the variable in which each host's result is registered.
    type: str
    required: true
  match:
    description: What was searched for.
    type: str
    required: true
  job:
    description: What is to be done.
    type: str
    required: true
  dest:
    description: The folder for exports.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Choose the sessions
  openclaw_ops.sandbox._session_targets:
    results: session_result
    match: "1000001"
    job: export
    dest: ./openclaw-export
"""

RETURN = r"""#"""
