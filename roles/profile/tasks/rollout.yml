---
- name: Put the profile in force
  openclaw_ops.sandbox.sandbox_rollout:
    profile: "{{ openclaw_sandbox_profile }}"
    sandbox: "{{ profile_sandbox }}"
    agents: "{{ openclaw_sandbox_agents | default(omit) }}"
    session: "{{ openclaw_session_settings | default(omit) }}"
    tools: "{{ openclaw_tool_settings | default(omit) }}"
    agent_tools: "{{ openclaw_agent_tool_settings | default(omit) }}"
    escapes: "{{ openclaw_sandbox_escapes | default(omit) }}"
    exempt_agents: "{{ openclaw_sandbox_exempt_agents | default(omit) }}"
    allow_downgrade: "{{ openclaw_sandbox_allow_downgrade | default(omit) }}"
    wait: "{{ openclaw_sandbox_wait | default(omit) }}"
    force: "{{ openclaw_sandbox_force | default(omit) }}"
    restart_command: "{{ openclaw_sandbox_restart_command | default(omit) }}"
    gateway_timeout: "{{ openclaw_sandbox_gateway_timeout | default(omit) }}"
    provision: "{{ openclaw_sandbox_provision | default(omit) }}"
    images: "{{ openclaw_sandbox_images | default(omit) }}"
    join_docker_group: "{{ openclaw_sandbox_join_docker_group | default(omit) }}"
    defer: "{{ profile_defer }}"
    defer_restart: "{{ gateway_as_root is not defined }}"
    gateway_user: "{{ profile_result.user if gateway_as_root is defined else omit }}"
  register: profile_result
