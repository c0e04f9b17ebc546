---
- name: Learn the system's packages and services
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", distribution, pkg_mgr, service_mgr]

- name: Install what is missing
  ansible.builtin.import_tasks: packages.yml

- name: Let the gateway reach Docker
  ansible.builtin.include_tasks: docker.yml
  when: host_needs.engines.docker.problem | default(none) is not none

- name: Let the modules reach Podman
  ansible.builtin.include_tasks: podman.yml
  when: host_needs.engines.podman.problem | default(none) is not none

- name: Look again
  ansible.builtin.import_tasks: preflight.yml

- name: Stop if the engine is still out of reach
  ansible.builtin.fail:
    msg: "The config was not touched. {{ host_needs.problems | join(' ') }}"
  when:
    - host_needs.problems | length > 0
    - not (ansible_check_mode and host_steps | select("changed") | list)
