---
- name: See what the host lacks
  ansible.builtin.import_tasks: preflight.yml

- name: Provide it
  ansible.builtin.include_tasks: provide.yml
  when: not host_needs.ready
