"""Drift, and the way back from a bad upgrade."""

import json

import pytest

from support.charts import MESSAGE, deployment, found, hook, service, stage, thing, write_chart

LOGIN = thing("Secret", "login", stringData={"word": "first-Word-1"})


@pytest.fixture
def edit(kubectl, place):
    return lambda target, change, *more: kubectl("patch", "-n", place, target, "-p", json.dumps(change), *more)


def summaries(result):
    return {finding["object"]["name"]: finding["summary"] for finding in result["findings"]}


def test_drift_is_named_left_alone_and_repaired_on_request(verify, chart, each_helm, kubectl, place, edit, options):
    options.update(binary_path=each_helm, wait=False)
    web = deployment(container={"env": [{"name": "MODE", "value": "a"}]}, nodeSelector={"no": "node"})
    write_chart(chart, MESSAGE, LOGIN, web)
    verify("install", fail_fast=False)
    kubectl("scale", "-n", place, "deploy/web", "--replicas=0")
    kubectl("set", "env", "-n", place, "deploy/web", "MODE-", "DEBUG=on")
    edit("cm/message", {"data": {"text": "edited"}}, "--field-manager=alice")
    edit("secret/login", {"stringData": {"word": "other-Word-2"}})

    result = verify("install", diff_mode=True)
    conflicts = {"message", "login"} if result["environment"]["helm_version"].startswith("v4") else set()
    assert found(result, "error") == {("release-drift", name) for name in {"web", *conflicts}}, result["text"]
    said = summaries(result)
    assert 'data.text is "edited", and is declared as "hello" (changed by alice at ' in said["message"]
    assert all(words in said["web"] for words in ("spec.replicas is 0", "no pod runs", "MODE", "DEBUG", "kubectl-set"))
    assert "data.word is [redacted]" in said["login"] and "b3RoZXIt" not in str(result) and "-Word-" not in str(result)
    assert len(result["diff"]) == 3 and "changed by alice" in str(result["diff"]) and not result["changed"]

    assert verify("install", drift="repair", check_mode=True)["changed"]
    assert kubectl("get", "cm/message", "-n", place, "-o", "jsonpath={.data.text}") == "edited"
    repaired = verify("install", drift="repair")
    assert found(repaired) == {("release-drift-repaired", name) for name in ("web", "message", "login")}
    assert (repaired["changed"], repaired["release"]["revision"]) == (True, 1)
    again = verify("install", drift="repair")
    assert (found(again), again["changed"]) == (set(), False)
    upgraded = verify("install", release_values={"message": "new"}, fail_fast=False)
    assert (upgraded["verdict"], found(upgraded)) == ("passed", set()), upgraded["text"]


def test_what_the_cluster_does_by_itself_is_no_drift(verify, chart, each_helm, kubectl, place, edit, options):
    options.update(binary_path=each_helm, wait=False, fail_fast=False)
    limits = {
        "resources": {"limits": {"cpu": "1000m", "memory": "1024Mi"}},
        "env": [{"name": "A", "value": ""}],
        "args": [],
    }
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    scaler = thing(
        "HorizontalPodAutoscaler", "web", "autoscaling/v2", spec={"scaleTargetRef": target, "maxReplicas": 3}
    )
    write_chart(chart, deployment(container=limits, hostNetwork=False, nodeSelector={"no": "node"}), scaler, service())
    verify("install")
    edit("deploy/web", {"spec": {"replicas": 2}}, "--subresource=scale", "--field-manager=kube-controller-manager")
    sidecar = {"spec": {"template": {"spec": {"containers": [{"name": "proxy", "image": "proxy"}]}}}}
    edit("deploy/web", sidecar, "--field-manager=mesh")
    kubectl("rollout", "restart", "-n", place, "deploy/web")
    result = verify("install")
    assert (found(result), result["changed"]) == (set(), False), result["text"]
    assert "field-conflict" not in str(found(verify("preflight install")))


def test_an_upgrade_says_what_becomes_of_drift(verify, chart, each_helm, edit, options):
    options.update(binary_path=each_helm)
    write_chart(chart, MESSAGE)
    is_helm_4 = verify("install")["environment"]["helm_version"].startswith("v4")
    edit("cm/message", {"data": {"text": "edited"}})
    assert not found(verify("install", drift="ignore"))
    assert not found(verify("install", release_values={"message": "edited"}, check_mode=True))
    if is_helm_4:
        assert found(verify("preflight install"), "error") == {("release-drift", "message")}
        refused = verify("install", release_values={"message": "new"})
        assert (refused["verdict"], refused["release"]["revision"]) == ("failed", 1)
    result = verify("install", release_values={"message": "new"}, force_conflicts=True)
    assert result["verdict"] == "passed" and "The upgrade overwrites" in summaries(result)["message"]


def test_a_deleted_object_is_no_reason_to_overwrite_drift(verify, chart, edit, kubectl, place, names):
    write_chart(chart, MESSAGE, LOGIN)
    verify("install")
    edit("cm/message", {"data": {"text": "edited"}})
    kubectl("delete", "secret/login", "-n", place)
    refused = verify("install")
    assert (found(refused, "error"), refused["changed"]) == ({("release-drift", "message")}, False)
    assert verify("install", drift="repair")["verdict"] == "passed" and "login" in names("secrets")
    edit("cm/message", {"data": {"text": "edited"}, "immutable": True})
    assert "the next upgrade will fail" in summaries(verify("install", drift="repair"))["message"]


def test_a_bad_upgrade_gives_the_way_back_and_a_rollback_takes_it_once(verify, chart, place):
    write_chart(chart, MESSAGE)
    verify("install")
    assert "no earlier revision" in verify("lint", state="rollback")["msg"]
    write_chart(chart, MESSAGE, deployment(serviceAccountName="absent"))
    for _ in range(2):  # the retry also stops at the fault, and not at the time-out
        result = verify("install", timeout=600)
        advice = next(finding for finding in result["findings"] if finding["code"] == "release-left-broken")
        assert advice["fix"]["commands"] == [f"helm rollback demo 1 -n {place}"]
        assert stage(result, "install")["seconds"] < 600
    back = {"state": "rollback", "chart_ref": None, "release_name": "demo"}
    assert verify("lint", **back, check_mode=True)["changed"]
    result = verify("lint", **back)
    assert (result["verdict"], stage(result, "install")["summary"]) == ("passed", "rolled back to revision 1")
    assert not verify("lint", **back)["changed"] and not verify("lint", **back, rollback_revision=1)["changed"]
    assert "no revision 9: choose from 1, 2, 3, 4" in verify("lint", **back, rollback_revision=9)["msg"]


@pytest.mark.slow
def test_a_failed_rollback_has_its_own_finding_beside_the_cause(verify, chart):
    write_chart(chart, MESSAGE, hook("pre-rollback", "undo", "false"))
    verify("install")
    verify("install", release_values={"message": "new"})
    assert ("rollback-failed", "demo") in found(verify("lint", state="rollback"), "error")


@pytest.mark.slow
def test_a_retry_stops_at_the_crashing_pod_and_a_rollback_gets_past_it(verify, chart, each_helm, options):
    options.update(binary_path=each_helm)
    probe = {"readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1}}
    write_chart(chart, deployment(container=probe))
    verify("install")
    write_chart(chart, deployment(script="echo broken; exit 3", container=probe))
    for _ in range(2):
        result = verify("install", timeout=300)
        assert result["verdict"] == "failed" and stage(result, "install")["seconds"] < 300
    result = verify("lint", state="rollback")
    assert result["verdict"] == "passed", result["text"]
