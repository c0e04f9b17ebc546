#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: _report
short_description: Write the fleet's report
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Private to this collection. It writes the report's files on the controller, and prints the counts.
options:
  results:
    description: The name of the variable in which each host's result is registered.
    type: str
    required: true
  dest:
    description: The report's folder.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Write the report
  openclaw_ops.sandbox._report:
    results: report_audit
    dest: ./openclaw-report
"""

RETURN = r"""#"""
