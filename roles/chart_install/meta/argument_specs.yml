---
argument_specs:
  main:
    short_description: Install or upgrade a Helm chart, verify it, and keep the release
    description:
      - Runs M(seatrial.k8s.helm_verify), whose page has the details and defaults, and leaves its result in
        C(chart_install_result).
    author: seatrial.k8s contributors
    options:
      chart_install_state:
        description: With C(absent), the release is uninstalled. Nothing else removes one. With C(rollback), it goes back.
        type: str
        choices: [present, absent, rollback]
        default: present
      chart_install_stages:
        description:
          - The stages to run when the state is C(present). C(uninstall) is left out.
          - C(health) also connects to each Service, and runs each CronJob of a throwaway release once.
          - Add C(resilience) to replace pods, roll workloads and apply the chart again, on a throwaway release only.
        type: list
        elements: str
        default: [lint, render, images, preflight, install, health, test]
      chart_install_allow_incomplete:
        description: Whether the role passes when something could not be checked.
        type: bool
        default: false
      chart_install_fail_on:
        description: With V(warning) a warning fails the role too, and with V(never) nothing does. By default V(error).
        type: str
        choices: [error, warning, never]
      chart_install_fail:
        description: Whether a failed verdict fails the role.
        type: bool
        default: true
      chart_install_chart_ref:
        description: >-
          A folder, a C(.tgz), a URL, an C(oci://) address, C(repository/chart), or a name in
          C(chart_install_chart_repo_url).
        type: str
      chart_install_chart_version:
        description: The version or range to fetch from a repository or registry. By default the newest.
        type: str
      chart_install_chart_repo_url:
        description: The chart repository, or an C(oci://) prefix.
        type: str
      chart_install_chart_username:
        description: The user for the chart's repository or registry. By default Helm's own saved logins apply.
        type: str
      chart_install_chart_password:
        description: The password of C(chart_install_chart_username).
        type: str
        no_log: true
      chart_install_chart_ca_cert:
        description: A CA file, on the task's host, for the chart's repository or registry.
        type: str
      chart_install_insecure_skip_tls_verify:
        description: Whether to accept any certificate from the chart's repository or registry.
        type: bool
      chart_install_plain_http:
        description: Whether the chart's OCI registry speaks plain HTTP.
        type: bool
      chart_install_release_name:
        description: The release. By default the chart's name.
        type: str
      chart_install_release_namespace:
        description: The release's namespace, which is created when absent. By default the chart's name.
        type: str
      chart_install_release_values:
        description: Values, which win over C(chart_install_values_files).
        type: dict
      chart_install_values_files:
        description: Paths of values files; later ones win. They may be vaulted, or hold C(!vault) strings.
        type: list
        elements: raw
      chart_install_set_values:
        description: Values in the syntax of C(helm --set), which win over all others.
        type: list
        elements: dict
      chart_install_binary_path:
        description: The Helm program. By default the one on C(PATH), else a pinned one from the cache.
        type: str
      chart_install_timeout:
        description: The limit for each wait, in seconds or as a Go duration.
        type: raw
      chart_install_settle:
        description: How long the health stage goes on watching a healthy release for restarts.
        type: raw
      chart_install_explore_timeout:
        description: How long the stage C(explore) may take. By default 2 minutes, and 10 seconds in a trial.
        type: raw
      chart_install_explore_severity:
        description: The severity of the findings of the stage C(explore). By default V(warning).
        type: str
        choices: [warning, error]
      chart_install_show_values:
        description: Whether the overridden keys are listed with their values, except those that may be secret.
        type: bool
      chart_install_fail_fast:
        description: Whether a wait ends at a fault that cannot heal by itself.
        type: bool
      chart_install_kube_version:
        description: The version of Kubernetes to render for when no cluster is used.
        type: str
      chart_install_api_versions:
        description: APIs that C(.Capabilities.APIVersions) has beside the cluster's.
        type: list
        elements: str
      chart_install_prerequisites:
        description: >-
          Charts, manifests and kustomize folders that are installed first, in order. One that is already there is left as it
          is.
        type: list
        elements: raw
      chart_install_upgrade_from:
        description: >-
          What the upgrade stage starts from. A version of the same chart, a reference as in
          C(chart_install_chart_ref), or a mapping of the options from C(chart_install_chart_ref) to
          C(chart_install_set_values). It gets the same values unless the mapping has its own.
        type: raw
      chart_install_samples:
        description: Sample custom resources, as files, folders or objects, with which the chart's operator is proven.
        type: list
        elements: raw
      chart_install_operator_options:
        description: Other options of M(seatrial.k8s.operator_verify), such as C(timeout) and C(checks).
        type: dict
      chart_install_rollback_on_failure:
        description: Whether to go back to the last good revision when an upgrade, or its health or tests, fail.
        type: bool
      chart_install_atomic:
        description: As C(chart_install_rollback_on_failure), and a first install that fails is uninstalled.
        type: bool
      chart_install_force_conflicts:
        description: Whether Helm 4 takes back fields that something else has changed, as Helm 3 always does.
        type: bool
      chart_install_rollback_revision:
        description: The revision that a rollback goes to. By default the last earlier one that was deployed.
        type: int
      chart_install_drift:
        description: >-
          What the install stage does about live objects that differ from a release that stays. V(report) overwrites
          nothing, and V(repair) restores the declared fields.
        type: str
        choices: [report, repair, ignore]
      chart_install_create_namespace:
        description: Whether an absent namespace is created. If not, its absence is an error.
        type: bool
      chart_install_wait:
        description: Whether the install waits until the release is ready.
        type: bool
      chart_install_purge:
        description: Whether an uninstall also removes the release's history.
        type: bool
      chart_install_disable_hook:
        description: Whether hooks are left out of an install, upgrade, rollback or uninstall.
        type: bool
      chart_install_force:
        description: Whether every run upgrades the release, and replaces its objects instead of patching them.
        type: bool
      chart_install_history_max:
        description: How many revisions Helm keeps, or 0 for all. By default Helm's own limit.
        type: int
      chart_install_post_renderer:
        description: A program on the task's host that rewrites the rendered manifests. On Helm 4, also a plugin's name.
        type: str
      chart_install_skip_crds:
        description: Whether the CRDs in C(crds/) are left out.
        type: bool
      chart_install_skip_schema_validation:
        description: Whether C(values.schema.json) is ignored. It needs Helm 3.16.
        type: bool
      chart_install_take_ownership:
        description: >-
          Whether a release that stays takes over existing objects with the names of its own. It needs Helm 3.17, and
          implies C(chart_install_force_conflicts).
        type: bool
      chart_install_reuse_values:
        description: >-
          Whether an upgrade keeps the deployed values, and the deployed chart's defaults, under the given values.
        type: bool
      chart_install_reset_then_reuse_values:
        description: Whether an upgrade keeps the deployed values under the given ones, with the new chart's defaults.
        type: bool
      chart_install_reset_values:
        description: >-
          With V(true), no value is reused, whatever other options say. With V(false), the deployed values are also
          reused when none is given.
        type: bool
      chart_install_replace:
        description: Accepted for C(kubernetes.core.helm). The name of an uninstalled release is always reused.
        type: bool
      chart_install_update_repo_cache:
        description: Accepted for C(kubernetes.core.helm). A repository's index is always fetched anew.
        type: bool
      chart_install_dependency_update:
        description: Whether dependencies are resolved again, in a copy, whatever C(Chart.lock) and C(charts/) hold.
        type: bool
      chart_install_throwaway:
        description: >-
          Whether the release is a trial's. Any other release of that name is then refused and never removed, and the
          uninstall stage removes all that the trial created, with the namespace if the trial made it.
        type: bool
      chart_install_keep:
        description: >-
          Skips the uninstall stage, and marks a throwaway release as kept, so that no later trial removes it.
        type: bool
      chart_install_custom_health:
        description: >-
          How to read kinds of custom resource that follow no convention. Each entry has a C(kind), and either a
          C(field) with its C(ready) and C(failed) values, or C(configuration).
        type: list
        elements: dict
      chart_install_waivers:
        description: >-
          Findings to accept. Each has a C(code), a C(reason) and an C(object), which is V(Kind/name),
          V(Kind/namespace/name) or a mapping of C(kind), C(name) and C(namespace). Shell patterns match.
        type: list
        elements: dict
      chart_install_remote_src:
        description: Whether charts and values files are on the task's host, and not on the controller.
        type: bool
      chart_install_kubeconfig:
        description: >-
          A kubeconfig, as a dictionary or as a path on the task's host. Several paths, joined by V(:), are merged.
        type: raw
      chart_install_context:
        description: The kubeconfig's context. Falls back to E(K8S_AUTH_CONTEXT), then the current context.
        type: str
      chart_install_host:
        description: The API server's URL. Falls back to E(K8S_AUTH_HOST).
        type: str
      chart_install_api_key:
        description: A bearer token, used in place of the kubeconfig's user. Falls back to E(K8S_AUTH_API_KEY).
        type: str
        no_log: true
      chart_install_ca_cert:
        description: The API server's CA certificate. Falls back to E(K8S_AUTH_SSL_CA_CERT).
        type: str
      chart_install_client_cert:
        description: >-
          A client certificate, used in place of the kubeconfig's user. Falls back to E(K8S_AUTH_CERT_FILE).
        type: str
      chart_install_client_key:
        description: The key of C(chart_install_client_cert). Falls back to E(K8S_AUTH_KEY_FILE).
        type: str
      chart_install_validate_certs:
        description: Whether to verify the API server's certificate. Falls back to E(K8S_AUTH_VERIFY_SSL).
        type: bool
      chart_install_proxy:
        description: The URL of an HTTP proxy to the API server. Falls back to E(K8S_AUTH_PROXY).
        type: str
      chart_install_no_proxy:
        description: >-
          Hosts and domains, joined by commas, that bypass C(chart_install_proxy). Falls back to E(K8S_AUTH_NO_PROXY).
        type: str
      chart_install_impersonate_user:
        description: A user to act as. Falls back to E(K8S_AUTH_IMPERSONATE_USER).
        type: str
      chart_install_impersonate_groups:
        description: Groups to act as. Falls back to E(K8S_AUTH_IMPERSONATE_GROUPS).
        type: list
        elements: str
      chart_install_redact:
        description: Strings to keep out of the result. Vaulted values and the credentials are added by themselves.
        type: list
        elements: str
      chart_install_allow_downloads:
        description: Whether a program that is neither on C(PATH) nor in the cache may be downloaded.
        type: bool
      chart_install_cache_dir:
        description: Where programs and images are cached, on the task's host.
        type: str
      chart_install_expected_images:
        description: Digests and platforms that images must have, to prove that a mirror holds what its source does.
        type: list
        elements: dict
      chart_install_loaded_images:
        description: Images that are on every node, whatever the nodes' status lists.
        type: list
        elements: str
      chart_install_docker_config:
        description: >-
          A Docker C(config.json), or its folder, on the task's host. Its credential helpers are used too.
        type: str
      chart_install_registry_mirrors:
        description: For a registry's host, or V(*) for all, the mirror or list of mirrors to ask in its place.
        type: dict
      chart_install_registry_ca_certs:
        description: CA certificates to trust beside the system's, each as PEM text or as a path on the task's host.
        type: list
        elements: str
      chart_install_insecure_registries:
        description: Registries that may use plain HTTP or a certificate that cannot be verified.
        type: list
        elements: str
      chart_install_registry_timeout:
        description: Seconds to wait for a registry's answer before its images count as not checked.
        type: float
