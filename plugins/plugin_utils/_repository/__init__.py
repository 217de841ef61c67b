# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a chart repository on the controller, as chart-testing does.

`ct_config` reads ct.yaml, and `helm_arguments` the Helm flags in it. `selection` asks `git` which charts changed.
`cases` makes a case of each chart and values file, less the `skips`. `ct_lint` runs the checks that `ct lint` adds to
Helm's. `case_specs` adds what the ci folders hold (`conventions`), and gives the `CaseSpec` that the task's host runs.
"""
