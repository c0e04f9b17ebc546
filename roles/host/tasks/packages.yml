---
- name: Stop where the packages' names are not known
  ansible.builtin.fail:
    msg: >-
      Nothing was installed, since the names of {{ ansible_facts.distribution }}'s packages are not known here. Install
      {{ host_unnamed | map('extract', host_descriptions) | join(' and ') }}, or give the packages for
      {{ host_unnamed | join(' and ') }} in openclaw_sandbox_packages.
  vars:
    host_unnamed: "{{ host_needs.missing | reject('in', host_packages) }}"
    host_descriptions:
      docker: Docker with its docker program
      podman: Podman with catatonit
      python: the docker package for Python
  when: host_unnamed | length > 0

- name: Refresh the package lists
  become: true
  become_user: root
  ansible.builtin.apt:
    update_cache: true
    cache_valid_time: 3600
  when:
    - host_needs.missing | length > 0
    - ansible_facts.pkg_mgr == "apt"
    - not ansible_check_mode

- name: Install the system's packages
  become: true
  become_user: root
  ansible.builtin.package:
    name: "{{ host_needs.missing | map('extract', host_packages) | flatten }}"
  when:
    - host_needs.missing | length > 0
    - not ansible_check_mode

# A new machine may have no package lists yet, and a preview must not fetch them.
- name: Say what a real run would install
  ansible.builtin.debug:
    msg: "{{ host_needs.missing | map('extract', host_packages) | flatten }}"
  changed_when: true
  when:
    - host_needs.missing | length > 0
    - ansible_check_mode
  register: host_installed
