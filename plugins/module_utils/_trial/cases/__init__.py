# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the pipeline for every case of a chart repository. A case is one chart with one values file.

The controller sends a `CaseSpec` for each case (`spec`). `api` prepares the namespaces and hands the cases to `pool`,
which runs each in a process of its own. A case first renders its chart and reserves what it will use in the cluster
(`conflicts`), so two cases that would collide take turns. A case that may have failed only because of its neighbours
is run again alone (`retry`), and its report keeps the first try's findings.
"""
