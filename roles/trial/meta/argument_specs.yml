---
argument_specs:
  main:
    short_description: Take a chart through every stage and its scenarios, write the report, and clean up
    description:
      - Does the work of the roles cluster_setup, chart_install and scenario_verify, and takes their variables too.
      - Uses a release of its own and refuses to take over another. Removes that release, and a cluster that it created.
      - Leaves the verdict, the findings and the report's paths in C(trial_result).
    author: seatrial.k8s contributors
    options:
      trial_chart:
        description: A chart's folder, archive, name or OCI address. Without it, the example chart and its scenario run.
        type: str
      trial_values_files:
        description: Values files for the chart, as a list or joined by commas.
        type: list
        elements: str
      trial_scenarios:
        description: Scenario files, folders or inline scenarios, which run while the release is installed.
        type: list
        elements: raw
      trial_samples:
        description: Sample custom resources, as files, folders or objects, with which the chart's operator is proven.
        type: list
        elements: raw
      trial_report_dir:
        description: Where the report goes, on the controller.
        type: str
        default: reports
      trial_report_language:
        description: The language of the report's headings, labels and verdicts.
        type: str
        choices: [en, zh]
        default: en
      trial_report_title:
        description: The report's title. By default the chart's name and version.
        type: str
      trial_explore:
        description: Whether other values are explored beside the install, unless C(chart_install_stages) is set.
        type: bool
        default: true
      trial_report_notes:
        description: The author's notes for a reviewer, shown as plain text in the report.
        type: str
      trial_keep:
        description: Leave the release, the scenarios' objects and the cluster in place, to inspect them.
        type: bool
        default: false
      trial_allow_incomplete:
        description: Pass when nothing failed but something could not be checked.
        type: bool
        default: false
      trial_fail:
        description: Whether a bad verdict fails the play.
        type: bool
        default: true
