---
# Copy to .github/workflows/ in a chart repository. Set the repository variable SEATRIAL_SOURCE to where
# ansible-galaxy finds the collection: git+URL, or the URL of a built package.
name: Test the charts
"on":
  pull_request:
permissions:
  contents: read
jobs:
  charts:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      SEATRIAL_SOURCE: ${{ vars.SEATRIAL_SOURCE }}
      ANSIBLE_STDOUT_CALLBACK: seatrial.k8s.brief
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the collection
        run: |
          pip install ansible-core
          ansible-galaxy collection install "$SEATRIAL_SOURCE"
          pip install -r ~/.ansible/collections/ansible_collections/seatrial/k8s/requirements.txt
      - name: Test the changed charts on kind
        run: ansible-playbook seatrial.k8s.charts -e cluster_setup_provider=kind
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: chart-reports
          path: reports
