"""operator_verify against an operator that needs no build. test_planted_bugs.py does the same with ours."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.task import verify_operator, verify_upgrade
from support.charts import write_chart
from support.toy_operator import FIELDS, ToyOperator, request_for, widget_crd

BUGS = {
    "no-status": ("converges", "operator-does-not-converge"),
    "panics": ("converges", "operator-panics"),
    "logs-errors": ("quiet_when_idle", "operator-logs-errors"),
    "loops": ("quiet_when_idle", "operator-not-quiet"),
    "needs-greeting": ("takes_the_least", "operator-needs-optional-field"),
    "ignores-greeting": ("follows_the_spec", "operator-ignores-change"),
    "never-shrinks": ("follows_the_spec", "operator-ignores-change"),
    "drops-config": ("follows_the_spec", "operator-ignores-change"),
    "old-generation": ("follows_the_spec", "operator-generation-behind"),
    "creates-once": ("restores_its_children", "operator-does-not-restore"),
    "keeps-edit": ("restores_its_children", "operator-does-not-restore"),
    "stays-ready": ("tells_the_truth", "operator-false-ready"),
    "stays-failed": ("recovers", "operator-does-not-recover"),
    "forgets-password": ("survives_a_restart", "operator-restart-disturbs"),
    "keeps-finalizer": ("cleans_up", "operator-finalizer-stuck"),
    "no-owner": ("cleans_up", "operator-leaves-children"),
    "fixed-name": ("cleans_up", "operator-leaves-children"),
}
WITH_OWN_POD = ("panics", "logs-errors", "forgets-password")


@pytest.fixture
def toy(client, kubectl, namespace):
    with ToyOperator(client, kubectl, namespace, ("toy", *WITH_OWN_POD)).running() as running:
        yield running


def faults(result):
    return [finding for finding in result["findings"] if finding["severity"] != "info"]


def verify_bug(toy, kubeconfig, bug):
    options = {"checks": [BUGS[bug][0]], "timeout": "45s", "kubeconfig": kubeconfig}
    operator = f"{toy.home}/{bug if bug in WITH_OWN_POD else 'toy'}"
    sample = toy.sample(bug, size=int(bug == "stays-ready"))
    return verify_operator(request_for(resources=[sample], operator=operator, **options))


def verify_bugs(toy, kubeconfig):
    """Side by side, as each mostly waits."""
    with ThreadPoolExecutor(len(BUGS)) as pool:
        return dict(zip(BUGS, pool.map(lambda bug: verify_bug(toy, kubeconfig, bug), BUGS)))


def test_each_bug_is_named_and_a_sound_operator_draws_only_a_note(toy, kubeconfig, kubectl, namespace):
    """One test, so that all the waits overlap."""
    theirs = json.loads(kubectl("create", "-n", namespace, "-o", "json", "-f", "-", stdin=toy.sample()))
    request = request_for(resources=[toy.sample("heartbeat", size=1)], namespace=namespace, kubeconfig=kubeconfig)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(verify_operator, request)
        results, sound = verify_bugs(toy, kubeconfig), running.result()

    texts = (f"{bug}: {result['text']}" for bug, result in results.items())
    found = {bug: {finding["code"] for finding in faults(result)} for bug, result in results.items()}
    assert found == {bug: {code} for bug, (_, code) in BUGS.items()}, "\n".join(texts)
    assert {result["verdict"] for result in results.values()} == {"failed"}
    assert (sound["verdict"], faults(sound)) == ("passed", []), sound["text"]
    assert [check["name"] for check in sound["checks"] if check["status"] != "passed"] == ["upgrades"]

    (left,) = json.loads(kubectl("get", "-A", "-o", "json", f"widgets.{toy.group}"))["items"]
    assert (left["metadata"]["uid"], left["metadata"]["generation"]) == (theirs["metadata"]["uid"], 1)
    children = kubectl("get", "-A", "-o", "name", "-l", toy.home, "configmaps,secrets,deployments").split()
    assert children == ["configmap/sample", "secret/sample", "deployment.apps/sample"]
    kubectl("delete", "-n", namespace, f"widgets.{toy.group}", "sample")

    assert [finding["code"] for finding in sound["findings"]] == ["operator-unused-permissions"]
    unused = {entry["resource"]: entry["verbs"] for entry in sound["unused_permissions"]}
    assert unused["configmaps"] == ["get", "update", "delete", "deletecollection"]


@pytest.mark.slow
def test_the_toy_operator_leaves_nothing_for_other_tests(client, kubectl, namespace):
    other = f"{namespace}-other"
    with ToyOperator(client, kubectl, namespace).running() as toy:
        kubectl("create", "namespace", other)
        kubectl("create", "-n", other, "-f", "-", stdin=toy.sample("keeps-finalizer"))
        kubectl("wait", "-n", other, "--for=condition=Ready", "--timeout=2m", f"widgets.{toy.group}/sample")

    kubectl("wait", "--for=delete", "--timeout=2m", f"crd/widgets.{toy.group}", f"namespace/{other}")


def test_a_refused_sample_and_a_field_that_an_upgrade_drops(toy, kubeconfig, client):
    def drop_field():
        return client.apply(widget_crd(toy.group, {"size": FIELDS["size"]}))

    refused = verify_operator(request_for(resources=[toy.sample(size=7)], kubeconfig=kubeconfig))
    upgraded = verify_upgrade(request_for(resources=[toy.sample()], kubeconfig=kubeconfig), drop_field).to_dict()

    assert [finding["code"] for finding in faults(refused)] == ["operator-refuses-sample"]
    assert [(finding["code"], finding["summary"]) for finding in faults(upgraded)] == [
        ("operator-upgrade-breaks-resource", "After the upgrade, Widget sample has lost spec.greeting.")
    ]


@pytest.mark.slow
def test_the_scenario_of_a_finding_fails_until_the_bug_is_fixed(toy, kubeconfig, run_module, tmp_path):
    results = verify_bugs(toy, kubeconfig)
    assert [(bug, result["text"]) for bug, result in results.items() if not faults(result)] == []
    scenarios = [{**faults(result)[0]["scenario"], "name": bug} for bug, result in results.items()]

    def statuses():
        options = {"kubeconfig": kubeconfig, "cleanup_timeout": "20s", "cache_dir": str(tmp_path)}
        ran = run_module("k8s_scenario", scenarios=scenarios, **options)
        return {scenario["name"]: scenario["status"] for scenario in ran["scenarios"]}, ran["text"]

    found, text = statuses()
    assert found == dict.fromkeys(BUGS, "failed"), text
    toy.planted = False
    found, text = statuses()
    assert found == dict.fromkeys(BUGS, "passed"), text


@pytest.mark.slow
def test_the_module_reads_a_folder_of_samples(toy, kubeconfig, run_module, tmp_path):
    (tmp_path / "samples").mkdir()
    (tmp_path / "samples/kustomization.yaml").write_text("resources: [widget.yaml]\n")
    (tmp_path / "samples/widget.yaml").write_text(json.dumps(toy.sample("no-owner")))

    result = run_module("operator_verify", resources="samples", checks=["cleans_up"], timeout=10, kubeconfig=kubeconfig)

    assert result["failed"] and result["msg"] == "ConfigMap sample outlives Widget sample."


@pytest.mark.slow
def test_a_trial_proves_the_operator_also_across_an_upgrade(toy, kubeconfig, namespace, run_playbook, tmp_path):
    note = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "note"}}
    (tmp_path / "widget.yaml").write_text(json.dumps(toy.sample("keeps-edit")))
    variables = {
        "trial_chart": write_chart(tmp_path / "chart", note),
        "trial_samples": "widget.yaml",
        "chart_install_upgrade_from": str(tmp_path / "chart"),
        "chart_install_stages": "install",
        "chart_install_release_namespace": f"{namespace}-chart",
        "chart_install_operator_options": {"checks": ["restores_its_children", "upgrades"], "timeout": "10s"},
        "cluster_setup_provider": "existing",
        "cluster_setup_kubeconfig": kubeconfig,
    }

    failed = run_playbook("seatrial.k8s.trial", variables=variables)
    assert failed.returncode and "operator-does-not-restore" in failed.stdout, failed.stdout
    assert "A scenario that shows" in (tmp_path / "reports/report.md").read_text()
    toy.planted = False
    passed = run_playbook("seatrial.k8s.trial", variables=variables)
    assert passed.returncode == 0, passed.stdout
    assert "keeps its fields, and is still reconciled" in (tmp_path / "reports/report.md").read_text()
