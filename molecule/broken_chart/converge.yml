---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Trial the broken chart
      ansible.builtin.import_tasks: ../common/tasks/run_trial.yml
      vars:
        trial_variables:
          trial_chart: chart
          chart_install_release_namespace: broken
          # Without preflight, which would refuse the chart before there was anything to clean up.
          chart_install_stages: [lint, render, install, health, test]

    - name: Assert that it failed, with the cause in its last lines
      ansible.builtin.assert:
        that:
          - trial_run.rc != 0
          - "'peer-lookup' in trial_run.stdout_lines[-10:] | join"
