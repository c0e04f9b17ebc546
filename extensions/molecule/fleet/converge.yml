---
- name: Give the sound hosts their own profiles
  ansible.builtin.import_playbook: ../../../playbooks/rollout.yml
  vars:
    openclaw_hosts: busy,latest,oldest,tended
