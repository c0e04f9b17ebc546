---
- name: Put each host's sandbox profile in force
  hosts: >-
    {{ profile_hosts
       | default(groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources, openclaw_hosts | default(none))) }}
  gather_facts: false
  strategy: ansible.builtin.linear  # Its tasks compare the results of all hosts.
  # One canary, then a quarter at a time. A preview covers the whole fleet, whatever some hosts refuse.
  serial: "{{ '100%' if ansible_check_mode else openclaw_sandbox_batches | default([1, '25%']) }}"
  max_fail_percentage: "{{ profile_tolerated }}"
  vars:
    profile_tolerated: "{{ 100 if ansible_check_mode else openclaw_sandbox_max_fail_percentage | default(0) }}"
  tasks:
    - name: Roll out
      ignore_unreachable: true
      block:
        # The role's first module checks its variables, which lets the summary show what is wrong with them.
        - name: Run the role
          ansible.builtin.import_role:
            name: openclaw_ops.sandbox.profile
            rolespec_validate: false
          vars:
            profile_quiet: true
      rescue:
        - name: Keep the failure for the summary
          ansible.builtin.set_fact:
            profile_result: "{{ ansible_failed_result }}"

    - name: Sum up, if this is the last batch  # noqa: run-once[task]
      openclaw_ops.sandbox._summary:
        job: "{{ 'undo' if profile_undo is defined else 'rollout' }}"
        title: "{{ 'Undo of the run ' ~ profile_undo if profile_undo is defined else 'Rollout' }}"
        results: profile_result
        tolerated: "{{ profile_tolerated }}"
      run_once: true
      register: profile_summary

    - name: End the batch if no host went wrong
      ansible.builtin.meta: end_batch
      when: not profile_summary.lost

    - name: Fail the hosts that did
      openclaw_ops.sandbox._fail:
        outcome: "{{ profile_summary.lost[inventory_hostname] }}"
      when: inventory_hostname in profile_summary.lost

    # max_fail_percentage does not count unreachable hosts.
    - name: Stop if this batch lost too many hosts
      ansible.builtin.meta: end_play
      when: profile_summary.stop
