---
- name: Find a session, and export or reset its sandbox
  hosts: "{{ groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources, openclaw_hosts | default(none)) }}"
  gather_facts: false
  strategy: ansible.builtin.linear  # Its tasks compare the results of all hosts.
  tasks:
    # The role's first module checks its variables, which lets the summary show what is wrong with them.
    - name: Run the role
      ansible.builtin.import_role:
        name: openclaw_ops.sandbox.session
        rolespec_validate: false
