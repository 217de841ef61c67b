# SPDX-License-Identifier: GPL-3.0-or-later
"""The decisions of operator_verify, which treats an operator as a black box.

`samples` makes copies of the user's resources, and `variants` chooses other values from their CRD's schema. `family`
finds what an operator made for one copy. `content` compares that between copies and over time, and `activity` reads
write rates and logs. `faults` words the findings, and `permissions` compares roles with an audit log.
"""
