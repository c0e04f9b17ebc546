---
galaxy_info:
  author: The openclaw_ops.sandbox contributors
  description: Remove expired sandboxes without losing work
  license: MIT
  min_ansible_version: "2.19"
dependencies: []
