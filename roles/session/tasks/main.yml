---
- name: Search the host
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: find.yml

- name: Choose the sessions to work on  # noqa: run-once[task]
  openclaw_ops.sandbox._session_targets:
    results: session_result
    match: "{{ openclaw_session_match | default('') }}"
    job: "{{ openclaw_session_action }}"
    dest: "{{ openclaw_session_dir }}"
  run_once: true
  register: session_targets

- name: Export or reset them
  ansible.builtin.include_tasks: act.yml
  when: inventory_hostname in session_targets.sessions

- name: Sum up  # noqa: run-once[task]
  openclaw_ops.sandbox._summary:
    job: session
    title: Session {{ openclaw_session_match | default('') }}
    results: session_result
  run_once: true
  register: session_summary

- name: Fail the hosts that went wrong
  openclaw_ops.sandbox._fail:
    outcome: "{{ session_summary.lost[inventory_hostname] }}"
  when: inventory_hostname in session_summary.lost
