---
- name: Verify team
  ansible.builtin.import_playbook: ../shared/verify.yml
  vars:
    main_sandboxed: false
    channel_sandboxed: true
