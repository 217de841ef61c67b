# SPDX-License-Identifier: GPL-3.0-or-later
"""Operators: `scaffold` writes a project from a declaration, and `build` turns a project into an image and a chart.

Neither uses a cluster. The role operator_build hands the chart, the image and the project's scenarios to the same
pipeline that tries any other chart.
"""
