---
# The Memcached example in Go and in Python, side by side under domains of their own, with a real memcached.
# Runs only when named: it needs Go, and compiles controller-runtime.
scenario:
  name: operator_build
  # Every run writes a new report, so verify.yml checks idempotence on the project, the image and the release.
  test_sequence: [dependency, destroy, create, converge, verify, cleanup, destroy]
