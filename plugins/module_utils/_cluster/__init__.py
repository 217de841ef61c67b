# SPDX-License-Identifier: GPL-3.0-or-later
"""Clusters that the collection creates, starts again and removes.

A cluster is recorded (`records`) before any of it exists, and only a recorded cluster is ever changed. It is either
kept, or a throwaway that ends with the Ansible run that owns it (`runs`). `lifecycle` decides what to do with it, and
a `Provider` does it: `embedded` runs Kubernetes' programs in a `sandbox`, and `kind` runs nodes in a Docker engine.
`hosts` builds a cluster with kubeadm over several Ansible tasks, so it is not a `Provider`. It shares the node's
configuration (`node_config`) and the form of the `result`. A user's existing cluster is only read, by `api`.
"""
