"""operator_verify loses nothing of the user's, and passes nothing that it has not seen."""

import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.audit import AuditLog
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose import exits
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify import teardown
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.copies import Copy
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.session import Session
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.task import verify_operator, verify_upgrade
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.task import ARGUMENT_SPEC, new_run, run_scenarios
from support.hosts import wait_until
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


def scenario_request(kubeconfig, cache):
    defaults = {name: option.get("default") for name, option in ARGUMENT_SPEC.items()}
    return Request({**defaults, "kubeconfig": kubeconfig, "cache_dir": str(cache)})


def status_of(result, name):
    return next(check["status"] for check in result["checks"] if check["name"] == name)


def test_an_object_that_the_operator_adopts_stays(toy, verify, theirs, client, kubectl, namespace):
    result = verify(toy.sample("adopts"), namespace=namespace)

    assert result["verdict"] == "incomplete" and "adopts ConfigMap theirs" in result["text"], result["text"]
    now = client.get(CONFIG_MAPS, "theirs", namespace)["metadata"]
    assert now["uid"] == theirs["metadata"]["uid"] and not now.get("ownerReferences")
    assert not kubectl("get", "-n", namespace, "-o", "name", "-l", toy.home, "configmaps,secrets,deployments")


@pytest.mark.parametrize("is_older", [True, False], ids=["there before", "created after the kill"])
def test_an_adopted_object_outlives_the_clean_up_after_a_kill(
    toy, client, kubectl, kubeconfig, namespace, tmp_path, is_older
):
    def create_theirs():
        kubectl("create", "-n", namespace, "configmap", "theirs", "--from-literal=greeting=precious")

    def owners():
        return client.get(CONFIG_MAPS, "theirs", namespace)["metadata"].get("ownerReferences")

    if is_older:
        create_theirs()
    run = new_run(scenario_request(kubeconfig, tmp_path))
    killed = Session(run, [toy.sample("adopts")], namespace, "")
    killed.prepare()
    Copy(killed.samples[0]).create()
    killed.observer.close()
    killed.record.close(settled=False)
    if not is_older:
        create_theirs()
    wait_until(owners)
    toy.is_dead = is_older  # so that the garbage collector is the danger in one case, and the finalizer in the other

    repair = run_scenarios(run, [])

    assert ([ref.kind for ref in repair.repaired], repair.findings, owners()) == (["Widget"], [], None)
    wait_until(lambda: not kubectl("get", "-n", namespace, "-o", "name", "-l", toy.home, "secrets,deployments"))
    assert client.get(CONFIG_MAPS, "theirs", namespace)["data"] == {"greeting": "precious"}


def test_a_switch_of_unknown_meaning_stays_off(toy, verify, theirs, client, namespace):
    result = verify(toy.sample(tidy=False), check="follows_the_spec", namespace=namespace)

    assert client.get(CONFIG_MAPS, "theirs", namespace) == theirs
    assert result["verdict"] == "passed" and "spec.tidy" in json.dumps(result["not_covered"]), result["text"]


def test_the_audit_log_is_downloaded_once(toy, client, kubectl, namespace, monkeypatch):
    user, log, sizes, send = f"system:serviceaccount:{namespace}:toy", AuditLog(client), [], client.transport.send

    def measuring(method, path, **options):
        response = send(method, path, **options)
        sizes.extend([len(response.data)] if path.endswith(".log") else [])
        return response

    monkeypatch.setattr(client.transport, "send", measuring)
    kubectl("create", "-n", namespace, "-f", "-", stdin=toy.sample())
    wait_until(lambda: "deployments" in json.dumps(log.requests_of(user)))
    earlier, downloaded = log.requests_of(user), sum(sizes)
    kubectl("delete", "-n", namespace, f"widgets.{toy.group}", "sample")
    wait_until(lambda: len(log.requests_of(user)) > len(earlier))

    assert log.requests_of(user)[: len(earlier)] == earlier
    assert sizes[-1] < downloaded / 2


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


def test_a_pod_that_takes_its_whole_grace_period_is_no_leftover(toy, verify, monkeypatch):
    monkeypatch.setattr(teardown, "_LAST_SECONDS", 6)
    result = verify(toy.sample("stops-slowly", size=1), check="converges")

    assert result["findings"] == [], result["text"]


def test_a_child_that_has_crashed_while_its_status_says_ready_does_not_converge(toy, verify, monkeypatch):
    monkeypatch.setattr(exits, "_ANSWER_SECONDS", 30)  # the crash then comes while it is being asked
    result = verify(toy.sample("exits", size=1), check="converges")

    assert result["verdict"] == "failed" and "operator-does-not-converge" in result["text"], result["text"]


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
