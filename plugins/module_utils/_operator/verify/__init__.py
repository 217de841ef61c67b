# SPDX-License-Identifier: GPL-3.0-or-later
"""operator_verify: proves any operator from sample resources alone.

`task.verify_operator` is the entry point. A `Session` holds the namespace, the record of what was created, and an
`Observer` with live copies of the objects there. Each function in `checks/` works on a `Copy` of a sample, whose name
ends in a random token, and which notes every step, so that a finding comes with a scenario. `schedule` runs the checks,
side by side where the operator allows that, and `teardown` removes everything. The decisions are in `_judge/operators`.
"""
