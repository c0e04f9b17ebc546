---
profile_keys: "{{ lookup('ansible.builtin.template', 'sandbox.yml.j2') | from_yaml }}"
profile_sandbox: "{{ profile_keys | combine(openclaw_sandbox_settings | default({}, true)) }}"
# Where the variables are wrong, the module's action says how.
profile_is_usable: >-
  {{ openclaw_sandbox_profile | default(none) in ["personal", "team", "production"]
     and openclaw_sandbox_settings | default({}, true) is mapping }}
