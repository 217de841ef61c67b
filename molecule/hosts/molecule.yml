---
# The hosts provider on three machines of our own, over SSH. Two builds serve all checks: one that is killed, resumed
# and extended, from a folder of programs and behind firewalls; and one from packages, with an eggo file.
# Runs only when named: it installs Debian and builds two clusters.
scenario:
  name: hosts
  test_sequence: [dependency, destroy, create, prepare, converge, idempotence, side_effect, verify, destroy]
ansible:
  env:
    PYTHONPATH: ${MOLECULE_PROJECT_DIRECTORY}/.build/collections:${MOLECULE_PROJECT_DIRECTORY}/tests
  playbooks:
    create: create.yml
    destroy: destroy.yml
provisioner:
  inventory:
    group_vars:
      all:
        cluster_setup_name: "molecule-hosts-{{ (checkout | hash('sha256'))[:6] }}"
        machines_tool: ["{{ ansible_playbook_python }}", -m, support.machines]
        machines: "{{ lookup('file', scratch ~ '/machines.json') | from_json }}"
        # Each of these starts a command: in the machines' network, and on the machine that is named next.
        in_network: "{{ machines_tool + ['enter', cluster_setup_name] }}"
        on_machine: "{{ machines_tool + ['shell', cluster_setup_name] }}"
