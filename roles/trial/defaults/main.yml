---
# meta/argument_specs.yml describes these, and the variables that have no default.
trial_report_dir: reports
trial_report_language: en
trial_explore: true
trial_keep: false
trial_allow_incomplete: false
trial_fail: true
