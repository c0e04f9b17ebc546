---
- name: Write the report
  ansible.builtin.import_playbook: ../../../playbooks/report.yml
  vars:
    openclaw_report_dir: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/report"

- name: Check the report and the live gateways
  hosts: busy,broken
  gather_facts: false
  become: true
  become_user: "{{ openclaw_user }}"
  vars:
    report_file: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/report/report.json"
    report: "{{ lookup('ansible.builtin.file', report_file) | from_json }}"
    statuses: "{{ report.hosts | items2dict(key_name='name', value_name='compliant') }}"
  tasks:
    - name: Check each host's status
      ansible.builtin.assert:
        that: statuses == dict(busy=true, latest=true, oldest=true, tended=true, broken=false, last=false)

    - name: Send a turn, which is sandboxed on the busy host and on the host where the rollout was undone
      ansible.builtin.uri:
        url: http://127.0.0.1:{{ lab_port }}/v1/chat/completions
        method: POST
        headers:
          Authorization: Bearer lab-token-0123456789abcdef
          x-openclaw-session-key: agent:main:main
        body_format: json
        body:
          model: openclaw/main
          messages: [{role: user, content: "RUN[ls notes.txt 2>/dev/null; pwd]END"}]
        timeout: 120
      register: turn
      failed_when: turn.json.choices[0].message.content != "OUTPUT " ~ places[inventory_hostname]
      vars:
        places: {busy: /workspace, broken: "{{ lab_home }}/.openclaw/workspace"}

    - name: Check that the busy agent's file is still there
      ansible.builtin.slurp:
        src: "{{ lab_home }}/.openclaw/workspace/notes.txt"
      when: inventory_hostname == "busy"
