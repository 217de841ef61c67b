# SPDX-License-Identifier: GPL-3.0-or-later
"""Tries values that a chart's own tests never render, and finds the faults that they show.

`chart_model` holds the chart's templates, parsed by `syntax`, and what it documents about its values. `reads` follows
the templates without running them: which value is read where, and under which conditions. From that, `probes` derives
sets of values, with `samples` for the empty ones. `batch` renders many sets in one Helm process, from a copy of the
chart that `tracing` has rewritten to note each branch that runs. `faults` judges each rendering with the rules of
preflight. `search` shrinks a faulty set to the smallest that shows the fault, asks `blame` whether the chart or our
guess is wrong, and has plain Helm confirm it. `patches` tries mechanical fixes on a copy, and `api` gives the result.
"""
