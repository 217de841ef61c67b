---
argument_specs:
  main:
    short_description: Test the charts of a repository in parallel, and write one summary
    description:
      - Runs M(seatrial.k8s.charts_verify), whose page has the details and defaults, on a cluster from the role
        cluster_setup. Takes that role's variables too, and those of chart_install and scenario_verify that name no
        chart, release or scenario.
      - Leaves the verdict, the cases, the findings and the summary's paths in C(charts_result).
    author: seatrial.k8s contributors
    options:
      charts_repository:
        description: The folder in which chart-testing would be run.
        type: str
      charts_config:
        description: The C(ct.yaml), where it is not in one of the usual places.
        type: str
      charts_all:
        description: Test every chart that is not excluded.
        type: bool
      charts_only:
        description: Test these charts, by path or folder name.
        type: list
        elements: str
      charts_dirs:
        description: The folders that hold the charts.
        type: list
        elements: str
      charts_excluded:
        description: The folder names of charts to leave out.
        type: list
        elements: str
      charts_remote:
        description: The git remote of the target branch.
        type: str
      charts_target_branch:
        description: The branch that changes are measured from.
        type: str
      charts_since:
        description: The revision whose merge base with the target branch is taken.
        type: str
      charts_upgrade:
        description: Also upgrade each chart from its version on the target branch.
        type: bool
      charts_check_version_increment:
        description: Whether a changed chart must have a higher version than on the target branch.
        type: bool
      charts_namespace:
        description: One namespace for all releases.
        type: str
      charts_keep:
        description: Leave the releases and the cluster in place.
        type: bool
      charts_stages:
        description: The stages of each case. Add C(resilience) to replace pods, roll workloads and apply each chart again.
        type: list
        elements: str
      charts_parallel:
        description: How many cases run at once on a host.
        type: int
      charts_shard_number:
        description: Which part of the cases to run, from 1.
        type: int
      charts_shard_count:
        description: The number of parts into which the cases are divided.
        type: int
      charts_leg:
        description: Hosts with the same value divide the cases among themselves. By default, hosts that would start the same kind of cluster do.
        type: str
      charts_list_only:
        description: Print the cases and run none.
        type: bool
        default: false
      charts_merge:
        description: Run nothing, and merge these report folders of shards.
        type: list
        elements: str
      charts_report_dir:
        description: Where the reports go, on the controller.
        type: str
        default: reports
      charts_report_language:
        description: The language of the reports' headings, labels and verdicts.
        type: str
        choices: [en, zh]
        default: en
      charts_report_title:
        description: The summary's title.
        type: str
      charts_allow_incomplete:
        description: Pass when nothing failed but something could not be checked.
        type: bool
        default: false
      charts_fail_on:
        description: With V(warning) a warning fails the play too, and with V(never) nothing does. By default V(error).
        type: str
        choices: [error, warning, never]
      charts_fail:
        description: Whether a bad verdict fails the play.
        type: bool
        default: true
