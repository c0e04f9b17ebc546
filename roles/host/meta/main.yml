---
galaxy_info:
  author: The openclaw_ops.sandbox contributors
  description: Install the engine and the images that sandboxes need
  license: MIT
  min_ansible_version: "2.19"
dependencies: []
