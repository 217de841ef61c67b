# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: operator_verify
short_description: Prove that a running operator works, from sample resources alone
version_added: 1.2.0
author: seatrial.k8s contributors
description:
  - Treats the operator as a black box. It may be written in any language, be installed in any way, or run outside the
    cluster.
  - Creates copies of the samples under names of their own, changes them, damages their children, replaces the
    operator's pods, and removes everything again. A resource that was there before is never touched.
  - Each finding has the steps that show it, as a scenario for M(seatrial.k8s.k8s_scenario).
  - The collection's C(docs/operator-verify.md) describes each check.
extends_documentation_fragment:
  - seatrial.k8s.connection
  - seatrial.k8s.health
attributes:
  check_mode:
    description: Only reads the samples. It needs no cluster, and the verdict is V(incomplete).
    support: full
  diff_mode:
    description: Returns no diff.
    support: none
options:
  resources:
    description:
      - Files, folders and objects. They hold sample custom resources, and what those refer to, such as a Secret.
      - Files are on the controller and may be vaulted.
    type: list
    elements: raw
    required: true
  namespace:
    description:
      - Where the copies are created. If it does not exist, it is created and removed again.
      - The default is a new namespace, or the one that the operator is confined to.
    type: str
  timeout:
    description: How long each wait may take. Seconds or a Go duration.
    type: str
    default: 60s
  operator:
    description: The operator's workload, as C(NAMESPACE) or C(NAMESPACE/NAME). By default it is found by its role.
    type: str
  checks:
    description:
      - The checks to run; all by default. V(converges) always runs.
      - V(upgrades) runs only in a trial with C(upgrade_from).
    type: list
    elements: str
    choices: [converges, quiet_when_idle, takes_the_least, follows_the_spec, restores_its_children, tells_the_truth,
              recovers, survives_a_restart, cleans_up, upgrades]
  parallel:
    description: How many copies the checks may work on at once.
    type: int
    default: 4
  fail_on:
    description: The least severity of finding that fails the task. A failed task still returns the whole result.
    type: str
    choices: [error, warning, never]
    default: error
  remote_src:
    description: The files are on the task's host, and not on the controller.
    type: bool
    default: false
  cache_dir:
    description:
      - The folder on the task's host that records what is being created, for the clean-up after a kill.
      - Defaults to E(SEATRIAL_CACHE_DIR), or else C(seatrial) in the user's cache folder.
    type: path
  carried_files:
    description: Internal. The action plugin passes the controller's files in it.
    type: dict
seealso:
  - module: seatrial.k8s.k8s_scenario
  - module: seatrial.k8s.helm_verify
"""

EXAMPLES = r"""
- name: Prove the operator of these samples
  seatrial.k8s.operator_verify:
    resources: [config/samples]

- name: Prove an operator that is shared with others, without replacing its pods
  seatrial.k8s.operator_verify:
    resources:
      - apiVersion: cache.example.com/v1alpha1
        kind: Memcached
        metadata: {name: sample}
        spec: {size: 2}
    checks: [quiet_when_idle, follows_the_spec, restores_its_children, cleans_up]
    timeout: 2m
"""

RETURN = r"""
verdict:
  description: V(passed), V(failed), or V(incomplete) when nothing failed but something could not be checked.
  returned: unless the input is invalid or the cluster cannot be reached
  type: str
  sample: passed
checks:
  description: Every check, also those that did not run.
  returned: with a verdict
  type: list
  elements: dict
  contains:
    name: {description: As in O(checks)., type: str}
    status: {description: "V(passed), V(failed), V(not_checked), or V(skipped) where it does not apply.", type: str}
    seconds: {description: How long it took. Some checks run side by side., type: float}
    summary: {description: "What it has shown, or why it did not.", type: str}
findings:
  description:
    - In the form that M(seatrial.k8s.k8s_diagnose) returns.
    - Each also has the name of its C(check), and a C(scenario) that fails while the fault is there.
  returned: with a verdict
  type: list
  elements: dict
not_checked:
  description: What could not be checked, each with C(what) and C(reason).
  returned: with a verdict
  type: list
  elements: dict
not_covered:
  description: What was not tried by design, in the same form. It does not change the verdict.
  returned: with a verdict
  type: list
  elements: dict
unused_permissions:
  description:
    - What the operator's roles allow and it never asked for, each with C(role), C(resource) and C(verbs).
    - It is empty unless the cluster is one that M(seatrial.k8s.k8s_cluster) started with an audit log.
  returned: with a verdict
  type: list
  elements: dict
text:
  description: The findings and the verdict, for a terminal.
  returned: with a verdict
  type: str
"""

from ..module_utils._base.module import run_module
from ..module_utils._operator.verify.task import ARGUMENT_SPEC, verify_operator


def main() -> None:
    run_module(ARGUMENT_SPEC, verify_operator)


if __name__ == "__main__":
    main()
