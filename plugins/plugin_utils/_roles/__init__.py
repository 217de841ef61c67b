# SPDX-License-Identifier: GPL-3.0-or-later
"""The decisions of the roles `trial`, `operator_build` and `charts`.

Their task files only list steps. Each step is a task of the internal action `trial_step` or `charts_step`, which calls
the method of that name on `TrialSteps`, `OperatorSteps` or `ChartsSteps`. A step reads the role's variables and the
registered results of earlier steps, and says what the next task is to do. Only the last step fails, so the clean-up and
the report always follow. `parts` splits a trial's result by role, so that each role's options judge only its own part.
"""
