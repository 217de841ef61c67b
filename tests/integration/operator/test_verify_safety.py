"""operator_verify loses nothing of the user's, and passes nothing that it has not seen."""

import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify import teardown
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.task import verify_operator, verify_upgrade
from support.toy_operator import CONFIG_MAPS, ToyOperator, request_for

pytestmark = pytest.mark.slow


@pytest.fixture
def toy(client, kubectl, namespace):
    with ToyOperator(client, kubectl, namespace).running() as running:
        yield running


@pytest.fixture
def verify(toy, kubeconfig):
    def run(*samples, check="cleans_up", **options):
        request = request_for(resources=list(samples), checks=[check], kubeconfig=kubeconfig, timeout="20s", **options)
        return verify_operator(request)

    return run


@pytest.fixture
def theirs(client, kubectl, namespace):
    kubectl("create", "-n", namespace, "configmap", "theirs", "--from-literal=greeting=precious")
    return client.get(CONFIG_MAPS, "theirs", namespace)


def status_of(result, name):
    return next(check["status"] for check in result["checks"] if check["name"] == name)


def test_an_object_that_the_operator_adopts_stays(toy, verify, theirs, client, kubectl, namespace):
    result = verify(toy.sample("adopts"), namespace=namespace)

    assert result["verdict"] == "incomplete" and "adopts ConfigMap theirs" in result["text"], result["text"]
    now = client.get(CONFIG_MAPS, "theirs", namespace)["metadata"]
    assert now["uid"] == theirs["metadata"]["uid"] and not now.get("ownerReferences")
    assert not kubectl("get", "-n", namespace, "-o", "name", "-l", toy.home, "configmaps,secrets,deployments")


def test_an_object_that_the_sample_names_is_not_written(toy, verify, theirs, client, namespace):
    result = verify(toy.sample(configName="theirs"), namespace=namespace)

    assert status_of(result, "cleans_up") == "passed", result["text"]
    assert client.get(CONFIG_MAPS, "theirs", namespace) == theirs


def test_the_finalizer_of_another_controller_stays(toy, verify, client, namespace, monkeypatch):
    monkeypatch.setattr(teardown, "_LAST_SECONDS", 6)
    result = verify(toy.sample("guarded"), namespace=namespace)

    held = client.list(CONFIG_MAPS, namespace, label_selector=toy.home)
    for obj in held:
        client.patch(CONFIG_MAPS, obj["metadata"]["name"], namespace, {"metadata": {"finalizers": []}})
    assert [obj["metadata"]["finalizers"] for obj in held] == [["cloud.example.org/balancer"]] * 2
    assert [finding["code"] for finding in result["findings"]] == ["scenario-cleanup-incomplete"] * 2, result["text"]


def test_the_pods_of_a_workload_that_only_has_the_role_stay(toy, verify, kubectl, namespace):
    kubectl("create", "-n", namespace, "serviceaccount", "dashboard")
    kubectl(
        "create", "-n", namespace, "rolebinding", "dashboard", f"--clusterrole={toy.home}",
        f"--serviceaccount={namespace}:dashboard",
    )  # fmt: skip
    kubectl("set", "-n", namespace, "serviceaccount", "deployment/toy", "dashboard")
    kubectl("rollout", "status", "-n", namespace, "deployment/toy")
    pods = kubectl("get", "-n", namespace, "-o", "name", "pods", "--field-selector=spec.serviceAccountName=dashboard")

    result = verify(toy.sample(), check="survives_a_restart")

    assert status_of(result, "survives_a_restart") == "not_checked" and "nothing proves" in result["text"]
    assert pods and pods in kubectl("get", "-n", namespace, "-o", "name", "pods")


def test_a_password_in_the_spec_is_in_no_result(toy, verify):
    result = verify(toy.sample("ignores-greeting", password="sunflower7"), check="follows_the_spec")

    assert result["verdict"] == "failed" and "sunflower" not in json.dumps(result)


def test_the_first_of_two_samples_that_exclude_each_other_is_changed_too(toy, verify):
    first, second = toy.sample("fixed-name"), toy.sample("fixed-name")
    second["metadata"]["name"], second["spec"]["greeting"] = "second", "https://user:secret@example.com"  # not changed
    result = verify(first, second, check="follows_the_spec")

    (summary,) = [check["summary"] for check in result["checks"] if check["name"] == "follows_the_spec"]
    assert (result["verdict"], sorted(summary.split("; "))) == ("passed", ["spec.greeting", "spec.size"]), result[
        "text"
    ]


def test_a_lone_copy_is_compared_only_once_the_new_pod_leads(client, kubectl, namespace, kubeconfig):
    options = {"checks": ["survives_a_restart"], "operator": f"{namespace}/forgets-password", "kubeconfig": kubeconfig}
    with ToyOperator(client, kubectl, namespace, ("forgets-password",)).running() as toy:
        result = verify_operator(request_for(resources=[toy.sample("leads-late")], **options))

    assert [finding["code"] for finding in result["findings"]] == ["operator-restart-disturbs"], result["text"]


def test_an_upgraded_operator_that_reconciles_nothing_fails(toy, kubeconfig):
    def break_it():
        toy.is_dead = True
        return True

    result = verify_upgrade(request_for(resources=[toy.sample()], kubeconfig=kubeconfig, timeout="10s"), break_it)

    assert [finding.code for finding in result.all_findings()] == ["operator-upgrade-breaks-resource"]


def test_a_loop_of_writes_that_change_nothing_is_a_warning(toy, verify):
    result = verify(toy.sample("rewrites"), check="quiet_when_idle")

    assert [(finding["code"], finding["severity"]) for finding in result["findings"]] == [
        ("operator-not-quiet", "warning")
    ]
