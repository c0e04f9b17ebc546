---
- name: Prepare the host
  ansible.builtin.include_role:
    name: openclaw_ops.sandbox.host

- name: Roll out
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: rollout.yml
    profile_defer: false
