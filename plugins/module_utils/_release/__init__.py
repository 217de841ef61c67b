# SPDX-License-Identifier: GPL-3.0-or-later
"""Helm releases: what the stages of a trial do to a chart and to a cluster.

A `Chart` is a chart with its values, rendered once. A `Release` is one Helm release in one cluster, and runs Helm
while `monitor` watches for faults that cannot heal. Each operation returns a `StageReport`: `chart_checks` (lint and
render), `prerequisites`, `install`, `health`, `chart_tests`, `upgrade` and `uninstall`.

A release has one of three uses, which `labels` writes on its revisions. A `lasting` release belongs to the user. A
`trial` release is removed with all that it created, and a `kept` one is a trial release that stays until the user
removes it or takes it over. For those two, `record` notes in the cluster what will be created, before it is created.
Nothing else is ever replaced or deleted: `safeguards` checks that before Helm runs, and `deletion` before we delete.
Only a lasting release is checked for `drift`, and has a `rollback` on request.
"""
