---
argument_specs:
  main:
    short_description: Write an operator, build its image, and prove it on a cluster
    description:
      - Runs M(seatrial.k8s.operator_scaffold) and M(seatrial.k8s.operator_image), loads the image, installs the chart,
        runs the project's scenarios and writes the report.
      - Uses the cluster of an earlier cluster_setup in the play, or else starts one. It takes the variables of
        cluster_setup, chart_install and scenario_verify too.
      - Leaves its result in C(operator_build_result).
    author: seatrial.k8s contributors
    options:
      operator_build_dest:
        description: The project's folder, on the task's host. By default its name.
        type: path
      operator_build_name:
        description: The name of the operator, its chart and its image.
        type: str
      operator_build_domain:
        description: The domain that follows each API's group.
        type: str
      operator_build_repo:
        description: The Go module path.
        type: str
      operator_build_language:
        description: The language of a new project.
        type: str
        choices: [go, python]
        default: go
      operator_build_apis:
        description:
          - The custom resources, as M(seatrial.k8s.operator_scaffold) takes them.
          - Without them the project is built as it is, after an update if its C(operator.yml) was edited.
        type: list
        elements: dict
      operator_build_on_conflict:
        description: What to do when your edits and the declaration change the same lines.
        type: str
        choices: [fail, mark]
        default: fail
      operator_build_restore_missing:
        description: Write again the generated files that you deleted.
        type: bool
        default: false
      operator_build_image:
        description: The image's name without a tag.
        type: str
      operator_build_architectures:
        description: The processors to build for. By default the host's.
        type: list
        elements: str
      operator_build_base_image:
        description: The image to build on. By default there is none.
        type: str
      operator_build_builder:
        description: Whether Docker or Podman builds the image.
        type: str
        choices: [auto, engine, none]
        default: auto
      operator_build_run_tests:
        description: Run the project's static checks and unit tests.
        type: bool
        default: true
      operator_build_go_binary:
        description: The Go to use.
        type: path
      operator_build_go_proxy:
        description: The value of GOPROXY for the build.
        type: str
      operator_build_kustomization:
        description: The folder that deploys a kubebuilder project.
        type: str
        default: config/default
      operator_build_push:
        description: Push the image to its registry. An existing cluster needs this.
        type: bool
        default: false
      operator_build_registry_username:
        description: The user at that registry. By default your Docker logins apply.
        type: str
      operator_build_registry_password:
        description: That user's password or token.
        type: str
      operator_build_registry_ca_cert:
        description: The certificate that signs the registry's.
        type: path
      operator_build_registry_insecure:
        description: Allow the registry plain HTTP, or a certificate that cannot be verified.
        type: bool
        default: false
      operator_build_allow_downloads:
        description: Whether the build may download programs, modules and packages.
        type: bool
      operator_build_cache_dir:
        description: Where the build keeps them.
        type: path
      operator_build_deploy:
        description: Go on to the cluster once the image is made. Without that, a good build has the verdict
          C(incomplete), and does not fail the play.
        type: bool
        default: true
      operator_build_keep:
        description: Leave the operator installed, and its cluster up. By default only if cluster_setup ran earlier in the play.
        type: bool
      operator_build_release_name:
        description: By default the operator's name, followed by C(-trial) unless the release is kept.
        type: str
      operator_build_release_namespace:
        description: By default the operator's name followed by C(-system), or what a kustomize config says.
        type: str
      operator_build_release_values:
        description: Values for the operator's chart.
        type: dict
        default: {}
      operator_build_scenarios:
        description: Scenarios to run beside the project's own; inline, or files and folders on the task's host.
        type: list
        elements: raw
        default: []
      operator_build_verify:
        description: Whether to run the checks of M(seatrial.k8s.operator_verify) on the installed operator.
        type: bool
        default: true
      operator_build_samples:
        description: The samples for those checks; objects, or files and folders on the task's host. By default
          C(config/samples) of the project.
        type: list
        elements: raw
      operator_build_report_dir:
        description: Where the report goes, on the controller.
        type: str
        default: reports
      operator_build_allow_incomplete:
        description: Pass when nothing failed but something could not be checked.
        type: bool
        default: false
      operator_build_fail:
        description: Whether a bad verdict fails the play.
        type: bool
        default: true
      operator_build_fail_on:
        description: The least severity of a finding that fails the play.
        type: str
        choices: [error, warning, never]
