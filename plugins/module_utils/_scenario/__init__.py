# SPDX-License-Identifier: GPL-3.0-or-later
"""Scenarios: lists of steps that do what a user would do, and check the result.

`task.verify_scenarios` is the entry point. `loading` first validates every file against the tables in `grammar`, with
no cluster. `scheduling` decides which scenarios may run at the same time, and `execution` runs one. Each step is a
function in `steps/` that takes a `Context` and returns an `Observation`. A step notes in the `record` what it is about
to create, and `restore` backs up any other object before the step changes it. `cleanup` then restores and removes
these, after a kill in the next run. To add a step, add its table to `grammar.ACTIONS` and its function to
`execution.PERFORMERS`. The steps `upgrade` and `rollback` differ: an `Execution` pauses there, and the upgrade stage
moves the release for all the scenarios that `upgrades` has put into one round. A scenario may also stand
for a Chainsaw or kuttl suite, which `suites` runs.
"""
