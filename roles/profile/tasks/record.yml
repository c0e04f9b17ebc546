---
- name: Read the rollout record
  openclaw_ops.sandbox.sandbox_audit:
    quiet: true
  register: profile_audit
  # The next task stops the run for such a host.
  ignore_errors: true
  ignore_unreachable: true
