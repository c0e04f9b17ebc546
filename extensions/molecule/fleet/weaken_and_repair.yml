---
- name: Weaken a host by hand
  hosts: tended
  gather_facts: false
  become: true
  become_user: "{{ openclaw_user }}"
  tasks:
    - name: Swap its process limit for a network
      ansible.builtin.replace:
        path: "{{ lab_home }}/.openclaw/openclaw.json"
        regexp: '"pidsLimit": 256'
        replace: '"network": "bridge"'

- name: Report on it
  ansible.builtin.import_playbook: ../../../playbooks/report.yml
  vars:
    openclaw_hosts: tended
    openclaw_report_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/tended"

- name: Check the report
  hosts: tended
  gather_facts: false
  vars:
    folder: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/tended"
    host: "{{ (lookup('ansible.builtin.file', folder ~ '/report.json') | from_json).hosts[0] }}"
    faults: "{{ host.findings | rejectattr('severity', 'eq', 'advice') | map(attribute='id') }}"
  tasks:
    - name: Check that it has both the escape and the drift
      ansible.builtin.assert:
        that: faults == ["loosened-by-hand", "setting-drift"]

- name: Repair it
  ansible.builtin.import_playbook: ../../../playbooks/rollout.yml
  vars:
    openclaw_hosts: tended
    openclaw_sandbox_escapes: remove

- name: Check the repair
  ansible.builtin.import_playbook: check_limit.yml
  vars:
    limit: 256
