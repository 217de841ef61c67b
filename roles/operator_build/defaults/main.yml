---
# meta/argument_specs.yml describes these, and the variables that have no default.
operator_build_language: go
operator_build_on_conflict: fail
operator_build_restore_missing: false
operator_build_builder: auto
operator_build_run_tests: true
operator_build_kustomization: config/default
operator_build_push: false
operator_build_registry_insecure: false
operator_build_deploy: true
operator_build_release_values: {}
operator_build_scenarios: []
operator_build_verify: true
operator_build_report_dir: reports
operator_build_allow_incomplete: false
operator_build_fail: true
