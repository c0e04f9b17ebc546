---
- name: Look for the session
  openclaw_ops.sandbox.sandbox_info:
    sessions: ["{{ openclaw_session_match | default('') | string }}"]
    quiet: true
  register: session_result
  # The summary shows such a host, and fails it.
  ignore_errors: true
  ignore_unreachable: true
