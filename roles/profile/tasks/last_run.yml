---
- name: Read the hosts' records
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: record.yml

- name: Find the newest run that changed a config  # noqa: run-once[task]
  openclaw_ops.sandbox._last_run:
    results: profile_audit
  run_once: true
  register: profile_last_run

- name: Keep it for the next play  # noqa: run-once[task]
  ansible.builtin.set_fact:
    profile_run_to_undo: "{{ profile_last_run }}"
  run_once: true
  delegate_to: localhost
  delegate_facts: true
