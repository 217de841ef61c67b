---
argument_specs:
  main:
    short_description: Run declared user scenarios against a Kubernetes cluster
    description:
      - Runs M(seatrial.k8s.k8s_scenario) and leaves its result in C(scenario_verify_result).
    author: seatrial.k8s contributors
    options:
      scenario_verify_scenarios:
        description:
          - Files, folders and inline scenarios. A file or folder may be a Chainsaw or kuttl suite.
          - Files are on the controller and may be vaulted. A manifest's path starts at its scenario's
            file; for an inline scenario, it is searched for as a scenario file is.
        type: list
        elements: raw
        default: []
      scenario_verify_variables:
        description: Values for C(${name}) in steps and manifests. They override a scenario's own.
        type: dict
      scenario_verify_timeout:
        description: How long a step may wait, unless it or its scenario says otherwise. Seconds or a
          Go duration.
        type: raw
        default: 60s
      scenario_verify_cleanup_timeout:
        description: How long a scenario's objects and pods may take to go. Seconds or a Go duration.
        type: raw
        default: 2m
      scenario_verify_parallel:
        description: How many scenarios may run at once.
        type: int
        default: 10
      scenario_verify_keep:
        description: Leave everything that the scenarios create. No later run removes it.
        type: bool
        default: false
      scenario_verify_custom_health:
        description: >-
          How to read kinds of custom resource that follow no convention. Each entry has a C(kind), and either a
          C(field) with its C(ready) and C(failed) values, or C(configuration).
        type: list
        elements: dict
      scenario_verify_fail_fast:
        description: End a wait at a fault that cannot heal by itself.
        type: bool
        default: true
      scenario_verify_remote_src:
        description: The files are on the task's host, and not on the controller.
        type: bool
        default: false
      scenario_verify_allow_downloads:
        description: As O(seatrial.k8s.k8s_scenario#module:allow_downloads).
        type: bool
      scenario_verify_cache_dir:
        description:
          - The folder on the task's host that records what is being created, for the next run to remove
            after a kill.
          - Defaults to E(SEATRIAL_CACHE_DIR), or else C(seatrial) in the user's cache folder.
        type: path
      scenario_verify_kubeconfig:
        description: A kubeconfig, as a path or a dictionary. By default, the cluster of an earlier C(cluster_setup) is used.
        type: raw
      scenario_verify_context:
        description: As O(seatrial.k8s.k8s_scenario#module:context).
        type: str
      scenario_verify_host:
        description: As O(seatrial.k8s.k8s_scenario#module:host).
        type: str
      scenario_verify_api_key:
        description: As O(seatrial.k8s.k8s_scenario#module:api_key).
        type: str
        no_log: true
      scenario_verify_ca_cert:
        description: As O(seatrial.k8s.k8s_scenario#module:ca_cert).
        type: path
      scenario_verify_client_cert:
        description: As O(seatrial.k8s.k8s_scenario#module:client_cert).
        type: path
      scenario_verify_client_key:
        description: As O(seatrial.k8s.k8s_scenario#module:client_key).
        type: path
      scenario_verify_validate_certs:
        description: As O(seatrial.k8s.k8s_scenario#module:validate_certs).
        type: bool
      scenario_verify_proxy:
        description: As O(seatrial.k8s.k8s_scenario#module:proxy).
        type: str
      scenario_verify_no_proxy:
        description: As O(seatrial.k8s.k8s_scenario#module:no_proxy).
        type: str
      scenario_verify_impersonate_user:
        description: As O(seatrial.k8s.k8s_scenario#module:impersonate_user).
        type: str
      scenario_verify_impersonate_groups:
        description: As O(seatrial.k8s.k8s_scenario#module:impersonate_groups).
        type: list
        elements: str
      scenario_verify_redact:
        description: As O(seatrial.k8s.k8s_scenario#module:redact).
        type: list
        elements: str
      scenario_verify_allow_incomplete:
        description: Do not fail when something could not be checked.
        type: bool
        default: false
      scenario_verify_fail_on:
        description: With V(warning) a warning fails the role too, and with V(never) nothing does. By default V(error).
        type: str
        choices: [error, warning, never]
      scenario_verify_fail:
        description: Fail when the verdict is failed. Otherwise the result is only recorded.
        type: bool
        default: true
