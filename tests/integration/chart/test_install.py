"""Installing, health and tests, on a real cluster."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.charts import (
    MESSAGE,
    RANDOM_SECRET,
    crd,
    deployment,
    found,
    hook,
    pod_spec,
    service,
    stage,
    statuses,
    thing,
    write_chart,
)
from support.cluster import load_image
from support.images import nginx_image

EVERYTHING = "lint render images preflight install health test uninstall"


@pytest.mark.slow
def test_the_untouched_chart_of_helm_create_passes(verify, tmp_path, kubeconfig, each_helm, names, namespace_stands):
    load_image(kubeconfig, nginx_image())
    subprocess.run([each_helm, "create", tmp_path / "fresh"], check=True, capture_output=True)
    result = verify(EVERYTHING, chart_ref=tmp_path / "fresh", binary_path=each_helm)
    assert set(statuses(result).values()) == {"passed"}, result["text"]
    assert result["findings"] == []
    assert "index.html" in str(stage(result, "test")["details"])
    assert not names("pods,deployments,secrets,configmaps")
    assert not namespace_stands()


def test_a_selector_that_matches_nothing_fails(verify, chart):
    write_chart(chart, deployment(), service(app="wbe"))
    result = verify("install health test")
    assert result["verdict"] == "failed"
    assert [(item["object"]["kind"], item["source"]["file"]) for item in result["findings"]] == [
        ("Service", "templates/1.yaml")
    ]
    assert statuses(result)["test"] == "skipped"


@pytest.mark.slow
def test_idle_and_waived_services_pass(verify, chart):
    write_chart(chart, deployment(replicas=0), service(), deployment("api"), service("spare", app="apj"))
    code = "service-selects-nothing"
    result = verify("install health", waivers=[{"code": code, "object": "Service/spare", "reason": "filled later"}])
    assert result["verdict"] == "passed", result["text"]
    assert [(item["finding"]["object"]["name"], item["reason"]) for item in result["waived"]] == [
        ("spare", "filled later")
    ]


def test_changed_is_true_only_for_a_change(verify, chart, kubectl, place, each_helm):
    def install(**more):
        result = verify("install health", binary_path=each_helm, **more)
        assert result["verdict"] == "passed", result["text"]
        return result["changed"], result["release"]["revision"]

    write_chart(chart, MESSAGE, RANDOM_SECRET)
    assert install() == (True, 1)
    assert install() == (False, 1)
    assert install(release_values={"message": "new"}) == (True, 2)
    assert install() == (True, 3)
    assert kubectl("get", "cm/message", "-n", place, "-o", "jsonpath={.data.text}") == "hello"
    kubectl("delete", "cm/message", "-n", place)
    assert install() == (True, 4)
    write_chart(chart, MESSAGE.replace("hello", "edited"), RANDOM_SECRET)
    assert install() == (True, 5)


def test_a_release_installed_by_hand_is_not_upgraded_for_nothing(verify, chart, helm):
    write_chart(chart, MESSAGE)
    helm("install", "demo", chart, "--create-namespace", "--set", "message=12")
    assert not verify("install", set_values=[{"value": "message=12"}])["changed"]


def test_a_fault_that_cannot_heal_stops_the_install_and_a_retry_runs_the_hooks(verify, chart, each_helm, names):
    done = thing("ConfigMap", "installed", annotations={"helm.sh/hook": "post-install"})
    write_chart(chart, deployment(serviceAccountName="absent"), done)
    result = verify("install health", binary_path=each_helm)
    assert found(result) == {("service-account-missing", "absent")}
    assert result["release"]["status"] == "failed"
    assert "Helm's error" not in str(stage(result, "install")["details"])  # it was stopped, and did not time out

    write_chart(chart, deployment(), done)
    assert verify("install health", binary_path=each_helm)["verdict"] == "passed"
    assert "installed" in names("configmaps")


@pytest.mark.slow
def test_without_fail_fast_helm_times_out_and_the_cause_is_still_named(verify, chart):
    write_chart(chart, deployment(serviceAccountName="absent"))
    result = verify("install", fail_fast=False, timeout="5s")
    assert found(result) == {("service-account-missing", "absent")}
    assert "deadline exceeded" in str(stage(result, "install")["details"])
    assert ("release-not-deployed", "demo") in found(verify("health"))


def test_a_fault_that_heals_gets_its_time(verify, chart):
    """The container crashes at first, as it would while its database starts."""
    volume = {"volumes": [{"name": "state", "emptyDir": {}}]}
    mount = {"volumeMounts": [{"name": "state", "mountPath": "/state"}]}
    script = "[ -e /state/up ] && exec httpd -f -p 8080; touch /state/up; echo error: connection refused; exit 1"
    write_chart(chart, deployment(script=script, container=mount, **volume))
    result = verify("install health")
    assert result["verdict"] == "passed", result["text"]
    assert ("container-restarted", "web") in found(result, "warning")
    assert any('its log said "error: connection refused"' in finding["summary"] for finding in result["findings"])


@pytest.mark.slow
def test_a_secret_that_comes_late_gets_its_time(verify, chart, kubectl, place):
    late = {"envFrom": [{"secretRef": {"name": "late"}}]}
    maker = thing("Job", "maker", "batch/v1", spec={"template": {"spec": hook("", "", "sleep 8")["spec"]}})
    write_chart(chart, deployment(container=late), maker)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(verify, "install health")
        while "CreateContainerConfigError" not in kubectl("get", "pods", "-n", place) and not running.done():
            time.sleep(0.3)
        time.sleep(3)
        kubectl("create", "secret", "generic", "late", "-n", place)
    assert running.result()["verdict"] == "passed", running.result()["text"]


@pytest.mark.slow
def test_a_bare_pod_that_fails_after_it_was_ready_fails_the_trial(verify, chart):
    script = "until [ -e /tmp/stop ]; do sleep 0.2; done; exit 3"
    spec = pod_spec(script, restartPolicy="Never", volumes=[{"name": "tmp", "emptyDir": {}}])
    main = {**spec["containers"][0], "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}]}
    spec["containers"] = [main, {**main, "name": "sound", "command": ["sh", "-c", script.replace("exit 3", "exit 0")]}]
    write_chart(chart, thing("Pod", "once", spec=spec))
    steps = [
        {
            "exec": {
                "target": "pod/once",
                "container": "main",
                "command": "(sleep 1; touch /tmp/stop) >/dev/null 2>&1 &",
            }
        },
        {"expect": {"target": "pod/once", "match": {"status": {"phase": "Failed"}}}},
    ]
    result = verify("install health uninstall", scenarios=[{"namespace": "${release_namespace}", "steps": steps}])
    assert statuses(result)["health"] == "failed" and "exit code 3" in result["text"], result["text"]
    assert "Container sound" not in result["text"] and "--previous" not in result["text"], result["text"]


@pytest.mark.parametrize("failure", ["install", "test"])
def test_a_failed_upgrade_is_rolled_back_on_request(verify, chart, kubectl, place, failure):
    write_chart(chart, MESSAGE)
    verify("install")
    fault = deployment(serviceAccountName="absent") if failure == "install" else hook("test", "probe", "false")
    write_chart(chart, MESSAGE, fault)
    result = verify("install test", release_values={"message": "new"}, rollback_on_failure=True)
    assert statuses(result)[failure] == "failed"
    assert result["release"] == {"name": "demo", "namespace": place, "revision": 3, "status": "deployed"}
    assert kubectl("get", "cm/message", "-n", place, "-o", "jsonpath={.data.text}") == "hello"


@pytest.mark.slow
def test_an_upgrade_may_cure_a_broken_release(verify, chart, helm):
    write_chart(chart, deployment(serviceAccountName="absent"))
    helm("install", "demo", chart, "--create-namespace")
    write_chart(chart, deployment(serviceAccountName="default"), hook("pre-upgrade", "migrate", "sleep 4"))
    result = verify("install health")
    assert result["verdict"] == "passed", result["text"]


def test_tests_are_reported_with_their_logs(verify, chart, names):
    passing = hook("test", "a-good", "echo all is well; sleep 2", policy="hook-succeeded")
    write_chart(chart, passing, hook("test", "b-bad", "echo wrong answer; exit 1"))
    result = verify("install test")
    logs = {block["title"]: block.get("text") for block in stage(result, "test")["details"]}
    assert (logs["Log of a-good"], logs["Log of b-bad"]) == ("all is well", "wrong answer")
    assert found(result) == {("test-failed", "b-bad")}
    assert not names("pods")


def test_a_denial_that_breaks_nothing_is_a_warning(verify, chart, place):
    user = f"system:serviceaccount:{place}:default"
    line = (
        f'secrets is forbidden: User "{user}" cannot list resource "secrets" in API group "" in the namespace "{place}"'
    )
    write_chart(chart, deployment(script=f"while sleep 0.5; do echo '{line}'; done"))
    result = verify("install health", settle=2)
    assert (result["verdict"], [item["severity"] for item in result["findings"]]) == ("passed", ["warning"])
    assert "list, watch secrets" in result["findings"][0]["summary"]


def test_a_chart_without_tests_says_so(verify, chart):
    write_chart(chart, MESSAGE)
    result = verify("install test")
    assert (result["verdict"], stage(result, "test")["summary"]) == ("passed", "the chart has no tests")


def test_a_chart_may_render_its_own_namespace(verify, chart, kubectl, place, each_helm, namespace_stands):
    own = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: {{ .Release.Namespace }}\n  labels: {v: 'LABEL'}\n"
    for label in ("one", "two"):
        write_chart(chart, own.replace("LABEL", label), MESSAGE)
        result = verify("preflight install health", binary_path=each_helm)
        assert not found(result, "error"), result["text"]
        assert kubectl("get", "namespace", place, "-o", "jsonpath={.metadata.labels.v}") == label
    assert verify("uninstall", binary_path=each_helm)["verdict"] == "passed"
    assert not namespace_stands()


def test_prerequisites_go_in_first_and_leave_with_the_trial(verify, chart, tmp_path, place, names, kubectl):
    group = f"{place}.example.com"
    (tmp_path / "crd.json").write_text(json.dumps(crd(group)))
    base = write_chart(tmp_path / "base", thing("ConfigMap", "base"), name="base")
    write_chart(chart, thing("Widget", "one", f"{group}/v1"))
    more = {
        "prerequisites": [tmp_path / "crd.json", {"chart_ref": base, "release_namespace": place}],
        "throwaway": True,
    }
    result = verify("render preflight install health", **more)
    assert not found(result, "error") and statuses(result)["health"] == "passed", result["text"]
    assert "base" in names("configmaps")
    assert not verify("install", **more)["changed"]

    assert verify("uninstall", throwaway=True)["verdict"] == "passed"
    assert not names("configmaps,secrets")
    assert group not in kubectl("get", "crds", "-o", "name")


def test_a_release_installed_in_its_own_right_is_not_reset_as_a_prerequisite(verify, chart, tmp_path, place, kubectl):
    base = write_chart(tmp_path / "base", MESSAGE, name="base")
    write_chart(chart, thing("ConfigMap", "app"))
    verify("install", chart_ref=base, release_values={"message": "mine"})
    assert verify("install", prerequisites=[{"chart_ref": base, "release_namespace": place}])["verdict"] == "passed"
    assert kubectl("get", "cm/message", "-n", place, "-o", "jsonpath={.data.text}") == "mine"


def test_lookup_and_capabilities_see_the_real_cluster(verify, chart, each_helm):
    seen = MESSAGE.replace("name: message", 'name: {{ (lookup "v1" "Namespace" "" "default").metadata.name }}')
    write_chart(chart, seen)
    assert verify("render", binary_path=each_helm)["inventory"]["objects"][0]["name"] == "default"
    removed = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: old}"
    write_chart(
        chart, MESSAGE, f'{{{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}}}\n{removed}\n{{{{ end }}}}'
    )
    assert verify("render", binary_path=each_helm)["inventory"]["kinds"] == {"ConfigMap": 1}
