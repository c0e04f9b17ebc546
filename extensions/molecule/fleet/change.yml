---
- name: Change one host
  ansible.builtin.import_playbook: ../../../playbooks/rollout.yml
  vars:
    openclaw_hosts: tended
    openclaw_sandbox_settings:
      docker: {pidsLimit: 64}

- name: Check the change
  ansible.builtin.import_playbook: check_limit.yml
  vars:
    limit: 64
