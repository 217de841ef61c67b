# SPDX-License-Identifier: GPL-3.0-or-later
"""The actions of a scenario, one function each, in files by subject.

A function takes a `Context` and returns an `Observation`. It raises NotCheckable if it can neither pass nor fail. An
action that changes or deletes an object asks `protection` first. `pods` finds the pods and the container of a target.
"""
