---
name: seatrial.k8s
description: Prove Helm charts or an operator on a throwaway cluster, and name the root cause of a failure.
inputs:
  playbook:
    description: One of charts, trial, explore and operator.
    default: charts
  config:
    description: The ct.yaml, where it is not in one of the places in which chart-testing looks.
    default: ""
  variables:
    description: The playbook's variables, as YAML.
    default: ""
  artifact:
    description: The name under which the reports are uploaded. Empty uploads nothing.
    default: seatrial-reports
runs:
  using: composite
  steps:
    - name: Run the playbook
      shell: bash
      env:
        SEATRIAL_PLAYBOOK: ${{ inputs.playbook }}
        SEATRIAL_CT_CONFIG: ${{ inputs.config }}
        SEATRIAL_VARIABLES: ${{ inputs.variables }}
      run: '"$GITHUB_ACTION_PATH/tools/run_in_ci.sh"'
    # The charts playbook writes the job summary itself.
    - name: Show the report
      if: ${{ !cancelled() && inputs.playbook != 'charts' }}
      shell: bash
      run: '[ ! -f reports/report.md ] || cat reports/report.md >> "$GITHUB_STEP_SUMMARY"'
    - name: Upload the reports
      if: ${{ !cancelled() && inputs.artifact != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact }}
        path: reports
        if-no-files-found: ignore
