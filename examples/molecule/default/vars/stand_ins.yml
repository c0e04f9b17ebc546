---
# As extra variables these beat the inventory's, so that no real host is reached. Each host is a folder here.
stand_in: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/hosts/{{ inventory_hostname }}"

ansible_connection: local
ansible_become: false
ansible_python_interpreter: "{{ ansible_playbook_python }}"
openclaw_user: "{{ lookup('ansible.builtin.pipe', 'id -un') }}"
openclaw_gateway_container: null
openclaw_sandbox_bin: null
openclaw_sandbox_release: null
openclaw_sandbox_restart_command: null
openclaw_sandbox_join_docker_group: false
openclaw_sandbox_provision: false
# Add any variable that your settings refer to as ${VAR}.
openclaw_environment:
  OPENCLAW_HOME: "{{ stand_in }}"
  OPENCLAW_STATE_DIR: "{{ stand_in }}/.openclaw"
  OPENCLAW_CONFIG_PATH: "{{ stand_in }}/.openclaw/openclaw.json"
