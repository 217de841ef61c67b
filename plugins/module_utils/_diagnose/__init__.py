# SPDX-License-Identifier: GPL-3.0-or-later
"""Collects what the rules need from a cluster, and runs them.

`api.diagnose` reads the scope into a Snapshot and judges it. The rules record what else they need, such as a log or
another namespace; `reader` fetches that, and the rules run again until they ask for nothing new. `fault_watch` repeats
this beside a wait, to end the wait early. `start_up` repeats it when a container that has only just started exits.
`task` is the k8s_diagnose module.
"""
