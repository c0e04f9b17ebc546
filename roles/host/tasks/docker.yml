---
- name: Start the Docker that was just installed
  become: true
  become_user: root
  ansible.builtin.service:
    name: docker
    state: started
    enabled: true
  when:
    - "'docker' in host_needs.missing"
    - not ansible_check_mode

- name: Add the gateway's user to the docker group
  become: true
  become_user: root
  ansible.builtin.user:
    name: "{{ host_needs.user }}"
    groups: [docker]
    append: true
  when:
    - openclaw_sandbox_join_docker_group | default(false) | bool
    - not (ansible_check_mode and 'docker' in host_needs.missing)
  register: host_joined

- name: Log in again, with the user's present groups
  ansible.builtin.meta: reset_connection
