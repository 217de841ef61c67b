"""Faults that one test node cannot show: recorded snapshots with another message in place of the real one."""

from datetime import datetime, timezone

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import condition
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.needs import Listing
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from support.faults import outline, recorded


def only_finding(snapshot):
    (finding,) = diagnose_snapshot(snapshot).findings
    return finding, f"{finding.summary} {finding.fix.description}"


def pull_failing_with(message):
    _, snapshot = recorded("registry-plain-http")
    for status in (status for pod in snapshot.of_kind("Pod") for status in pod["status"].get("containerStatuses", ())):
        waiting = status["state"].get("waiting", {})
        waiting.update({"message": f"failed to pull and unpack image: {message}"} if waiting else {})
    return snapshot


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("tls: first record does not look like a TLS handshake", "registry-plain-http"),
        ("dial tcp: lookup r on [::1]:53: read udp: connection refused", "registry-unresolvable"),
        ("tls: failed to verify certificate: x509: certificate signed by unknown authority", "registry-tls"),
        ("no match for platform in manifest: not found", "image-platform"),
        ("429 Too Many Requests - Server message: toomanyrequests", "registry-rate-limit"),
        ("pull access denied, repository does not exist or may require authorization", "registry-credentials"),
        ("dial tcp 10.0.0.1:443: i/o timeout", "registry-unreachable"),
        (
            "failed to authorize: failed to fetch oauth token: unexpected status: 401 Unauthorized",
            "registry-credentials",
        ),
        ("failed to authorize: failed to fetch anonymous token: dial tcp: i/o timeout", "registry-unreachable"),
        ("failed to authorize: DeadlineExceeded: context deadline exceeded", "registry-unreachable"),
        ("failed to authorize: failed to fetch anonymous token: 503 Service Unavailable", "image-pull-failed"),
        ("write /var/lib/containerd: no space left on device", "image-pull-failed"),
    ],
)
def test_kinds_of_failed_pull(message, code):
    assert only_finding(pull_failing_with(message))[0].code == code


@pytest.mark.parametrize(
    ("runtime", "setting"),
    [("containerd://2.1", "hosts.toml"), ("cri-o://1.34", "registries.conf"), ("docker://27", "daemon.json")],
)
def test_the_fix_for_plain_http_suits_the_runtime(runtime, setting):
    _, snapshot = recorded("registry-plain-http")
    snapshot.of_kind("Node")[0]["status"]["nodeInfo"]["containerRuntimeVersion"] = runtime
    assert setting in only_finding(snapshot)[0].fix.description


def test_a_refusal_by_security_context_constraints():
    _, snapshot = recorded("pod-security")
    for event in snapshot.of_kind("Event"):
        event["message"] = (
            'Error creating: pods "node-agent-" is forbidden: unable to validate against any security context '
            'constraint: [provider "anyuid": Forbidden: not usable by user or serviceaccount, provider restricted-v2: '
            ".containers[0].runAsUser: Invalid value: 1001: must be in the ranges: [1000660000, 1000669999], "
            'provider "privileged": Forbidden: not usable by user or serviceaccount]'
        )
    snapshot.of_kind("Namespace")[0]["metadata"]["labels"] = {}
    finding, text = only_finding(snapshot)
    assert finding.code == "scc-refused"
    assert "runAsUser: Invalid value: 1001: must be in the ranges: [1000660000, 1000669999]" in text


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("exec /app: exec format error", "command-not-executable", "architecture"),
        ("java.lang.OutOfMemoryError: Java heap space", "out-of-memory", "heap"),
        ("fatal: dial tcp: lookup db.corp.invalid on 10.96.0.10:53: no such host", "dependency-unreachable", "DNS"),
        ("Error: connect ECONNREFUSED 192.0.2.7:5432", "dependency-unreachable", "192.0.2.7:5432"),
        ('no matches for kind "CronJob" in version "batch/v1beta1"', "operator-crd-mismatch", "does not serve"),
    ],
)
def test_kinds_of_crash(line, code, said):
    _, snapshot = recorded("go-panic")
    snapshot.logs = dict.fromkeys(snapshot.logs, f"starting\n{line}\n")
    finding, text = only_finding(snapshot)
    assert (finding.code, said in text) == (code, True)


def test_a_denial_that_an_operator_gets_past_is_not_blamed_for_its_other_failure():
    _, snapshot = recorded("operator-storage-class-gap")
    (pool,) = (obj for obj in snapshot if obj["kind"] == "WorkerPool")
    pool["status"]["conditions"][0].update(status="False", reason="InvalidSpec", message="size must be even")
    findings = diagnose_snapshot(snapshot).findings
    assert [(f.severity, f.code) for f in findings] == [
        ("error", "custom-resource-failing"),
        ("warning", "permission-denied"),
    ]


def test_a_field_that_the_crd_prunes():
    _, snapshot = recorded("operator-fails-on-object")
    snapshot.logs = dict.fromkeys(snapshot.logs, 'INFO KubeAPIWarningLogger unknown field "status.phase"\n')
    finding, text = only_finding(snapshot)
    assert (finding.object.kind, "status.phase" in text) == ("CustomResourceDefinition", True)


def test_a_stale_resource_is_traced_like_an_untouched_one():
    _, snapshot = recorded("operator-scaled-to-zero")
    (topic,) = (obj for obj in snapshot if obj["kind"] == "Topic")
    topic["metadata"]["generation"] = 3
    topic["status"] = {"observedGeneration": 2, "conditions": [{"type": "Ready", "status": "True"}]}
    finding, text = only_finding(snapshot)
    assert (finding.code, "stale" in text) == ("operator-not-running", True)


@pytest.mark.parametrize(("last_line", "codes"), [("", ["custom-resource-failing"]), ("INFO reconciled\n" * 3, [])])
def test_a_ready_status_does_not_hide_an_operator_that_keeps_failing(last_line, codes):
    _, snapshot = recorded("ok-operator-reconciles")
    error = 'ERROR Reconciler error {"controllerKind": "WikiSite", "name": "handbook", "error": "bad theme"}\n'
    snapshot.logs = {need: (error * 3 + last_line) * ("operator" in need.pod) for need in snapshot.logs}
    assert [f.code for f in diagnose_snapshot(snapshot).findings if f.severity != "info"] == codes


@pytest.mark.parametrize(
    ("message", "code", "said"),
    [
        ("0/1 nodes are available: 1 Insufficient cpu.", "insufficient-resources", "of cpu"),
        ("0/1 nodes are available: 1 Too many pods.", "insufficient-resources", "as many pods as it may"),
        ("0/1 nodes are available: 1 cannot allocate all claims.", "unschedulable", "cannot allocate all claims"),
    ],
)
def test_kinds_of_refusal_by_the_scheduler(message, code, said):
    _, snapshot = recorded("volume-for-one-pod")
    for pod in snapshot.of_kind("Pod"):
        if condition(pod, "PodScheduled")["status"] == "False":
            condition(pod, "PodScheduled")["message"] = message
    finding, text = only_finding(snapshot)
    assert (finding.code, finding.object.name, said in text) == (code, "ledger", True)


def test_a_pod_that_waits_for_its_volume_does_not_blame_the_scheduler():
    _, snapshot = recorded("provisioner-refuses-block-volume")
    del snapshot.of_kind("Pod")[0]["status"]["conditions"]
    snapshot.of_kind("PersistentVolumeClaim")[0]["metadata"]["annotations"]["volume.kubernetes.io/selected-node"] = "a"
    assert only_finding(snapshot)[0].code == "provisioning-failed"


def test_a_pending_claim_does_not_pass_once_its_events_have_expired():
    _, snapshot = recorded("provisioner-refuses-block-volume")
    for event in snapshot.of_kind("Event"):
        event["involvedObject"] = {}
    assert only_finding(snapshot)[0].code == "provisioner-absent"


def test_a_failed_helm_release():
    _, snapshot = recorded("helm-release-pending")
    for record in snapshot.of_kind("Secret"):
        if record["metadata"]["labels"]["status"].startswith("pending"):
            record["metadata"]["labels"]["status"] = "failed"
            record["release"] = {"description": "pre-upgrade hooks failed"}
    finding, text = only_finding(snapshot)
    assert (finding.code, finding.object.kind, "hooks failed" in text) == ("helm-release-failed", "HelmRelease", True)


def test_a_misspelt_namespace():
    case, snapshot = recorded("ok-noisy-log")
    snapshot.scope = Scope((case.namespace + "x",))
    snapshot.add([], Listing("Namespace"))
    finding, text = only_finding(snapshot)
    assert (finding.code, f"{case.namespace}?" in text.replace("'", "")) == ("namespace-missing", True)


def test_a_label_selector_that_matches_nothing_does_not_pass():
    case, snapshot = recorded("ok-noisy-log")
    snapshot.scope = Scope((case.namespace,), label_selector="app=misspelt")
    diagnosis = diagnose_snapshot(snapshot)
    assert (diagnosis.healthy, "app=misspelt" in diagnosis.text) == (None, True)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("error: download failed at 10%\r20%\r30%", "container-crashes"),
        ("env: can't execute 'bash\r': No such file or directory", "command-not-executable"),
    ],
)
def test_only_a_carriage_return_that_a_shell_complains_of_is_a_windows_line_ending(line, code):
    _, snapshot = recorded("go-panic")
    snapshot.logs = dict.fromkeys(snapshot.logs, f"{line}\n")
    assert only_finding(snapshot)[0].code == code


@pytest.mark.parametrize(("answer", "is_blamed"), [("download timed out", True), ("503 Service Unavailable", False)])
def test_a_network_policy_is_not_blamed_for_a_request_that_was_answered(answer, is_blamed):
    _, snapshot = recorded("network-policy-wrong-label")
    snapshot.logs = dict.fromkeys(snapshot.logs, f"wget: {answer}\n" * 3)
    errors = [finding.code for finding in diagnose_snapshot(snapshot).findings if finding.severity == "error"]
    assert ("network-policy-blocks" in errors) == is_blamed


def test_a_long_run_that_makes_progress_is_no_error():
    _, snapshot = recorded("cron-job-run-hangs")
    now = datetime.fromtimestamp(snapshot.taken_at, timezone.utc).isoformat()
    snapshot.logs = dict.fromkeys(snapshot.logs, f"{now} copied 1 of 9\n{now} copied 2 of 9\n")
    assert outline(diagnose_snapshot(snapshot).findings) == ["warning cron-job-blocked CronJob/sync"]


def test_a_run_that_is_no_longer_than_usual_is_no_finding():
    _, snapshot = recorded("cron-job-run-hangs")
    (job,) = snapshot.of_kind("Job")
    status = {"startTime": "2026-01-01T00:00:00Z", "completionTime": "2026-01-01T00:05:00Z"}
    status["conditions"] = [{"type": "Complete", "status": "True"}]
    snapshot.add([{**job, "metadata": {**job["metadata"], "name": "sync-1"}, "status": status}])
    assert diagnose_snapshot(snapshot).findings == []


def test_a_second_container_that_outlives_the_first_by_far_is_a_sidecar():
    _, snapshot = recorded("ok-job-with-two-workers")
    snapshot.taken_at += 3600
    assert only_finding(snapshot)[0].code == "job-kept-by-sidecar"
