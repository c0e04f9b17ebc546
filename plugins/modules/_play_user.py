#!/usr/bin/python
# SPDX-License-Identifier: MIT

from __future__ import annotations

DOCUMENTATION = r"""
module: _play_user
short_description: Say whether the play names a user to become
version_added: 1.1.0
author: The openclaw_ops.sandbox contributors (!UNKNOWN)
description:
  - Private to the roles of this collection. It runs on the controller, and changes nothing.
"""

EXAMPLES = r"""
- name: See whether the play names a user to become
  openclaw_ops.sandbox._play_user:
  register: play_user
"""

RETURN = r"""
user:
  description: The C(become_user). It is null without C(become), or where it was left to its default.
  returned: success
  type: str
"""
