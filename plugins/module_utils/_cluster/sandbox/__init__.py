# SPDX-License-Identifier: GPL-3.0-or-later
"""A small init system that runs services in private Linux namespaces and cgroups.

A `plan` lists the services. The `supervisor` stays in the host's namespaces and forks `init`, which isolates itself and
keeps the services running. Killing the supervisor ends them all. The `reaper` removes a cluster when its run has ended.
These processes outlive the Ansible module that starts them, so `detached` runs them from a copy of this package. It
may therefore import only itself and the standard library.
"""
