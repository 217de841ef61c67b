---
# What every scenario in molecule/ starts from.
prerun: false  # it would install a copy of the collection, which goes stale
dependency:
  name: shell
  command: python3 tools/link_collection.py
ansible:
  cfg:
    defaults:
      display_skipped_hosts: false
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.build/collections
    ANSIBLE_LOOKUP_PLUGINS: ${MOLECULE_PROJECT_DIRECTORY}/molecule/common/lookup_plugins
    KUBECONFIG: ${MOLECULE_EPHEMERAL_DIRECTORY}/kubeconfig
  playbooks:
    create: ../../playbooks/create.yml
    destroy: ../../playbooks/destroy.yml
provisioner:
  inventory:
    group_vars:
      all:
        checkout: "{{ lookup('env', 'MOLECULE_PROJECT_DIRECTORY') }}"
        scratch: "{{ lookup('env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}"
        # Scenarios that keep this name share a cluster under `make molecule`.
        cluster_setup_name: "molecule-{{ (checkout | hash('sha256'))[:6] }}"
        cluster_setup_provider: kind
        cluster_setup_timeout: 10m
scenario:
  test_sequence: [dependency, destroy, create, converge, idempotence, verify, destroy]
  destroy_sequence: [dependency, destroy]
