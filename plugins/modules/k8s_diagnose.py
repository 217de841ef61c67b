#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_diagnose
short_description: Name the root causes of whatever is broken in a Kubernetes cluster
version_added: 0.1.0
author: seatrial.k8s contributors
description:
  - Reads objects, events and log tails, and returns one finding for each root cause, at the object where the fix
    belongs, with its symptoms, its evidence and a fix. It changes nothing in the cluster.
  - Also explains a failed task's message, and judges a saved snapshot offline.
  - Whatever it cannot read is listed in RV(not_checked). No result or snapshot contains the value of a Secret.
  - The collection's C(docs/diagnose-reference.md) describes the rules and their limits.
extends_documentation_fragment:
  - seatrial.k8s.connection
  - seatrial.k8s.health
attributes:
  check_mode:
    description: Diagnoses as usual, but does not write O(save_snapshot).
    support: full
  diff_mode:
    description: Returns no diff.
    support: none
options:
  namespaces:
    description:
      - The namespaces to diagnose. The default is the namespace of the context.
      - A cause elsewhere, such as an operator, a webhook or a node, is reported when it affects them.
    type: list
    elements: str
    aliases: [namespace]
  all_namespaces:
    description: Diagnose the whole cluster.
    type: bool
    default: false
  label_selector:
    description: Diagnose only the objects that match this selector, such as V(app=web), and the objects that they own.
    type: str
  release_name:
    description: Diagnose only the objects of this Helm release, also cluster-scoped ones, and what they own.
    type: str
  error:
    description:
      - A failed task's message from Helm, kubectl, kubeadm or a Go build, or its whole result.
      - With this option, the cluster is read only if another option says what to diagnose.
    type: raw
  save_snapshot:
    description:
      - Write what was collected to this file, redacted, so that O(snapshot) gives the same findings offline.
      - The task does not report a change for it.
    type: path
  snapshot:
    description: Judge this saved file instead of a cluster.
    type: path
  remote_src:
    description: O(snapshot) and O(save_snapshot) are on the task's host instead of the controller.
    type: bool
    default: false
  use_oc:
    description:
      - Take the context, and the default namespace, from the session and project that C(oc) is logged in to.
      - Only this needs C(oc) and the Python package C(openshift-client).
    type: bool
    default: false
  oc_path:
    description: The C(oc) program for O(use_oc), when it is not on PATH.
    type: path
  fail_on:
    description: The lowest severity that fails the task. A failed task still returns the whole result.
    type: str
    choices: [error, warning, never]
    default: never
"""

EXAMPLES = r"""
- name: Find out why nothing runs
  seatrial.k8s.k8s_diagnose:
    namespaces: [shop]
  register: diagnosis

- name: Install, and explain a failure
  block:
    - name: Install the chart
      ansible.builtin.command: helm upgrade --install shop ./chart --namespace shop --wait
      changed_when: true
  rescue:
    - name: Fail with the root cause
      seatrial.k8s.k8s_diagnose:
        error: "{{ ansible_failed_result }}"
        namespaces: [shop]
        release_name: shop
        save_snapshot: reports/shop.json
        fail_on: error

- name: Judge the saved snapshot, with no cluster
  seatrial.k8s.k8s_diagnose:
    snapshot: reports/shop.json
"""

RETURN = r"""
healthy:
  description: False with any error. Null when nothing is broken, but something was not checked or is still starting.
  returned: unless the input is bad
  type: bool
verdict:
  description: RV(healthy) in the words of the other modules, V(passed), V(failed) or V(incomplete).
  returned: unless the input is bad
  type: str
findings:
  description:
    - The root causes, worst first, each with C(code), C(severity), C(confidence), C(object), C(summary), C(affected),
      C(evidence) and C(fix).
  returned: unless the input is bad
  type: list
  elements: dict
not_checked:
  description: What could not be read or judged, each with C(what) and C(reason).
  returned: unless the input is bad
  type: list
  elements: dict
text:
  description: The findings and gaps, for a terminal.
  returned: unless the input is bad
  type: str
"""

from ..module_utils._base.module import run_module
from ..module_utils._diagnose.task import ARGUMENT_SPEC, run_diagnosis


def main() -> None:
    run_module(ARGUMENT_SPEC, run_diagnosis)


if __name__ == "__main__":
    main()
