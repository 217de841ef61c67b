---
argument_specs:
  main:
    short_description: Find the faults that other values would show in a chart, and write the report
    description:
      - Renders the chart with values that it derives, and sends the objects to an API server as dry runs.
      - Starts a throwaway cluster, of which the control plane is enough. If none starts, it only renders.
      - Takes the variables of the roles cluster_setup and chart_install too.
      - Leaves the verdict, the findings, the coverage, the patch and the report's paths in C(explore_result).
    author: seatrial.k8s contributors
    options:
      explore_chart:
        description: A chart's folder, archive, name or OCI address.
        type: str
      explore_values_files:
        description: Your own values files, as a list or joined by commas. Other values are tried on top of them.
        type: list
        elements: str
      explore_timeout:
        description: How long to explore, in seconds or as a Go duration. With 0 there is no limit.
        type: str
        default: 10m
      explore_cluster:
        description: Whether to use a cluster. Without one, only what rendering can show is found.
        type: bool
        default: true
      explore_report_dir:
        description: Where the report and C(explore.patch) go, on the controller.
        type: str
        default: reports
      explore_allow_incomplete:
        description: Pass when nothing was found but something could not be checked, as without a cluster.
        type: bool
        default: true
      explore_fail:
        description: Whether a finding fails the play.
        type: bool
        default: true
