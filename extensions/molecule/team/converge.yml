---
- name: Roll out team
  ansible.builtin.import_playbook: ../../../playbooks/team.yml
