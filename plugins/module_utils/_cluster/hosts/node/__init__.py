# SPDX-License-Identifier: GPL-3.0-or-later
"""What runs on a host, as root, for one phase.

`api` maps each phase to its work. Every change is written to the host's `record` before it is made, so that a run that
was cut short can continue, and `removal` undoes exactly what the record lists. It needs only the standard library.
"""
