---
- name: Find the last run that changed a config
  hosts: "{{ groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources, openclaw_hosts | default(none)) }}"
  gather_facts: false
  strategy: ansible.builtin.linear  # Its tasks compare the results of all hosts.
  tasks:
    - name: Ask every host
      ansible.builtin.import_role:
        name: openclaw_ops.sandbox.profile
        tasks_from: last_run

- name: Take it back on the hosts that it changed
  ansible.builtin.import_playbook: rollout.yml
  vars:
    profile_undo: "{{ hostvars.localhost.profile_run_to_undo.run }}"
    profile_hosts: "{{ hostvars.localhost.profile_run_to_undo.hosts | default(['!all'], true) }}"
