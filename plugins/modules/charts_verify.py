#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: charts_verify
short_description: Test the charts of a repository in parallel, as its ct.yaml describes it
version_added: 1.1.0
author: seatrial.k8s contributors
description:
  - Picks the charts that changed and those that depend on them, or all, or a list. Each chart with each of its
    C(ci/*-values.yaml) is a case, which goes through the stages of M(seatrial.k8s.helm_verify) and its scenarios
    as a release of its own.
  - The repository and the reports are on the controller. An option that is not set comes from chart-testing's
    C(CT_) variables, its C(ct.yaml) or its defaults. What they ask for and is not done makes the run incomplete.
  - The lint stage also runs yamllint, yamale and the C(additional-commands) of C(ct.yaml), on the controller.
  - Writes each case's report. The task does not fail on a bad verdict; M(seatrial.k8s.charts_report) merges the
    results, and M(seatrial.k8s.conclude) fails.
extends_documentation_fragment:
  - seatrial.k8s.connection
  - seatrial.k8s.programs
attributes:
  check_mode:
    description: Runs the stages that change nothing, and writes no report.
    support: full
  diff_mode:
    description: Returns no diff.
    support: none
options:
  repository:
    description: The folder in which chart-testing would be run. The paths in O(config) and in C(ct.yaml) start there.
    type: str
    default: .
  config:
    description: The C(ct.yaml). By default it is looked for where chart-testing looks, and need not exist.
    type: str
  all:
    description: Test every chart that is not excluded, with no check of its version.
    type: bool
  only:
    description: Test these charts, by path or folder name, with no check of their versions. In C(ct.yaml), C(charts).
    type: list
    elements: str
  dirs:
    description: The folders that hold the charts, by default V(charts). In C(ct.yaml), C(chart-dirs).
    type: list
    elements: str
  excluded:
    description: The folder names of charts to leave out. In C(ct.yaml), C(excluded-charts).
    type: list
    elements: str
  remote:
    description: The git remote of the target branch, by default V(origin). Empty for a local branch.
    type: str
  target_branch:
    description: The branch that changes are measured from, by default V(main).
    type: str
  since:
    description: The revision whose merge base with the target branch is taken, by default V(HEAD).
    type: str
  upgrade:
    description: Also upgrade each chart from its version on the target branch, and roll it back.
    type: bool
  check_version_increment:
    description: Whether a changed chart must have a higher version than on the target branch. By default it must.
    type: bool
  namespace:
    description: One namespace for all releases. By default each case has its own.
    type: str
  keep:
    description: Leave the releases in place. In C(ct.yaml), C(skip-clean-up).
    type: bool
  stages:
    description:
      - The stages of each case. V(upgrade) runs only with O(upgrade), and a library chart is only linted.
      - Add V(resilience) to replace pods, roll workloads and apply each chart again.
    type: list
    elements: str
    default: [lint, render, images, preflight, install, health, test, scenarios, upgrade, uninstall]
  parallel:
    description: How many cases run at once. Cases that would collide wait for each other in any case.
    type: int
    default: 10
  shard_number:
    description: Which part of the cases to run, from 1 to O(shard_count).
    type: int
    default: 1
  shard_count:
    description: The number of parts into which the cases are divided.
    type: int
    default: 1
  shared_with:
    description: The inventory hosts that divide the shard among themselves. By default this host runs all of it.
    type: list
    elements: str
  list_only:
    description: Return the cases and run none. It needs no cluster.
    type: bool
    default: false
  chart_options:
    description:
      - Options of M(seatrial.k8s.helm_verify) for every case, such as C(timeout), C(waivers) or C(binary_path).
      - Lists are added to those of C(ct.yaml) and the chart; anything else wins over them.
    type: dict
    default: {}
  scenario_options:
    description: Options of M(seatrial.k8s.k8s_scenario) for every case, such as C(variables) or C(timeout).
    type: dict
    default: {}
  report_dir:
    description: The cases' reports go into C(cases) in this folder.
    type: str
    default: reports
  report_language:
    description: The language of the reports' headings, labels and verdicts.
    type: str
    choices: [en, zh]
    default: en
  suite:
    description: Internal. The action plugin passes the cases in it.
    type: dict
"""

EXAMPLES = r"""
- name: Test the charts that changed, on the current cluster
  seatrial.k8s.charts_verify:
    repository: "{{ playbook_dir }}/.."
    chart_options:
      timeout: 2m
  register: tested

- name: Write the summary
  seatrial.k8s.charts_report:
    results: ["{{ tested }}"]
"""

RETURN = r"""
verdict:
  description: The worst verdict among the cases. V(passed) where there are none, V(incomplete) where none was run.
  type: str
  returned: success
  choices: [passed, failed, incomplete]
cases:
  description:
    - Each with C(name), C(chart), C(values_file), C(reason) (why it was chosen), C(host), C(verdict), C(summary),
      C(seconds), C(kubernetes_version) and C(report), its report's folder.
  type: list
  elements: dict
  returned: success
host:
  description: The inventory host, where the play has several.
  type: str
  returned: success
text:
  description: A line for each case, with the reason why it was chosen.
  type: str
  returned: success
selection:
  description: Which charts were asked for, in words.
  type: str
  returned: success
shard:
  description: The shard's C(number) and C(count), and in C(of) a digest of the list of all cases.
  type: dict
  returned: success
not_checked:
  description: What C(ct.yaml) asks for and was not done, each with C(what) and C(reason).
  type: list
  elements: dict
  returned: success
notes:
  description: The warnings about the configuration, and the cases that the repository skips.
  type: list
  elements: str
  returned: success
needs_cluster:
  description: Whether any case has a stage that needs a cluster.
  type: bool
  returned: success
keep:
  description: Whether the releases are left in place.
  type: bool
  returned: success
"""

from ..module_utils._base.module import run_module
from ..module_utils._trial.cases.api import ARGUMENT_SPEC, run_suite


def main() -> None:
    run_module(ARGUMENT_SPEC, run_suite)


if __name__ == "__main__":
    main()
