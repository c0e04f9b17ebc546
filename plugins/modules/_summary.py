#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: _summary
short_description: Print a playbook's summary
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Private to this collection. It prints after the last batch, or after one that must be the last.
options:
  results:
    description: The name of the variable in which each host's result is registered.
    type: str
    required: true
  job:
    description: The kind of summary.
    type: str
    required: true
  title:
    description: Its first line.
    type: str
    required: true
  tolerated:
    description: The percentage of a batch that may be lost.
    type: float
    default: 0
"""

EXAMPLES = r"""
- name: Sum up
  openclaw_ops.sandbox._summary:
    job: prune
    title: Prune
    results: prune_result
"""

RETURN = r"""#"""
