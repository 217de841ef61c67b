---
# A sound and a broken chart side by side. A run installs and removes, so it always counts as a change.
scenario:
  name: charts
  test_sequence: [dependency, destroy, create, converge, verify, destroy]
