---
# If your inventory names no profiles, import the playbook of one, such as openclaw_ops.sandbox.production.
- name: Roll out each host's profile
  ansible.builtin.import_playbook: openclaw_ops.sandbox.rollout
