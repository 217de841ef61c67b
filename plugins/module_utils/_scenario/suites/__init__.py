# SPDX-License-Identifier: GPL-3.0-or-later
"""Chainsaw and kuttl suites, run by those tools themselves.

`discovery` finds the suites that a path stands for, and `references` the other files that they need on another host.
`runner` starts the tool on a copy of the suite (`workspace`). Both tools are built on Go's test package, so one reader
(`output`) follows either. Their report files are not used: these leave out a test that could not be loaded, and some
failures. `failures` diagnoses a failed test before the tool removes its objects, and `cases` makes the results.
"""
