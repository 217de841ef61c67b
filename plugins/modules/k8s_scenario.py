# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_scenario
short_description: Run declared user scenarios against a Kubernetes cluster
version_added: 0.1.0
author: seatrial.k8s contributors
description:
  - Runs scenarios, each a list of steps that do what a user would do and check the outcome.
  - The steps are C(apply), C(patch), C(scale), C(delete), C(ready), C(expect), C(absent), C(refuse), C(exec), C(run),
    C(http), C(logs), C(events), C(can_i) and C(include). The collection's C(docs/scenario-reference.md) describes them.
  - Also runs Chainsaw and kuttl suites, with those tools. Each of their tests is returned as a scenario.
  - Every file is validated before anything is applied. Scenarios run in parallel, each in a namespace of its own
    unless it names one, and what they create is removed afterwards.
    Any other object that they change or delete is restored.
  - A failed step returns what it expected beside what it found, and the root causes.
extends_documentation_fragment:
  - seatrial.k8s.connection
  - seatrial.k8s.health
attributes:
  check_mode:
    description: Validates the scenarios and runs none. It needs no cluster, and the verdict is V(incomplete).
    support: full
  diff_mode:
    description: Returns no diff.
    support: none
options:
  scenarios:
    description:
      - Files, folders and inline scenarios. A file or folder may be a Chainsaw or kuttl suite.
      - Files are on the controller and may be vaulted. A manifest's path starts at its scenario's file; for an inline
        scenario, it is searched for as a scenario file is.
    type: list
    elements: raw
    required: true
  variables:
    description: Values for C(${name}) in steps and manifests. They override a scenario's own.
    type: dict
  timeout:
    description: How long a step may wait, unless it or its scenario says otherwise. Seconds or a Go duration.
    type: str
    default: 60s
  cleanup_timeout:
    description: How long a scenario's objects and pods may take to go. Seconds or a Go duration.
    type: str
    default: 2m
  parallel:
    description: How many scenarios may run at once.
    type: int
    default: 10
  keep:
    description: Leave everything that the scenarios create. No later run removes it. Other objects are still restored.
    type: bool
    default: false
  fail_fast:
    description: End a wait at a fault that cannot heal by itself.
    type: bool
    default: true
  fail_on:
    description: The least severity of finding that fails the task. A failed task still returns the whole result.
    type: str
    choices: [error, warning, never]
    default: error
  remote_src:
    description: The files are on the task's host, and not on the controller.
    type: bool
    default: false
  allow_downloads:
    description:
      - Whether Chainsaw, kuttl, kubectl or Helm may be installed in O(cache_dir) when it is needed and not on C(PATH).
      - Falls back to E(SEATRIAL_ALLOW_DOWNLOADS).
    type: bool
    default: true
    version_added: 1.2.0
  cache_dir:
    description:
      - The folder on the task's host that records what is being created or changed, so that the next run can clean up
        after a kill.
      - Defaults to E(SEATRIAL_CACHE_DIR), or else C(seatrial) in the user's cache folder.
    type: path
  carried_files:
    description: Internal. The action plugin passes the controller's files in it.
    type: dict
seealso:
  - module: seatrial.k8s.k8s_diagnose
  - module: seatrial.k8s.helm_verify
"""

EXAMPLES = r"""
- name: Run every scenario in a folder
  seatrial.k8s.k8s_scenario:
    scenarios: [scenarios/]
    variables:
      image: busybox:1.36

- name: Check that the shop heals
  seatrial.k8s.k8s_scenario:
    scenarios:
      - name: Replaces a pod
        namespace: shop
        steps:
          - delete: {target: pods, selector: app=web, count: 1}
          - ready: deployment/web
          - http: {target: service/web, path: /healthz, contains: ok}
"""

RETURN = r"""
verdict:
  description: V(passed), V(failed), or V(incomplete) when nothing failed but something could not be checked.
  returned: unless the input is invalid or the cluster cannot be reached
  type: str
  sample: passed
scenarios:
  description: The scenarios, in the order given. A suite has one for each of its tests.
  returned: with a verdict
  type: list
  elements: dict
  contains:
    name: {description: Its name., type: str}
    goal: {description: What it is meant to prove., type: str}
    file: {description: Its file; empty for an inline one., type: str}
    namespace: {description: Where it ran., type: str}
    status: {description: "V(passed), V(failed), V(incomplete), or V(skipped) in check mode or by a suite.", type: str}
    started: {description: Seconds since 1970., type: float}
    seconds: {description: "How long it took, with its clean-up.", type: float}
    steps:
      description:
        - Each has C(name), C(action), C(status), C(started), C(seconds) and C(observed).
        - One that passed or failed has C(command), which is what a person would run to do the same, and C(expected).
        - A failed one also has C(message) and C(actual). The steps after it are V(skipped).
      type: list
      elements: dict
    cleanup:
      description: C(status), and the lists C(removed), C(restored), C(kept) and C(left).
      type: dict
    kinds:
      description: The kinds of the objects that its passed steps wrote or saw, each as C(Kind.group).
      type: list
      elements: str
findings:
  description: Root causes, then failed steps, in the form that M(seatrial.k8s.k8s_diagnose) returns.
  returned: with a verdict
  type: list
  elements: dict
not_checked:
  description: What could not be checked, each with C(what) and C(reason).
  returned: with a verdict
  type: list
  elements: dict
repaired:
  description: What a killed run had left, and this one removed or restored.
  returned: with a verdict
  type: list
  elements: str
text:
  description: Failures, causes and the verdict, for a terminal.
  returned: with a verdict
  type: str
"""

from ..module_utils._base.module import run_module
from ..module_utils._scenario.task import ARGUMENT_SPEC, verify_scenarios


def main() -> None:
    run_module(ARGUMENT_SPEC, verify_scenarios)


if __name__ == "__main__":
    main()
