---
- name: Roll out production
  ansible.builtin.import_playbook: ../../../playbooks/production.yml
