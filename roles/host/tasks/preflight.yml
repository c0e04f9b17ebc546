---
- name: Check the config, the engine and the images
  openclaw_ops.sandbox.sandbox_preflight:
    profile: "{{ openclaw_sandbox_profile | default(omit) }}"
    sandbox: "{{ openclaw_sandbox_settings | default(omit) }}"
    agents: "{{ openclaw_sandbox_agents | default(omit) }}"
    session: "{{ openclaw_session_settings | default(omit) }}"
    tools: "{{ openclaw_tool_settings | default(omit) }}"
    agent_tools: "{{ openclaw_agent_tool_settings | default(omit) }}"
    exclusive: "{{ openclaw_sandbox_exclusive | default(omit) }}"
    undo: "{{ profile_undo | default(omit) }}"
    escapes: "{{ openclaw_sandbox_escapes | default(omit) }}"
    exempt_agents: "{{ openclaw_sandbox_exempt_agents | default(omit) }}"
    share: "{{ openclaw_sandbox_share | default(omit) }}"
    public_memory: "{{ openclaw_sandbox_public_memory | default(omit) }}"
    manual_changes: "{{ openclaw_sandbox_manual_changes | default(omit) }}"
    allow_downgrade: "{{ openclaw_sandbox_allow_downgrade | default(omit) }}"
    join_docker_group: "{{ openclaw_sandbox_join_docker_group | default(omit) }}"
    force: "{{ openclaw_sandbox_force | default(omit) }}"
    restart_command: "{{ openclaw_sandbox_restart_command | default(omit) }}"
    images: "{{ openclaw_sandbox_images | default(omit) }}"
  register: host_needs
