---
- name: Audit the host
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: audit.yml

- name: Write the report on the controller  # noqa: run-once[task]
  openclaw_ops.sandbox._report:
    results: report_audit
    dest: "{{ openclaw_report_dir }}"
  run_once: true

- name: Fail the hosts on which the profile is not known to hold
  ansible.builtin.fail:
    msg: The host is not compliant, or could not be audited. See the report.
  when:
    - openclaw_report_fail_on_noncompliance | bool
    - report_audit.compliant | default(none) is not true
