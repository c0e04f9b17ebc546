---
- name: Roll out to the whole fleet, broken host included
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Run the playbook, which must fail
      ansible.builtin.command:
        argv:
          - ansible-playbook
          - --inventory={{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/lab
          - "{{ playbook_dir }}/../../../playbooks/rollout.yml"
      register: rollout
      changed_when: true
      failed_when: rollout.rc == 0

    - name: Check the canary, the rollback and the stop
      ansible.builtin.assert:
        that:
          - "'[busy]' in batches[1] and '[latest]' not in batches[1]"
          - "'The previous config is back' in rollout.stdout.split() | join(' ')"
          - rollout.stdout is search("not attempted +1  last")
          - "'[last]' not in rollout.stdout"
        fail_msg: "{{ rollout.stdout }} {{ rollout.stderr }}"
      vars:
        batches: "{{ rollout.stdout.split('PLAY [') }}"
