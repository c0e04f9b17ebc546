---
- name: Roll out the production profile
  ansible.builtin.import_playbook: rollout.yml
  vars:
    openclaw_sandbox_profile: production
    profile_of_playbook: production
