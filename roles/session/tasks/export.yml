---
- name: Bring the files to the controller
  vars:
    session_keys: "{{ session_targets.sessions[inventory_hostname] }}"
    # No run for other sessions has this name, and the next run for these removes what a broken one leaves.
    session_archive: "{{ session_result.state_dir }}/ansible-export-{{ (session_keys | hash('sha256'))[:16] }}.tar.gz"
    session_copy: "{{ session_targets.folder }}/{{ inventory_hostname | replace('/', '_') }}.tar.gz"
    session_has_archive: "{{ session_export.dest is defined and not ansible_check_mode }}"
  block:
    - name: Pack the files, and reset the session if that is asked for
      openclaw_ops.sandbox.sandbox_directory:
        sessions: "{{ session_keys }}"
        state: "{{ 'absent' if openclaw_session_action == 'reset' else 'exported' }}"
        dest: "{{ session_archive }}"
        wait: "{{ openclaw_sandbox_wait | default(omit) }}"
        force: "{{ openclaw_sandbox_force | default(omit) }}"
        quiet: true
      register: session_export

    - name: Fetch the archive
      openclaw_ops.sandbox._fetch:
        src: "{{ session_archive }}"
        dest: "{{ session_copy }}"
      when: session_has_archive

    - name: Keep the outcome for the summary
      ansible.builtin.set_fact:
        session_result: >-
          {{ session_result | combine(session_export, {"copy": session_copy if session_has_archive else none}) }}
  always:
    - name: Remove the archive from the host
      ansible.builtin.file:
        path: "{{ session_archive }}"
        state: absent
