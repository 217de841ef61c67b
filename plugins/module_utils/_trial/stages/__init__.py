# SPDX-License-Identifier: GPL-3.0-or-later
"""One file for each stage, with a function `run(trial) -> StageReport`.

A stage decides what to do for this trial, and leaves the work to the layer below (`_release`, `_scenario`). It may
raise. It returns extra values to the user through `trial.returns`.
"""
