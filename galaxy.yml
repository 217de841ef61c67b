---
namespace: seatrial
name: k8s
version: 1.2.0
readme: README.md
description: Prove a Helm chart or an operator on a real cluster, and name the root cause when it fails.
authors:
  - seatrial.k8s contributors
license:
  - GPL-3.0-or-later
tags: [kubernetes, helm, operator, testing, cloud, infrastructure]
dependencies: {}
build_ignore:
  - ".*"
  - "*/__pycache__"
  - "*.tar.gz"
  - Makefile
  - action.yml
  - benchmarks
  - mk
  - molecule
  - pyproject.toml
  - reports
  - requirements-*.txt
  - tests
  - tools
