---
# meta/argument_specs.yml describes these, and the variables that take their defaults from ct.yaml or the module.
charts_report_dir: reports
charts_report_language: en
charts_list_only: false
charts_allow_incomplete: false
charts_fail: true
