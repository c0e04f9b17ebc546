---
- name: Roll out the team profile
  ansible.builtin.import_playbook: rollout.yml
  vars:
    openclaw_sandbox_profile: team
    profile_of_playbook: team
