# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a chart repository on the controller, as chart-testing does.

`ct_config` reads ct.yaml, and `helm_arguments` the Helm flags in it. `selection` asks `git` which charts changed.
`cases` makes a case of each chart and values file. `case_specs` adds what the chart's ci folder holds (`conventions`),
and gives the `CaseSpec` that the task's host runs.
"""
