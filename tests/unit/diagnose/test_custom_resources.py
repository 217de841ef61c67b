"""What diagnosis makes of a custom resource's status, on recorded snapshots with another status in its place."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from support.faults import outline, recorded


def folder_with(status):
    """A Folder whose operator runs well."""
    case, snapshot = recorded("ok-false-is-good")
    (folder,) = (obj for obj in snapshot if obj["kind"] == "Folder")
    folder["status"] = status
    return case, snapshot, folder


@pytest.mark.parametrize(
    "status",
    [
        {"phase": "Failed", "message": "no licence"},
        {"health": "red", "message": "no licence"},
        {"lastError": "no licence"},
        {
            "conditions": [
                {"type": "Ready", "status": "True"},
                {"type": "Degraded", "status": "True", "message": "no licence"},
            ]
        },
        {
            "parents": [
                {"conditions": [{"type": "Accepted", "status": "False", "reason": "Invalid", "message": "no licence"}]}
            ]
        },
    ],
)
def test_a_status_that_says_failed_is_an_error(status):
    findings = diagnose_snapshot(folder_with(status)[1]).findings
    assert outline(findings) == ["error custom-resource-failing Folder/payments"]
    assert "no licence" in findings[0].summary


@pytest.mark.parametrize(
    ("status", "healthy"),
    [
        ({"phase": "Ready"}, True),
        ({"phase": "Paused"}, True),
        ({"phase": "Provisioning"}, None),
        ({"phase": "Flibber"}, None),
        ({"shards": ["a", "b"]}, None),
    ],
)
def test_any_other_status_raises_no_alarm_and_passes_only_when_it_is_understood(status, healthy):
    diagnosis = diagnose_snapshot(folder_with(status)[1])
    assert (diagnosis.findings, diagnosis.healthy) == ([], healthy)
    assert healthy or "payments" in diagnosis.text


@pytest.mark.parametrize(("types", "healthy"), [(["Normal", "Warning"], False), (["Warning", "Normal"], None)])
def test_a_warning_counts_against_a_progressing_resource_until_a_later_event(types, healthy):
    case, snapshot, folder = folder_with({"phase": "Provisioning"})
    snapshot.add(
        {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": kind, "namespace": case.namespace},
            "involvedObject": {"uid": folder["metadata"]["uid"]},
            "type": kind,
            "message": "something happened",
            "lastTimestamp": f"2026-01-01T00:00:0{second}Z",
        }
        for second, kind in enumerate(types)
    )
    assert diagnose_snapshot(snapshot).healthy is healthy


def test_a_stale_status_does_not_pass_for_a_kind_without_a_crd():
    _, snapshot, folder = folder_with({"observedGeneration": 1, "phase": "Ready"})
    folder["metadata"]["generation"] = 2
    snapshot.definitions.clear()
    assert diagnose_snapshot(snapshot).healthy is False


def test_an_operator_outside_the_cluster_is_known_by_its_finalizer():
    _, snapshot = recorded("custom-resource-without-operator")
    for resource in (obj for obj in snapshot if "managedFields" in obj["metadata"]):
        resource["metadata"]["finalizers"] = ["example.com/cleanup"]
        resource["metadata"]["managedFields"].append({**resource["metadata"]["managedFields"][0], "manager": "main"})
    assert {finding.severity for finding in diagnose_snapshot(snapshot).findings} == {"info"}


@pytest.mark.parametrize(("release_namespace", "errors"), [(None, 1), ("another", 0)])
def test_a_release_includes_its_cluster_scoped_resources(release_namespace, errors):
    case, snapshot, folder = folder_with({"phase": "Ready"})
    marks = {
        "meta.helm.sh/release-name": "boards",
        "meta.helm.sh/release-namespace": release_namespace or case.namespace,
    }
    metadata = {"name": "shared", "annotations": marks}
    snapshot.add([{**folder, "kind": "ClusterFolder", "metadata": metadata, "status": {"phase": "Failed"}}])
    snapshot.scope = Scope((case.namespace,), release_name="boards")
    assert (
        outline(diagnose_snapshot(snapshot).findings) == ["error custom-resource-failing ClusterFolder/shared"][:errors]
    )


def test_a_kind_that_is_not_understood_can_be_declared():
    case, snapshot, _ = folder_with({"mode": "Sealed"})
    assert "declare it in custom_health" in diagnose_snapshot(snapshot).text
    declared = [{"kind": "Folder", "field": "status.mode", "ready": "Open", "failed": "Sealed"}]
    snapshot.scope = Scope((case.namespace,), custom_health=declared)
    assert outline(diagnose_snapshot(snapshot).findings) == ["error custom-resource-failing Folder/payments"]
