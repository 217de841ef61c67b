# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides what is wrong, and does no I/O.

A Snapshot holds everything that was read. `facts` indexes it and answers questions about it. Each file in `rules`
turns those answers into causes, and `engine` merges the causes into one finding for each root cause. Before an
install, `severity` first allows for what the release will create while it runs. `health` says whether a single object
is ready. `messages` reads the text that other programs write: errors, logs and stack traces.
"""
