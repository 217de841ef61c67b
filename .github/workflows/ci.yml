---
name: CI
"on":
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true
jobs:
  # Debian, because test images and the private engine are assembled from its packages.
  everything:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: golang:1-bookworm
      # The volume keeps the clusters' overlay file systems off the container's own.
      options: --privileged --cgroupns=host --init --volume /root/.cache
    steps:
      - uses: actions/checkout@v4
      # The runner's account owns the checkout, and git refuses it to the container's root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: apt-get update && apt-get install --yes python3 python3-venv
      - run: .ci/run

  # What users have: an ordinary account, the runner's Docker and the official node image.
  molecule-on-docker:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: make molecule
      - uses: actions/setup-go@v5
        with:
          go-version: stable
      - run: make molecule SCENARIO=operator_build
