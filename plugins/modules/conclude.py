# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: conclude
short_description: Show a result as text, and fail with its cause
description:
  - Prints the C(text) of a result from this collection, and fails with one plain sentence when its verdict is bad.
  - A task that failed, was skipped or could not reach its host has a bad verdict, and so has a result without one.
    For a task with a loop, the worst item counts.
  - Run a module with C(fail_on=never), do what must happen either way, then conclude. The roles end this way.
author: seatrial.k8s contributors
version_added: 1.0.0
options:
  result:
    description: The registered result of a module or role of this collection.
    type: dict
    required: true
  fail:
    description: Whether a bad verdict fails the task.
    type: bool
    default: true
  fail_on:
    description: With V(warning) a warning fails the task too, and with V(never) nothing does.
    type: str
    choices: [error, warning, never]
    default: error
  allow_incomplete:
    description: Whether the verdict C(incomplete) passes. In check mode it always does.
    type: bool
    default: false
  show:
    description: Whether to print the result's text.
    type: bool
    default: true
attributes:
  check_mode:
    description: Changes nothing.
    support: full
"""

EXAMPLES = r"""
- name: Verify the chart
  seatrial.k8s.helm_verify:
    chart_ref: charts/shop
    fail_on: never
  register: verified

- name: Show the findings, and fail on an error
  seatrial.k8s.conclude:
    result: "{{ verified }}"
"""

RETURN = r""" # """
