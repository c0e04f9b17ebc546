---
- name: Give the gateway's user subordinate ids
  become: true
  become_user: root
  ansible.builtin.command:
    argv:
      - usermod
      - --add-subuids={{ host_needs.subordinate_ids }}
      - --add-subgids={{ host_needs.subordinate_ids }}
      - "{{ host_needs.user }}"
  changed_when: true
  when: host_needs.subordinate_ids is not none

- name: Have systemd keep Podman's socket open
  when:
    - ansible_facts.service_mgr == "systemd"
    - not (ansible_check_mode and 'podman' in host_needs.missing)
  block:
    - name: Keep the user's services running without a login
      become: true
      become_user: root
      ansible.builtin.command:
        argv: [loginctl, enable-linger, "{{ host_needs.user }}"]
        creates: /var/lib/systemd/linger/{{ host_needs.user }}
      when: host_needs.user != "root"
      register: host_lingering

    - name: Enable the socket
      ansible.builtin.systemd_service:
        name: podman.socket
        scope: "{{ 'system' if host_needs.user == 'root' else 'user' }}"
        state: started
        enabled: true
      environment:
        XDG_RUNTIME_DIR: "{{ host_needs.runtime_dir }}"
      when: not (ansible_check_mode and host_lingering is changed)
      register: host_socket_unit

- name: Run Podman's service without systemd
  when: ansible_facts.service_mgr != "systemd"
  block:
    - name: Make the socket's folder
      ansible.builtin.file:
        path: "{{ host_needs.engines.podman.socket | dirname }}"
        state: directory
        mode: "0700"
      register: host_socket_folder

    - name: Start the service
      ansible.builtin.shell: >-
        setsid -f podman system service --time=0 {{ host_needs.engines.podman.address | quote }}
        </dev/null >/dev/null 2>&1
      args:
        chdir: /
      environment:
        XDG_RUNTIME_DIR: "{{ host_needs.runtime_dir }}"
      changed_when: true

    - name: Wait for the socket
      ansible.builtin.wait_for:
        path: "{{ host_needs.engines.podman.socket }}"
        timeout: 30
      when: not ansible_check_mode
