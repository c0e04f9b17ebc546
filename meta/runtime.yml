---
requires_ansible: ">=2.19.0"
action_groups:
  sandbox:
    - sandbox_audit
    - sandbox_config
    - sandbox_container
    - sandbox_directory
    - sandbox_image
    - sandbox_info
    - sandbox_preflight
    - sandbox_prune
    - sandbox_rollout
  _roles:
    - metadata:
        extend_group: [sandbox]
