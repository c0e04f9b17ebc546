---
- name: Prepare the host
  ansible.builtin.import_tasks: as_gateway_user.yml
  vars:
    gateway_tasks: prepare.yml
