---
- name: Fail unless every host complies
  ansible.builtin.import_playbook: openclaw_ops.sandbox.report
  vars:
    openclaw_report_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_PROJECT_DIRECTORY') }}/openclaw-report"
    openclaw_report_fail_on_noncompliance: true
