---
- name: Prepare the host, and then roll out
  ansible.builtin.include_tasks: prepare.yml
  when: not profile_result.needs_root

- name: Roll out as root, who alone can restart the gateway
  ansible.builtin.include_tasks: as_root.yml
  when: profile_result.needs_root | default(false)
