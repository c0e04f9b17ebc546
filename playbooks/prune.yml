---
- name: Prune sandboxes
  hosts: "{{ groups | openclaw_ops.sandbox.gateways(ansible_inventory_sources, openclaw_hosts | default(none)) }}"
  gather_facts: false
  strategy: ansible.builtin.linear  # Its tasks compare the results of all hosts.
  tasks:
    - name: Prune
      ignore_unreachable: true
      block:
        - name: Run the role
          ansible.builtin.import_role:
            name: openclaw_ops.sandbox.prune
            tasks_from: quiet
      rescue:
        - name: Keep the failure for the summary
          ansible.builtin.set_fact:
            prune_result: "{{ ansible_failed_result }}"

    - name: Sum up  # noqa: run-once[task]
      openclaw_ops.sandbox._summary:
        job: prune
        title: Prune
        results: prune_result
      run_once: true
      register: prune_summary

    - name: End the batch if no host went wrong
      ansible.builtin.meta: end_batch
      when: not prune_summary.lost

    - name: Fail the hosts that did
      openclaw_ops.sandbox._fail:
        outcome: "{{ prune_summary.lost[inventory_hostname] }}"
      when: inventory_hostname in prune_summary.lost
