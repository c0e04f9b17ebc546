---
# On a host that lacks nothing, this one module execution is all.
- name: Roll out, unless the host must be prepared first
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: rollout.yml
    profile_defer: true

- name: Do what the rollout waits for, and go on with it
  ansible.builtin.include_tasks: resume.yml
  when: profile_result.deferred | default(false)
