---
- name: Roll out
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: rollout.yml
    gateway_as_root: true
    profile_defer: false
