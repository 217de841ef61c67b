---
# meta/argument_specs.yml describes these, and the variables that have no default.
explore_timeout: 10m
explore_cluster: true
explore_report_dir: reports
explore_allow_incomplete: true
explore_fail: true
