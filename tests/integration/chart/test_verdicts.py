"""Faults that Helm hides, and sound charts that Helm makes look broken."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.charts import MESSAGE, crd, deployment, found, hook, service, stage, statuses, thing, write_chart

UNTIL_END = "until [ -e /end ]; do sleep 0.2; done"


def job(script, **pod):
    template = {"spec": hook("", "", script, **pod)["spec"]}
    return thing(
        "Job", "migrate", "batch/v1", spec={"backoffLimit": 0, "ttlSecondsAfterFinished": 0, "template": template}
    )


def slow_deployment():
    probe = {"exec": {"command": ["true"]}, "initialDelaySeconds": 10, "periodSeconds": 1, "timeoutSeconds": 10}
    return deployment(container={"readinessProbe": probe})


@pytest.fixture
def widgets(place):
    """A CRD that keeps whatever status its objects are created with, and a function that makes such an object."""
    definition = crd(f"{place}.example.com")
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-preserve-unknown-fields"] = True
    return definition, lambda name, **fields: thing("Widget", name, f"{place}.example.com/v1", **fields)


def test_a_job_that_failed_and_removed_itself_fails_the_release(verify, chart, each_helm):
    write_chart(chart, job("echo no such column; sleep 1; exit 1"), slow_deployment())
    result = verify("install health uninstall", binary_path=each_helm)
    assert result["verdict"] == "failed" and "no such column" in str(result["findings"]), result["text"]
    assert "migrate" in result["text"] and "did not end within" not in result["text"]


def test_a_failed_job_that_is_gone_fails_a_later_call_and_runs_again(verify, chart, kubectl, place):
    write_chart(chart, job("exit 1"))
    assert verify("install")["verdict"] == "failed"
    kubectl("wait", "--for=delete", "job/migrate", "-n", place, "--timeout=60s")
    assert found(verify("health"), "error") == {("job-failed", "migrate")}
    again = verify("install")
    assert (again["verdict"], again["release"]["revision"]) == ("failed", 2)


@pytest.mark.slow
def test_a_job_that_completed_and_removed_itself_passes(verify, chart, helm4_path):
    write_chart(chart, job("true"), slow_deployment())
    result = verify("install health uninstall", binary_path=helm4_path)
    assert (result["verdict"], result["findings"]) == ("passed", []), result["text"]


def test_the_tests_behind_a_waived_one_run(verify, chart, each_helm, helm):
    write_chart(chart, hook("test", "a-flaky", "exit 1"), hook("test", "b-real", "exit 1"), hook("test", "c-last"))
    waivers = [{"code": "test-failed", "object": "Pod/a-flaky", "reason": "It is flaky."}]
    result = verify("install test", waivers=waivers, binary_path=each_helm)
    assert found(result) == {("test-failed", "b-real")}
    assert [gap["what"] for gap in result["not_checked"]] == ["the test c-last"]
    assert helm("get", "hooks", "demo").count("kind: Pod") == 3


def test_a_chart_passes_when_only_its_waived_test_fails(verify, chart):
    write_chart(chart, hook("test", "a-flaky", "exit 1"), hook("test", "b-good"))
    result = verify("install test", waivers=[{"code": "test-failed", "object": "Pod/a-flaky", "reason": "Flaky."}])
    assert (result["verdict"], stage(result, "test")["summary"]) == ("passed", "1 of 2 tests passed")


def test_a_crd_and_an_object_of_its_kind_pass(verify, chart, widgets, each_helm):
    definition, widget = widgets
    write_chart(chart, widget("a"), files={"crds/w.yaml": definition})
    result = verify("install health uninstall", binary_path=each_helm, timeout=30)
    assert (result["verdict"], stage(result, "health")["summary"]) == ("passed", "2 of 2 objects ready"), result["text"]


@pytest.mark.parametrize(("status", "verdict"), [({"phase": "Unhealthy"}, "failed"), ({"colour": 7}, "incomplete")])
def test_a_custom_resource_passes_only_if_its_status_says_so(verify, chart, widgets, status, verdict):
    definition, widget = widgets
    write_chart(chart, widget("a", status=status), files={"crds/w.yaml": definition})
    try:
        verify("install", throwaway=True)
        result = verify("health", timeout=2)
        assert result["verdict"] == verdict and "Widget" in result["text"], result["text"]
    finally:
        verify("uninstall", throwaway=True)


def test_a_printer_column_or_a_declaration_says_how_to_read_a_status(verify, chart, widgets):
    definition, widget = widgets
    definition["spec"]["versions"][0]["additionalPrinterColumns"] = [
        {"name": "Status", "type": "string", "jsonPath": ".status.mode"}
    ]
    objects = widget("a", status={"mode": "Serving"}), widget("b", status={"mode": "Open"})
    write_chart(chart, *objects, files={"crds/w.yaml": definition})
    declared = [{"kind": "Widget", "field": "status.mode", "ready": ["Open", "Serving"]}]
    scenario = {"name": "ready", "steps": [{"ready": f"{definition['metadata']['name']}/b", "timeout": 5}]}
    try:
        verify("install", throwaway=True)
        gaps = str(verify("health", timeout=2)["not_checked"])
        assert "declare it in custom_health" in gaps and "/b" in gaps and "/a" not in gaps
        scenario["namespace"] = "${release_namespace}"
        result = verify("health scenarios", custom_health=declared, scenarios=[scenario])
        assert result["verdict"] == "passed", result["text"]
    finally:
        verify("uninstall", throwaway=True)


def test_a_custom_resource_without_the_status_that_its_crd_declares_does_not_pass(verify, chart, widgets):
    definition, widget = widgets
    definition["spec"]["versions"][0]["subresources"] = {"status": {}}
    write_chart(chart, widget("a"), files={"crds/w.yaml": definition})
    try:
        verify("install", throwaway=True)
        assert "no controller has written one" in str(verify("health", timeout=2)["not_checked"])
    finally:
        verify("uninstall", throwaway=True)


def test_an_object_that_helm_cannot_create_is_the_cause(verify, chart, each_helm):
    write_chart(chart, service(), deployment(container={"ports": [{"containerPort": 99999}]}))
    result = verify("install uninstall", binary_path=each_helm)
    assert statuses(result)["install"] == "failed"
    assert [item["object"]["kind"] for item in result["findings"]] == ["Deployment"], result["text"]
    assert "containerPort" in result["findings"][0]["summary"]


def test_a_load_balancer_without_an_address_does_not_block_the_install(verify, chart):
    balanced = service()
    balanced["spec"].update(type="LoadBalancer", loadBalancerClass="example.com/absent")
    write_chart(chart, deployment(), balanced)
    result = verify("install health uninstall")
    assert result["verdict"] == "passed", result["text"]


def test_a_volume_that_waits_for_its_first_pod_does_not_block_the_install(verify, chart, place, tmp_path):
    late = {"provisioner": "kubernetes.io/host-path", "volumeBindingMode": "WaitForFirstConsumer"}
    (tmp_path / "class.json").write_text(json.dumps(thing("StorageClass", place, "storage.k8s.io/v1", **late)))
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}, "storageClassName": place}
    write_chart(chart, thing("PersistentVolumeClaim", "backups", spec=spec))
    result = verify("install health uninstall", prerequisites=[tmp_path / "class.json"])
    assert result["verdict"] == "passed", result["text"]


def test_a_workload_that_is_only_slow_is_named(verify, chart, helm):
    write_chart(chart, thing("Job", "slow", "batch/v1", spec={"template": {"spec": hook("", "", "sleep 600")["spec"]}}))
    helm("install", "demo", chart, "--create-namespace")
    assert found(verify("health", timeout=1), "error") == {("object-not-ready", "slow")}


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ("pre-install", "install-failed"),
        ("pre-upgrade", "upgrade-failed"),
        ("pre-rollback", "rollback-failed"),
        ("pre-delete", "uninstall-failed"),
    ],
)
def test_helms_own_error_is_the_finding_when_no_rule_names_a_cause(verify, chart, tmp_path, event, code):
    charts = [MESSAGE, hook(event, "slow", "sleep 600")]
    old = write_chart(tmp_path / "old", *charts, version="0.9.0")
    write_chart(chart, *charts)
    result = verify("upgrade uninstall", upgrade_from=old, timeout=4)
    assert found(result, "error") == {(code, "demo")}, result["text"]


def test_a_crash_during_the_tests_counts_even_if_its_pod_is_deleted(verify, chart, kubectl, place, names):
    write_chart(chart, deployment(script=f"{UNTIL_END}; exit 7"), hook("test", "probe", UNTIL_END))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(verify, "install health test uninstall")
        while "probe" not in names("pods") and not running.done():
            time.sleep(0.3)
        kubectl("exec", "-n", place, "deployment/web", "--", "touch", "/end", check=False)
        restarted = "--for=jsonpath={.status.containerStatuses[0].restartCount}=1"
        kubectl("wait", "pods", "-l", "app=web", "-n", place, restarted, "--timeout=120s")
        kubectl("delete", "pods", "-l", "app=web", "-n", place)
        kubectl("wait", "pod/probe", "-n", place, "--for=condition=Ready", "--timeout=120s")
        kubectl("exec", "-n", place, "probe", "--", "touch", "/end", check=False)
    assert found(running.result()) == {("container-restarted", "web")}, running.result()["text"]


@pytest.mark.parametrize(("event", "name"), [("test", "probe"), ("pre-upgrade", "migrate-2")])
def test_a_hook_that_failed_earlier_does_not_fail_the_mended_release(verify, chart, kubectl, place, event, name):
    write_chart(chart, MESSAGE)
    verify("install")
    kubectl("-n", place, "create", "-f", "-", stdin=hook(event, name, "exit 1"))
    kubectl("-n", place, "wait", f"pod/{name}", "--for=jsonpath={.status.phase}=Failed", "--timeout=180s")
    write_chart(chart, MESSAGE, deployment(), hook("test", "probe"))
    result = verify("install health")
    assert result["verdict"] == "passed", result["text"]
