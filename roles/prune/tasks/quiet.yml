---
# For prune.yml, which sums the whole fleet up.
- name: Prune the host
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: prune.yml
    prune_quiet: true
