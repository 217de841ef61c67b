# SPDX-License-Identifier: GPL-3.0-or-later
"""The provider `hosts`: a kubeadm cluster on the machines of an Ansible inventory.

The role runs a fixed list of phases on every host. All decisions are made on the controller, from the `run`: the
user's settings and each phase's outcome so far. `layout` derives the cluster from that, `preflight` judges the hosts
before any is changed, and `phases` gives each host its `HostTask`, with the programs and images that `sources` finds
for it. The package `node` carries a task out on the host. `api` and `reporting` turn the outcomes into the result.
"""
