---
- name: Refuse to run without the tasks that start and remove the cluster
  ansible.builtin.fail:
    msg: A trial cannot skip the tag cluster_setup; to use a cluster of your own, set cluster_setup_provider to existing.
  when: "'cluster_setup' in ansible_skip_tags"

- name: Validate the scenarios before anything is created
  seatrial.k8s.k8s_scenario:
    scenarios: "{{ _trial_scenarios }}"
    variables: "{{ {'release_name': 'a', 'release_namespace': 'a'} | combine(scenario_verify_variables | default({})) }}"
    remote_src: "{{ _trial_given.remote_src | default(scenario_verify_remote_src) }}"
  check_mode: true
  changed_when: false
  when: _trial_given.scenarios | default(trial_scenarios) | default(scenario_verify_scenarios) | length > 0

- name: See whether the example finds a cluster that was kept
  seatrial.k8s.k8s_cluster:
    name: "{{ cluster_setup_name }}"
    state: status
    cache_dir: "{{ cluster_setup_cache_dir | default(omit) }}"
    fail_on: never
  register: _trial_found
  when: _trial_is_example | bool and cluster_setup_provider != 'existing'

- name: Start the cluster
  ansible.builtin.import_role:
    name: seatrial.k8s.cluster_setup
  vars:
    _cluster_setup_overrides:
      state: present
      lifetime: "{{ 'kept' if trial_keep | bool else 'run' }}"
  when: _trial_given.cluster | default({}) | length == 0

# The role above overwrites its result even when it is skipped.
- name: Take the cluster that the play had set up
  ansible.builtin.set_fact:
    cluster_setup_result: "{{ _trial_given.cluster | combine({'created': false, 'throwaway': false}) }}" # noqa: var-naming[no-role-prefix]
  when: _trial_given.cluster | default({}) | length > 0

- name: Remember the cluster
  ansible.builtin.set_fact:
    _trial_cluster: "{{ cluster_setup_result | combine({'outcome': 'kept' if _trial_made_it | bool else 'found'}) }}"
  vars:
    _trial_made_it: "{{ cluster_setup_result.created | default(false) }}"

- name: Load the image that was just built
  seatrial.k8s.k8s_cluster:
    name: "{{ _trial_cluster.name }}"
    provider: "{{ _trial_cluster.provider }}"
    lifetime: "{{ _trial_cluster.lifetime | default(omit) }}"
    image_archives: ["{{ _trial_given.archives[_trial_architecture] | default(_trial_given.archives.values() | first) }}"]
    remote_src: true
    cache_dir: "{{ cluster_setup_cache_dir | default(omit) }}"
  vars:
    _trial_architecture: "{{ _trial_cluster.nodes[0].architecture | default('') }}"
  when:
    - _trial_given.archives is defined and _trial_cluster_is_up | bool
    - _trial_cluster.nodes | length > 0
    - not (_trial_cluster.provider == 'existing' and _trial_given.pushed | bool)
    - _trial_cluster.provider != 'hosts'

- name: Load the image that was just built on the hosts
  ansible.builtin.include_role:
    name: seatrial.k8s.cluster_setup
  vars:
    cluster_setup_fail: true
    _cluster_setup_overrides:
      state: present
      image_archives: ["{{ _trial_given.archives[_trial_cluster.nodes[0].architecture] | default(_trial_given.archives.values() | first) }}"]
  when:
    - _trial_given.archives is defined and _trial_cluster_is_up | bool
    - _trial_cluster.provider == 'hosts' and _trial_cluster.nodes | length > 0
    - not _trial_given.pushed | bool
