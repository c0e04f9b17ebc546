---
- name: Remove the stand-ins
  hosts: "{{ groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources, openclaw_hosts | default(none)) }}"
  gather_facts: false
  tasks:
    - name: Remove the host's folder
      ansible.builtin.file:
        path: "{{ stand_in }}"
        state: absent
