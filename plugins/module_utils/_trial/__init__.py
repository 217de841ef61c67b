# SPDX-License-Identifier: GPL-3.0-or-later
"""The pipeline that takes a chart through its stages. `helm_verify`, `trial`, `charts` and `operator_build` all run it.

`stage_table.STAGES` lists the stages in order. A row names a function in `stages/` and says what the stage needs and
when it is skipped. The function gets the `Trial`, which holds what the stages share, and returns a `StageReport`.
`pipeline` walks the table: it turns an exception into a failed stage, so the uninstall always runs and there is always
a result. `results` merges the reports into the module's result. `cases/` runs the pipeline for many charts at once.

To add a stage, write one file in `stages/` and add one row to the table.
"""
