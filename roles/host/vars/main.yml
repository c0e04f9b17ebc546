---
host_known_packages:
  Debian:
    docker: "{{ ['docker.io', 'docker-cli'] if host_has_cli_package else ['docker.io'] }}"
    podman: [podman, catatonit, uidmap]
    python: [python3-docker]
  RedHat:
    podman: [podman, catatonit]
    python: [python3-docker]
host_system_packages: "{{ host_known_packages[ansible_facts.os_family] | default({}) }}"
host_has_cli_package: >-
  {{ ansible_facts.distribution == "Debian" and ansible_facts.distribution_major_version not in ["11", "12"] }}
host_packages: "{{ host_system_packages | combine(openclaw_sandbox_packages | default({}, true)) }}"

# In check mode, an engine that is out of reach is no error if one of these steps would have helped.
host_steps:
  - "{{ host_installed | default({}) }}"
  - "{{ host_joined | default({}) }}"
  - "{{ host_lingering | default({}) }}"
  - "{{ host_socket_unit | default({}) }}"
  - "{{ host_socket_folder | default({}) }}"
