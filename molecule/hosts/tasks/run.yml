---
# Runs one of our playbooks as a user does, and leaves the outcome in `run` and its report in `report`.
# Takes `inventory`, and optionally `playbook`, `options`, `wrapper`, and `fails` where that is expected.
- name: Remove the last report
  ansible.builtin.file:
    path: "{{ scratch }}/reports"
    state: absent
  changed_when: false

- name: Run the playbook {{ playbook | default('cluster') }}
  vars:
    usual:
      cluster_setup_provider: hosts
      cluster_setup_name: "{{ cluster_setup_name }}"
      cluster_setup_programs_dir: "{{ machines.MACHINES_PROGRAMS }}/all"
      cluster_setup_open_firewall: true
      cluster_setup_timeout: 10m
      cluster_report_dir: "{{ scratch }}/reports"
      trial_report_dir: "{{ scratch }}/reports"
    command:
      - ansible-playbook
      - seatrial.k8s.{{ playbook | default('cluster') }}
      - -vvv
      - --inventory={{ [machines.MACHINES, inventory] | path_join }}
      - --extra-vars={{ usual | combine(options | default({})) | to_json }}
    log: ["sh", "-c", '"$@" > "$0/last.log" 2>&1; code=$?; cat "$0/last.log" >> "$0/all.log"; exit $code', "{{ scratch }}"]
  ansible.builtin.command:
    argv: "{{ log + in_network + wrapper | default([]) + command }}"
    chdir: "{{ scratch }}"
  environment:
    ANSIBLE_FORCE_COLOR: "0"
    ANSIBLE_NOCOLOR: "1"
  register: ended
  changed_when: lookup('file', scratch ~ '/last.log') is search(' +changed=[1-9]')
  failed_when: false

- name: Read what it printed and wrote
  ansible.builtin.set_fact:
    run: "{{ ended | combine({'output': lookup('file', scratch ~ '/last.log')}) }}"
    report: "{{ lookup('file', scratch ~ '/reports/report.json', errors='ignore') | default('{}', true) | from_json }}"
  no_log: true

- name: Assert that it ended as expected
  ansible.builtin.assert:
    that: (run.rc != 0) == fails | default(false)
    fail_msg: "{{ (run.output.splitlines() | reject('match', '<') | map('truncate', 300) | list)[-60:] }}"
    success_msg: "{{ report.findings | default([]) | map(attribute='summary') }}"
