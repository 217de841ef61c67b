"""Ages and earlier revisions, varied in recorded snapshots."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.needs import LogOf
from support.faults import recorded


def named(snapshot, kind, prefix):
    return [obj for obj in snapshot.of_kind(kind) if obj["metadata"]["name"].startswith(prefix)]


def finding_at(snapshot, name):
    return next(finding for finding in diagnose_snapshot(snapshot).findings if finding.object.name == name)


def test_a_volume_as_old_as_its_password_is_not_blamed():
    _, snapshot = recorded("reinstall-keeps-old-password")
    (secret,), (claim,) = snapshot.of_kind("Secret"), snapshot.of_kind("PersistentVolumeClaim")
    assert finding_at(snapshot, "shop-postgresql").code == "password-newer-than-data"
    claim["metadata"]["creationTimestamp"] = secret["metadata"]["creationTimestamp"]
    assert finding_at(snapshot, "shop").code == "credentials-rejected"


def test_a_client_that_reads_another_key_than_its_server():
    _, snapshot = recorded("reinstall-keeps-old-password")
    snapshot.of_kind("Secret")[0]["data"]["admin-password"] = ""
    (pod,) = (pod for pod in snapshot.of_kind("Pod") if pod["metadata"]["labels"]["app"] == "shop")
    pod["spec"]["containers"][0]["env"][-1]["valueFrom"]["secretKeyRef"]["key"] = "admin-password"
    assert "takes its own from env POSTGRES_PASSWORD (key password of" in finding_at(snapshot, "shop").summary


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("waiting for the lock on /data/db", "held-by-other-pod"),
        ("attempting to acquire leader lease shop/metrics...", "held-by-other-pod"),
        ("successfully acquired lease shop/metrics", "probe-failing"),
        ("loading block 7", "probe-failing"),
    ],
)
def test_a_new_pod_that_waits_instead_of_crashing(line, code):
    _, snapshot = recorded("rollout-waits-for-lock")
    old, new = sorted(snapshot.of_kind("Pod"), key=lambda pod: pod["metadata"]["creationTimestamp"])
    new["status"]["containerStatuses"] = [{**old["status"]["containerStatuses"][0], "ready": False}]
    metadata = new["metadata"]
    snapshot.logs[LogOf(metadata["namespace"], metadata["name"], "server")] = line
    snapshot.taken_at += 600
    assert finding_at(snapshot, "metrics").code == code


@pytest.mark.parametrize(
    ("before", "said"),
    [
        ({"image": "busybox:1.35"}, "image was busybox:1.35 and is now busybox:1.36 in container search"),
        ({"resources": {"limits": {"memory": "1Gi"}}}, "1Gi"),
        ({"args": ["--cache", "64"]}, "the argument --cache 64 was removed"),
        ({"args": ["--requirepass", "plainWord"]}, "the argument --requirepass was removed"),
        ({"env": [{"name": "DB_PW", "value": "plainWord"}]}, "env DB_PW was removed"),
        ({"volumeMounts": [{"name": "data", "mountPath": "/data"}]}, "volumeMounts /data was removed"),
    ],
)
def test_the_difference_from_the_last_working_revision_is_named(before, said):
    _, snapshot = recorded("three-changes-break-pods")
    (old,) = (obj for obj in named(snapshot, "ReplicaSet", "search") if obj["status"].get("readyReplicas"))
    old["spec"]["template"]["spec"]["containers"][0].update(before)
    summary = finding_at(snapshot, "search").summary
    assert (said in summary, "plainWord" in summary) == (True, False), summary


def test_an_old_change_is_named_only_while_its_rollout_is_unfinished():
    _, snapshot = recorded("three-changes-break-pods")
    snapshot.taken_at += 7 * 86400
    assert "created 7 days ago" in finding_at(snapshot, "search").summary
    assert "Revision" not in finding_at(snapshot, "queue").summary


def test_revisions_that_cannot_be_read_leave_no_gap():
    _, snapshot = recorded("three-changes-break-pods")
    snapshot.covered = {listing for listing in snapshot.covered if listing.kind != "ControllerRevision"}
    assert diagnose_snapshot(snapshot).not_checked == []


def with_ready_client(line, times):
    """The application runs since before the Secret was written, and the volume is as new as the Secret."""
    _, snapshot = recorded("reinstall-keeps-old-password")
    client, server = sorted(snapshot.of_kind("Pod"), key=lambda pod: pod["metadata"]["labels"]["app"])
    (secret,), (claim,) = snapshot.of_kind("Secret"), snapshot.of_kind("PersistentVolumeClaim")
    running = {"running": {"startedAt": claim["metadata"]["creationTimestamp"]}}
    claim["metadata"]["creationTimestamp"] = secret["metadata"]["creationTimestamp"]
    client["status"] = {**server["status"], "containerStatuses": [{"name": "web", "ready": True, "state": running}]}
    snapshot.of_kind("Deployment")[0]["status"].update(readyReplicas=1, availableReplicas=1, conditions=[])
    for pod in (client, server):
        container = pod["spec"]["containers"][0]["name"]
        snapshot.logs[LogOf(pod["metadata"]["namespace"], pod["metadata"]["name"], container)] = f"{line}\n" * times
    return diagnose_snapshot(snapshot).findings


def test_a_ready_client_that_started_before_its_password_changed():
    (finding,) = with_ready_client('FATAL: password authentication failed for user "shop"', 3)
    assert (finding.object.name, finding.fix.description) == ("shop", "Restart the pods of Deployment shop.")


def test_a_ready_pod_is_blamed_only_for_a_repeated_error_that_an_object_explains():
    (finding,) = with_ready_client("ERROR: could not extend file: No space left on device", 3)
    assert (finding.code, finding.object.kind) == ("volume-full", "PersistentVolumeClaim")
    assert with_ready_client("ERROR: could not extend file: No space left on device", 1) == []
