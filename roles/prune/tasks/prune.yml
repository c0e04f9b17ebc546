---
- name: Prune containers and directories
  openclaw_ops.sandbox.sandbox_prune:
    containers: "{{ openclaw_prune_containers | default(omit) }}"
    idle_hours: "{{ openclaw_prune_idle_hours | default(omit) }}"
    max_age_days: "{{ openclaw_prune_max_age_days | default(omit) }}"
    directories: "{{ openclaw_prune_directories | default(omit) }}"
    directory_idle_days: "{{ openclaw_prune_directory_idle_days | default(omit) }}"
    trash_days: "{{ openclaw_prune_trash_days | default(omit) }}"
    max_size: "{{ openclaw_prune_max_size | default(omit) }}"
    restore: "{{ openclaw_prune_restore | default(omit) }}"
    force: "{{ openclaw_prune_force | default(omit) }}"
    quiet: "{{ prune_quiet | default(omit) }}"
  register: prune_result
  failed_when: false  # A failed task would print all that was kept, which may be thousands of items.
