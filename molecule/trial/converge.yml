---
- name: Converge
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Trial the example chart
      ansible.builtin.import_tasks: ../common/tasks/run_trial.yml
      vars:
        trial_variables:
          chart_install_release_name: web
          chart_install_release_namespace: trial

    - name: Assert that it passed
      ansible.builtin.assert:
        that: trial_run.rc == 0
