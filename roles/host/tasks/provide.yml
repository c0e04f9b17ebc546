---
- name: Stop if the host cannot be made ready
  ansible.builtin.fail:
    msg: "Nothing was installed or changed. {{ host_needs.obstacles | join(' ') }}"
  when: host_needs.obstacles | length > 0

- name: Set up the engine
  ansible.builtin.include_tasks: engine.yml
  when: host_needs.problems | length > 0

- name: Get the images
  openclaw_ops.sandbox.sandbox_image:
    name: "{{ item.name }}"
    backend: "{{ item.backend }}"
    source: "{{ item.source | default(omit, true) }}"
    base: "{{ item.base | default(omit, true) }}"
    packages: "{{ item.packages | default(omit, true) }}"
    path: "{{ item.path | default(omit, true) }}"
    force: "{{ item.force | default(omit) }}"
  loop: "{{ host_needs.images }}"
  loop_control:
    label: "{{ item.name }}"
  when: host_needs.problems | length == 0
