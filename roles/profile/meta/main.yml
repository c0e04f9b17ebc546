---
galaxy_info:
  author: The openclaw_ops.sandbox contributors
  description: Put a sandbox profile in force
  license: MIT
  min_ansible_version: "2.19"
dependencies: []
