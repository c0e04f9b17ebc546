---
- name: Check the host's limit, and that it has no network
  hosts: tended
  gather_facts: false
  become: true
  become_user: "{{ openclaw_user }}"
  tasks:
    - name: Audit the host
      openclaw_ops.sandbox.sandbox_audit:
        sandbox:
          docker: {pidsLimit: "{{ limit }}", network: null}
      register: audit
      failed_when: audit.compliant is not true
