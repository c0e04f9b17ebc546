---
- name: See where real turns run
  hosts: openclaw_servers
  gather_facts: false
  become: true
  become_user: "{{ openclaw_user }}"
  environment:
    PATH: "{{ lab_home }}/.local/bin:/usr/bin:/bin"
  tasks:
    - name: Run a turn in the main session and in a channel's
      ansible.builtin.command:
        argv: [node, "{{ lab_probe }}", "{{ lab_package }}", "{{ lab_probe_index }}"]
        stdin: "{{ requests | to_json }}"
        chdir: "{{ lab_home }}"
      environment: "{{ openclaw_environment }}"
      register: turns
      changed_when: false
      vars:
        script: cat private.txt /agent/private.txt {{ lab_home }}/.openclaw/workspace/private.txt 2>/dev/null; pwd
        requests:
          - {turn: "RUN[{{ script }}]END", sessionKey: "agent:main:main"}
          - {turn: "RUN[{{ script }}]END", sessionKey: "agent:main:discord:channel:1"}

    - name: Check that only a session on the host can read the workspace
      ansible.builtin.assert:
        that: answers[index].reply.startswith("OUTPUT /workspace" if item else "OUTPUT private words")
        fail_msg: "{{ answers | to_json }}"
      loop: ["{{ main_sandboxed }}", "{{ channel_sandboxed }}"]
      loop_control:
        index_var: index
      vars:
        answers: "{{ turns.stdout.rpartition('ANSWERS ')[2] | from_json }}"

    - name: Audit the host
      openclaw_ops.sandbox.sandbox_audit:
        profile: "{{ lookup('ansible.builtin.env', 'MOLECULE_SCENARIO_NAME') }}"
      register: audit
      failed_when: audit.compliant is not true
