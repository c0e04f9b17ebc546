---
- name: Give each host a stand-in
  hosts: "{{ groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources, openclaw_hosts | default(none)) }}"
  gather_facts: false
  vars:
    # Put a copy of a host's config here to start from that.
    own_config: "{{ playbook_dir }}/configs/{{ inventory_hostname }}.json"
    agents: >-
      {{ dict(main={}) | combine(openclaw_sandbox_agents | default({}), openclaw_agent_tool_settings | default({}))
         | map("lower") | unique }}
  tasks:
    - name: Make its state directory
      ansible.builtin.file:
        path: "{{ openclaw_environment.OPENCLAW_STATE_DIR }}"
        state: directory
        mode: "0700"

    - name: Copy its config
      ansible.builtin.copy:
        src: "{{ own_config }}"
        dest: "{{ openclaw_environment.OPENCLAW_CONFIG_PATH }}"
        mode: "0600"
      when: own_config is exists

    - name: Or write one with the agents that the inventory names
      ansible.builtin.template:
        src: openclaw.json.j2
        dest: "{{ openclaw_environment.OPENCLAW_CONFIG_PATH }}"
        mode: "0600"
      when: own_config is not exists
