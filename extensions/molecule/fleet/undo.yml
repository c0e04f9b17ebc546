---
- name: Undo the change, on whichever hosts it reached
  ansible.builtin.import_playbook: ../../../playbooks/undo.yml
  vars:
    openclaw_hosts: busy,latest,oldest,tended

- name: Check the undo
  ansible.builtin.import_playbook: check_limit.yml
  vars:
    limit: 256
