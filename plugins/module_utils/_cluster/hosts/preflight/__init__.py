# SPDX-License-Identifier: GPL-3.0-or-later
"""Preflight: pure functions from the facts of all hosts to findings, before any host is changed.

`ownership` asks which cluster a host belongs to, `machine` whether its system can run a node, `network` whether the
hosts reach each other, and `software` whether each program and image can be had. What cannot be checked is a gap.
"""
