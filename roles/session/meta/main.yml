---
galaxy_info:
  author: The openclaw_ops.sandbox contributors
  description: Find one session in a fleet, and export or reset its sandbox
  license: MIT
  min_ansible_version: "2.19"
dependencies: []
