---
# Copy to .github/workflows/ in a chart's repository. Replace OWNER/REPOSITORY with this collection's place on GitHub.
name: Trial the chart
"on":
  pull_request:
permissions:
  contents: read
jobs:
  trial:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/REPOSITORY@main
        with:
          playbook: trial
          variables: |
            trial_chart: charts/my-chart
