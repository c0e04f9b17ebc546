---
- name: Verify production
  ansible.builtin.import_playbook: ../shared/verify.yml
  vars:
    main_sandboxed: true
    channel_sandboxed: true
