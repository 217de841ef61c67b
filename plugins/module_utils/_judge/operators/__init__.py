# SPDX-License-Identifier: GPL-3.0-or-later
"""The decisions of operator_verify, which treats an operator as a black box.

`samples` makes copies of the user's resources, `variants` chooses other values from their CRD's schema, and `reach`
keeps both away from what belongs to others. `family` finds what an operator made for one copy, and `writers` tells its
writes from those of other controllers. `content` compares children between copies and over time, `readiness` reads what
a status claims, and `activity` reads write rates and logs. `faults` words the findings, and `permissions` compares
roles with an audit log.
"""
