---
- name: Prune the host
  ansible.builtin.import_tasks: ../../host/tasks/as_gateway_user.yml
  vars:
    gateway_tasks: prune.yml

- name: Sum up
  ansible.builtin.debug:
    msg: "{{ prune_result.summary }}"
  when: prune_result.summary is defined

- name: Fail if the prune did
  ansible.builtin.fail:
    msg: "{{ prune_result.msg }}"
  when: prune_result.msg is defined
