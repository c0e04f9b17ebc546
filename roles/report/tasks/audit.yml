---
- name: Audit and inspect the host
  openclaw_ops.sandbox.sandbox_audit:
    profile: "{{ openclaw_sandbox_profile | default(omit) }}"
    sandbox: "{{ openclaw_sandbox_settings | default(omit) }}"
    agents: "{{ openclaw_sandbox_agents | default(omit) }}"
    session: "{{ openclaw_session_settings | default(omit) }}"
    tools: "{{ openclaw_tool_settings | default(omit) }}"
    agent_tools: "{{ openclaw_agent_tool_settings | default(omit) }}"
    exclusive: "{{ openclaw_sandbox_exclusive | default(omit) }}"
    exempt_agents: "{{ openclaw_sandbox_exempt_agents | default(omit) }}"
    share: "{{ openclaw_sandbox_share | default(omit) }}"
    public_memory: "{{ openclaw_sandbox_public_memory | default(omit) }}"
    manual_changes: "{{ openclaw_sandbox_manual_changes | default(omit) }}"
    inspect: true
    prove: "{{ openclaw_report_prove | default(omit) }}"
    quiet: true
  register: report_audit
  # The report shows such a host as unknown.
  ignore_errors: true
  ignore_unreachable: true
