# SPDX-License-Identifier: GPL-3.0-or-later
"""What every layer shares, and what knows nothing of charts, clusters or rules.

A check reports a `Finding` for a fault and a `Gap` for what it could not check. Kubernetes objects are plain dicts,
read through `objects`, because a chart or an operator may put anything anywhere. Bad input raises `SeatrialError`,
whose message the user sees. Text from outside passes through the masker in `redact` before it is quoted.
"""
