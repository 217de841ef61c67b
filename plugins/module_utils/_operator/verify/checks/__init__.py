# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks. Each takes a `Sample` and a `Check` to report to, and makes the copies that it needs."""
