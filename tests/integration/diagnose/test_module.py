"""k8s_diagnose and its playbook, through Ansible."""

import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import parse_snapshot
from support.crds import wait_until_served
from support.faults import diagnosis_when, outline
from support.hosts import wait_until


def test_a_saved_snapshot_gives_the_same_findings_and_no_secret(play, client, kubeconfig, run_module, tmp_path):
    case, path = play("secret-in-crash-log"), "a b/s.json"
    diagnosis_when(client, case.namespace, lambda found: "sslmode" in found.text)

    def seen_while_down():
        """After each restart, the pod's status shows the container running for a while."""
        found = run_module("k8s_diagnose", kubeconfig=kubeconfig, namespaces=[case.namespace], save_snapshot=path)
        assert case.leaks(json.dumps(found) + (tmp_path / path).read_text()) == []
        (pod,) = parse_snapshot((tmp_path / path).read_text(), "saved").of_kind("Pod", case.namespace)
        return "running" not in pod["status"]["containerStatuses"][0]["state"] and found

    live = wait_until(seen_while_down)
    offline = run_module("k8s_diagnose", kubeconfig="/absent", snapshot=path, fail_on="error")
    assert (live["healthy"], live["changed"], bool(live.get("failed"))) == (False, False, False)
    assert (offline["findings"], offline["failed"]) == (live["findings"], True)


def test_the_playbook_prints_the_cause(play, kubeconfig, run_playbook):
    case = play("missing-service-account")
    variables = {"diagnose_namespaces": case.namespace, "diagnose_kubeconfig": kubeconfig, "diagnose_fail_on": "error"}
    done = run_playbook("seatrial.k8s.diagnose", variables=variables)
    assert done.returncode == 2
    assert f"$ kubectl -n {case.namespace} create serviceaccount peer-lookup" in done.stdout


def test_a_failed_result_is_explained_even_when_the_cluster_is_gone(run_module):
    failed = {"msg": "non-zero return code", "stderr": "Error: cannot re-use a name that is still in use"}
    result = run_module("k8s_diagnose", error=failed, namespaces=["shop"], kubeconfig={"contexts": []})
    assert [finding["code"] for finding in result["findings"]] == ["helm-name-in-use"]


def test_a_deployers_panic_is_reduced(run_module):
    log = "INFO success\npanic: close of closed channel\n\ngoroutine 9 [running]:\nmain.stop()\n\t/src/a.go:7 +0x1"
    (finding,) = run_module("k8s_diagnose", error=log)["findings"]
    assert finding["summary"].startswith('A Go program panicked in main.stop (src/a.go:7): "close of closed channel".')


@pytest.mark.parametrize(
    ("args", "said"),
    [({"label_selector": "a in b"}, "label selector"), ({"snapshot": "absent.json"}, "does not exist")],
)
def test_bad_input_gets_one_sentence(args, said, run_module):
    result = run_module("k8s_diagnose", **args)
    assert result["failed"]
    assert said in result["msg"]


def test_a_namespace_user_gets_the_cause_and_a_list_of_the_rest(play, kubeconfig, kubectl):
    case = play("secret-in-crash-log")
    reads = "--resource=pods,pods/log,events,deployments,replicasets,services"
    kubectl("-n", case.namespace, "create", "role", "viewer", "--verb=get,list", reads)
    kubectl("-n", case.namespace, "create", "rolebinding", "viewer", "--role=viewer", "--user=viewer")
    viewer = KubeClient.from_params({"kubeconfig": kubeconfig, "impersonate_user": "viewer"})
    diagnosis = diagnosis_when(viewer, case.namespace, lambda found: not case.complaints(found.findings))
    assert {"Node objects", f"Secret objects in namespace {case.namespace}"} <= {g.what for g in diagnosis.not_checked}
    assert case.leaks(diagnosis.text) == []


def test_a_namespace_that_does_not_exist_is_not_healthy(client, namespace):
    (finding,) = diagnosis_when(client, f"{namespace}x", lambda _: True).findings
    assert (finding.code, f"'{namespace}'" in finding.summary) == ("namespace-missing", True)


def test_a_releases_cluster_scoped_resources_are_read_by_their_status(client, kubectl, namespace):
    group = f"{namespace}.invalid"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"signers.{group}"},
        "spec": {
            "group": group,
            "scope": "Cluster",
            "names": {"kind": "Signer", "plural": "signers"},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }
    marks = {"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": namespace}
    kubectl("apply", "-f", "-", stdin=crd)
    try:
        wait_until_served(client, f"signers.{group}")
        for name, status in {"broken": {"state": "Error"}, "odd": {"mood": "blue"}, "fine": {"ready": True}}.items():
            signer = {"apiVersion": f"{group}/v1", "kind": "Signer", "metadata": {"name": name, "annotations": marks}}
            kubectl("apply", "-f", "-", stdin={**signer, "status": status})
        diagnosis = diagnose(client, Scope((namespace,), release_name="shop"), Redactor())
    finally:
        kubectl("delete", "crd", f"signers.{group}", "--wait=false")
    assert outline(diagnosis.findings) == ["error custom-resource-failing Signer/broken"]
    assert [gap.what for gap in diagnosis.not_checked if "Signer" in gap.what] == ["the health of Signer odd"]
