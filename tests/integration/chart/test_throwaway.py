"""What a trial may remove, what it must leave, and what an upgrade or uninstall reveals."""

import json
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.node_autoscalers import STATUS_CONFIG_MAP
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NODES, PODS
from support.charts import (
    MESSAGE,
    RANDOM_SECRET,
    crd,
    deployment,
    found,
    hook,
    service,
    stage,
    stateful_set,
    statuses,
    thing,
    write_chart,
)
from support.cluster import start_cluster, stop_cluster
from support.hosts import wait_until


def test_anothers_release_is_refused_and_never_removed(verify, chart, helm):
    write_chart(chart, MESSAGE)
    helm("install", "demo", chart, "--create-namespace")
    for result in (verify("install", throwaway=True), verify("install uninstall")):
        assert (found(result), result["changed"]) == ({("release-not-ours", "demo")}, False)
    assert found(verify("upgrade", throwaway=True, upgrade_from=chart)) == {("release-not-ours", "demo")}
    assert statuses(verify("upgrade", upgrade_from=chart)) == {"upgrade": "incomplete"}
    assert not verify("uninstall", throwaway=True)["changed"]
    assert [entry["status"] for entry in json.loads(helm("history", "demo", "-o", "json"))] == ["deployed"]


def test_a_lasting_release_is_no_trials_even_after_it_was_one(verify, chart, namespace_stands):
    write_chart(chart, MESSAGE)
    verify("install", throwaway=True)
    verify("install")
    assert verify("uninstall", throwaway=True)["release"]["status"] == "deployed"
    assert verify("uninstall")["changed"] and not verify("uninstall")["changed"]
    assert namespace_stands()


def test_a_kept_release_is_never_a_leftover(verify, chart, namespace_stands):
    write_chart(chart, MESSAGE)
    verify("install", throwaway=True, keep=True)
    assert verify("uninstall", throwaway=True, keep=True)["release"]["status"] == "deployed"
    same = verify("install uninstall")
    assert (same["verdict"], same["changed"], same["release"]["status"]) == ("passed", False, "deployed")
    other = verify("install uninstall", release_values={"message": "other"})
    assert (found(other), other["changed"]) == ({("release-not-ours", "demo")}, False)
    verify("uninstall")
    assert not namespace_stands()


def test_the_clean_up_works_after_a_failed_call_and_without_the_chart(verify, chart, names, namespace_stands):
    write_chart(chart, deployment(serviceAccountName="absent"), hook("pre-delete", "never", "sleep 600"))
    assert verify("install health", throwaway=True)["verdict"] == "failed"
    result = verify("uninstall", throwaway=True, chart_ref="/gone/demo")
    assert result["verdict"] == "passed", result["text"]
    assert not names("deployments,secrets,configmaps") and not namespace_stands()


def test_leftovers_are_listed_and_only_our_own_are_removed(verify, chart, kubectl, place, names, namespace_stands):
    ours, theirs = crd(f"a.{place}.example.com"), crd(f"b.{place}.example.com")
    kubectl("create", "namespace", place)
    kubectl("create", "configmap", "theirs", "-n", place)
    kubectl("create", "-f", "-", stdin=theirs)
    kept = thing("ConfigMap", "kept", annotations={"helm.sh/resource-policy": "keep"})
    write_chart(
        chart, stateful_set(), kept, hook("pre-install", "setup"), files={"crds/a.yaml": ours, "crds/b.yaml": theirs}
    )
    try:
        verify("install", throwaway=True)
        result = verify("uninstall", throwaway=True)
        left = {"setup", "data-db-0", ours["metadata"]["name"]}
        assert (result["verdict"], found(result)) == ("passed", {("uninstall-leftover", name) for name in left})
        assert names("pods,pvc,configmaps,secrets") == {"theirs"} and namespace_stands()
        assert [name for name in kubectl("get", "crds", "-o", "name").split() if place in name] == [
            f"customresourcedefinition.apiextensions.k8s.io/{theirs['metadata']['name']}"
        ]
    finally:
        kubectl("delete", "-f", "-", stdin=theirs)


@pytest.mark.slow
def test_uninstalling_a_lasting_release_keeps_its_claims_and_names_its_stray_webhook(
    verify, chart, kubectl, place, names
):
    write_chart(chart, stateful_set(), service("db", app="db"))
    verify("install")
    webhook = {
        "name": "unused.example.com",
        "clientConfig": {"service": {"namespace": place, "name": "db"}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    stray = thing("ValidatingWebhookConfiguration", place, "admissionregistration.k8s.io/v1", webhooks=[webhook])
    kubectl("create", "-f", "-", stdin=stray)
    result = verify("uninstall")
    kubectl("delete", "-f", "-", stdin=stray)
    assert found(result) == {("uninstall-leftover", "data-db-0"), ("uninstall-leftover", place)}
    assert names("pods,pvc") == {"data-db-0"}


def test_a_stuck_finalizer_fails_the_uninstall_and_its_fix_works(verify, chart, kubectl, names):
    held = thing("ConfigMap", "held")
    held["metadata"]["finalizers"] = ["example.com/nobody"]
    write_chart(chart, held)
    result = verify("install uninstall")
    assert found(result) == {("uninstall-stuck", "held")}
    kubectl(*shlex.split(result["findings"][0]["fix"]["commands"][0])[1:])
    assert verify("uninstall", throwaway=True)["verdict"] == "passed"
    assert not names("configmaps")


@pytest.mark.slow
def test_a_failing_delete_hook_is_reported_and_the_trial_still_cleans_up(verify, chart, names, namespace_stands):
    write_chart(chart, MESSAGE, hook("pre-delete", "goodbye", "echo cannot deregister; exit 1"))
    result = verify("install uninstall")
    assert statuses(result) == {"install": "passed", "uninstall": "failed"}
    assert not names("pods,configmaps,secrets") and not namespace_stands()


def test_restarts_count_across_the_two_calls(verify, chart, kubectl, place, namespace_stands):
    write_chart(chart, deployment(script="until [ -e /end ]; do sleep 0.2; done; echo lost my mind; exit 7"))
    assert verify("install health", throwaway=True)["verdict"] == "passed"
    kubectl("exec", "-n", place, "deployment/web", "--", "touch", "/end", check=False)
    restarted = "--for=jsonpath={.status.containerStatuses[0].restartCount}=1"
    kubectl("wait", "pods", "--all", "-n", place, restarted, "--timeout=120s")
    result = verify("uninstall", throwaway=True)
    assert statuses(result) == {"health": "failed", "uninstall": "passed"}
    assert found(result) == {("container-restarted", "web")}
    assert "exit code 7" in result["text"] and not namespace_stands()


def test_an_upgrade_is_proved_and_its_hazards_named(verify, chart, tmp_path, place, each_helm, names):
    group = f"{place}.example.com"
    old = write_chart(tmp_path / "old", MESSAGE, RANDOM_SECRET, version="0.9.0", files={"crds/w.yaml": crd(group)})
    write_chart(chart, MESSAGE, RANDOM_SECRET, files={"crds/w.yaml": crd(group, size={"type": "integer"})})
    verify("install", throwaway=True, binary_path=each_helm)
    result = verify("upgrade uninstall", upgrade_from=old, binary_path=each_helm)
    assert result["verdict"] == "passed", result["text"]
    assert stage(result, "upgrade")["summary"] == "0.9.0 to 1.0.0 and back"
    assert found(result, "warning") == {("upgrade-skips-crd", f"widgets.{group}"), ("upgrade-replaces-secret", "login")}
    assert not names("secrets,configmaps")


def test_an_immutable_field_fails_the_upgrade(verify, chart, tmp_path, each_helm):
    old = write_chart(tmp_path / "old", deployment(labels={"version": "one"}, replicas=0), version="0.9.0")
    write_chart(chart, deployment(labels={"version": "two"}, replicas=0))
    result = verify("upgrade uninstall", upgrade_from=old, binary_path=each_helm)
    assert statuses(result) == {"upgrade": "failed", "uninstall": "passed"}
    assert found(result) == {("upgrade-immutable-field", "web")}
    assert "spec.selector" in result["findings"][0]["summary"]


def test_the_immutable_field_of_a_stateful_set_is_named(verify, chart, tmp_path):
    workload = stateful_set()
    workload["spec"]["replicas"] = 0
    old = write_chart(tmp_path / "old", workload, version="0.9.0")
    workload["spec"]["minReadySeconds"] = 1
    workload["spec"]["volumeClaimTemplates"][0]["spec"]["accessModes"] = ["ReadWriteMany"]
    write_chart(chart, workload)
    result = verify("upgrade uninstall", upgrade_from=old)
    assert "changes spec.volumeClaimTemplates[0].spec.accessModes[0] of" in result["findings"][0]["summary"]


def test_an_abandoned_claim_fails_the_upgrade(verify, chart, tmp_path):
    old = write_chart(tmp_path / "old", stateful_set("db"), version="0.9.0")
    write_chart(chart, stateful_set("database"))
    assert found(verify("upgrade uninstall", upgrade_from=old), "error") == {("upgrade-loses-claim", "data-db-0")}


def test_a_release_that_stays_ends_on_the_new_chart(verify, chart, tmp_path, helm):
    old = write_chart(tmp_path / "old", MESSAGE, version="0.9.0")
    write_chart(chart, MESSAGE)
    assert verify("install upgrade", upgrade_from=old)["verdict"] == "passed"
    charts = [entry["chart"] for entry in json.loads(helm("history", "demo", "-o", "json"))]
    assert charts == ["demo-0.9.0", "demo-1.0.0", "demo-0.9.0", "demo-1.0.0"]


@pytest.mark.slow
def test_without_nodes_what_needs_pods_is_not_checked(verify, chart, place):
    kubeconfig = start_cluster(place)
    try:
        client = KubeClient.from_params({"kubeconfig": str(kubeconfig)})
        client.delete(NODES, client.list(NODES)[0]["metadata"]["name"])
        write_chart(chart, deployment(), service(), hook("pre-install,pre-delete", "setup"), hook("test", "probe"))
        result = verify("install health test uninstall", kubeconfig=kubeconfig)
    finally:
        stop_cluster(place)
    assert (result["verdict"], set(statuses(result).values())) == ("incomplete", {"incomplete"}), result["text"]
    assert all("no nodes" in gap["reason"] for gap in result["not_checked"])


@pytest.mark.slow
@pytest.mark.parametrize("autoscaled", [False, True])
def test_hooks_wait_for_nodes_that_come_later(verify, chart, place, autoscaled):
    kubeconfig = start_cluster(place)
    try:
        client = KubeClient.from_params({"kubeconfig": str(kubeconfig)})
        (node,) = client.list(NODES)
        client.delete(NODES, node["metadata"]["name"])
        if autoscaled:
            client.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": STATUS_CONFIG_MAP})
        write_chart(chart, deployment(), service(), hook("pre-install", "migrate"))
        with ThreadPoolExecutor(1) as pool:
            installing = pool.submit(verify, "install health", kubeconfig=kubeconfig)
            wait_until(lambda: client.get(PODS, "migrate", place) or installing.done())
            del node["metadata"]["resourceVersion"]
            client.create(node)
            result = installing.result()
        assert result["verdict"] == "passed", result["text"]
        assert client.get(PODS, "migrate", place)["status"]["phase"] == "Succeeded"
    finally:
        stop_cluster(place)
