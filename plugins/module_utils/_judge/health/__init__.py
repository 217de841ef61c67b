# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether one object has reached what its spec asks for.

`assess` is the one health function: the health stage, the step `ready`, diagnosis and the filter all call it. Each of
Kubernetes' own kinds has a function in `built_in`. A custom resource is read by the conventions that operators share:
`conditions` and `fields` turn each part of its status into a signal, with the words of `vocabulary`, and the worst
signal decides. The printer columns of its CRD, where that is at hand, give more signals. A kind that is `declared`, by
the user or in our short table, is read as declared. A status that gives no signal is `unknown`, never `ready`.
"""
