# SPDX-License-Identifier: GPL-3.0-or-later
"""What rules know about a Snapshot. Nothing here decides that something is a fault.

`View` is the only way in. It indexes the objects, groups pods into a `Workload` each, and records every question that
the Snapshot cannot answer, so that the collector can read more and the rest becomes `not_checked`. The other files
compute typed facts that several rules share, such as a pod's references, its requests, or the nodes that fit it.
"""
