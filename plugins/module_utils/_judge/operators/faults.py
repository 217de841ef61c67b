# SPDX-License-Identifier: GPL-3.0-or-later
"""What operator_verify can find, each fault with its usual fix."""

from __future__ import annotations

from typing import NamedTuple


class Fault(NamedTuple):
    meaning: str
    fix: str


FAULTS = {
    "operator-refuses-sample": Fault(
        "The API server does not accept a sample resource.",
        "Correct the sample, or the CRD or webhook that refuses it.",
    ),
    "operator-does-not-converge": Fault(
        "A sample resource gets no status, or does not become ready.",
        "Check that the operator runs and watches this namespace, and read its log. If it is only slow, raise timeout.",
    ),
    "operator-panics": Fault(
        "The operator panics, or its container ends, while it handles a resource.",
        "Correct the code at that place. An optional field that is not set is the usual cause.",
    ),
    "operator-logs-errors": Fault(
        "The operator keeps logging an error about a resource that is ready.",
        "Remove the cause of the error, or report it in the resource's status.",
    ),
    "operator-not-quiet": Fault(
        "Writes, events or restarts go on although nothing changes.",
        "Write only what differs from the live object, and keep the current time out of what is compared.",
    ),
    "operator-needs-optional-field": Fault(
        "A resource with only the required fields does not become ready.",
        "Give the field a default, or make it required in the CRD.",
    ),
    "operator-ignores-change": Fault(
        "A new resource honours a field, and an updated one does not.",
        "Update the child when the field changes, or refuse the change with the rule `self == oldSelf`.",
    ),
    "operator-generation-behind": Fault(
        "observedGeneration stays behind after a change to the spec.",
        "Set observedGeneration to metadata.generation in every status that the operator writes.",
    ),
    "operator-does-not-restore": Fault(
        "A child that was deleted or edited stays so.",
        "Watch the child's kind, and compare the child with the spec in every reconcile.",
    ),
    "operator-false-ready": Fault(
        "A resource says that it is ready while none of its pods is.",
        "Derive readiness from the workload's ready replicas in every reconcile, and watch the workload.",
    ),
    "operator-does-not-recover": Fault(
        "A resource stays broken after a bad value is corrected.",
        "Reconcile a new spec whatever the status says, also during a rollout; or refuse the value at admission.",
    ),
    "operator-restart-disturbs": Fault(
        "After its pod is replaced, the operator doubles children, rolls pods, replaces credentials or stops working.",
        "Derive names and content from the resource, and read what was generated earlier from the cluster.",
    ),
    "operator-finalizer-stuck": Fault(
        "A deleted resource, or a child of it, keeps its finalizer.",
        "Remove the finalizer once the clean-up is done, also when there is nothing left to clean up.",
    ),
    "operator-leaves-children": Fault(
        "A child outlives its resource. It is a note for data that is kept on purpose.",
        "Give the child an owner reference. Delete it in a finalizer if it is cluster-scoped or in another namespace.",
    ),
    "operator-upgrade-breaks-resource": Fault(
        "After an upgrade of the operator, a live resource has lost a field or is no longer reconciled.",
        "Keep every stored field in the CRD's schema, and handle the resources and children of the earlier version.",
    ),
    "operator-unused-permissions": Fault(
        "The operator's role allows requests that it never made during the checks.",
        "Remove the verbs that no other feature needs.",
    ),
}
CODES = {code: fault.meaning for code, fault in FAULTS.items()}
