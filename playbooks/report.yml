---
- name: Report on the fleet's sandboxes
  hosts: "{{ groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources, openclaw_hosts | default(none)) }}"
  gather_facts: false
  strategy: ansible.builtin.linear  # Its tasks compare the results of all hosts.
  tasks:
    # The role's module checks its variables, which lets the report show what is wrong with them.
    - name: Audit the hosts, and write the report
      ansible.builtin.import_role:
        name: openclaw_ops.sandbox.report
        rolespec_validate: false
