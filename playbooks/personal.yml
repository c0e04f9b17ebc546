---
- name: Roll out the personal profile
  ansible.builtin.import_playbook: rollout.yml
  vars:
    openclaw_sandbox_profile: personal
    profile_of_playbook: personal
