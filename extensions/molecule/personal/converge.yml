---
- name: Roll out personal
  ansible.builtin.import_playbook: ../../../playbooks/personal.yml
