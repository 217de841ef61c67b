# SPDX-License-Identifier: GPL-3.0-or-later
"""All that rules may look at, as plain data.

A `Snapshot` holds objects, log tails and answers, and records what could not be read, so that a rule can tell "absent"
from "unknown". A rule asks for more by naming a need (`needs`) or a question (`questions`), and `_diagnose` fetches it.
Before an install, the snapshot also holds the rendered objects (`install`), laid over the live ones. Every object is
trimmed (`trim`) and masked (`scrub`) before it gets in. `store` saves the snapshot of a running cluster as a file.
"""
