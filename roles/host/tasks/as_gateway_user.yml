---
# Every role of the collection reaches the gateway through this file. `gateway_tasks` is one of the calling role's own.
- name: See whether the play names a user to become
  openclaw_ops.sandbox._play_user:
  register: host_play_user
  when: openclaw_user is not defined

# A play's `become: true` alone asks for root, and does not say that the gateway is root's.
- name: Work as the gateway's user
  become: "{{ host_user is not none }}"
  become_user: "{{ host_user or 'root' }}"
  # Through a group of their own, and without those that are unset, these leave the play's defaults in force.
  module_defaults:
    group/openclaw_ops.sandbox._roles: "{{ host_defaults | dict2items | rejectattr('value', 'none') | items2dict }}"
  vars:
    host_user: "{{ 'root' if gateway_as_root is defined else openclaw_user | default(host_play_user.user) }}"
    host_defaults:
      env: "{{ openclaw_environment | default(none) }}"
      openclaw_bin: "{{ openclaw_sandbox_bin | default(none) }}"
      openclaw_version: "{{ openclaw_sandbox_release | default(none) }}"
      gateway_container: "{{ openclaw_gateway_container | default(none) }}"
  block:
    - name: Run the calling role's tasks
      ansible.builtin.import_tasks: "{{ role_path }}/tasks/{{ gateway_tasks }}"
