---
# The Redis example in Go and in Python, side by side under domains of their own, with a real Redis.
# Runs only when named: it needs Go, and compiles controller-runtime.
scenario:
  name: operator_redis
  # converge.yml installs the operator's first release, and verify.yml upgrades it.
  test_sequence: [dependency, destroy, create, converge, verify, cleanup, destroy]
