# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: trial_step
short_description: One step of the roles trial, operator_build and explore (internal)
description: Internal to the collection's roles. It may change in any release, so do not use it in a playbook.
author: seatrial.k8s contributors
version_added: 1.2.0
options:
  step:
    description: The step to take.
    type: str
    required: true
    choices: [begin, plan_cluster, note_cluster, verify, report, conclude]
  role:
    description: The role whose variables apply.
    type: str
    required: true
    choices: [trial, operator_build, explore]
"""

EXAMPLES = r"""
# It is never called from a playbook.
"""

RETURN = r""" # """
