---
galaxy_info:
  author: The openclaw_ops.sandbox contributors
  description: Write a report on the fleet's sandboxes
  license: MIT
  min_ansible_version: "2.19"
dependencies: []
