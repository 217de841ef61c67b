---
# Copy to .github/workflows/ in a chart repository. Replace OWNER/REPOSITORY with this collection's place on GitHub.
name: Test the charts
"on":
  pull_request:
permissions:
  contents: read
jobs:
  charts:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: OWNER/REPOSITORY@main
