"""The real oc, against an API server that has OpenShift's kinds as CRDs."""

import shutil
import subprocess

import pytest

from support.crds import wait_until_served
from support.faults import diagnosis_when
from support.programs import program

KINDS = {"Route": "route.openshift.io", "DeploymentConfig": "apps.openshift.io"}


@pytest.fixture(scope="module")
def openshift_kinds(kubectl, client):
    """They stay, as other tests may be listing them."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind, group in KINDS.items():
        name = f"{kind.lower()}s.{group}"
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": f"{kind.lower()}s"}}
        spec["versions"] = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
        definition = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}
        kubectl("apply", "--server-side", "-f", "-", stdin={**definition, "metadata": {"name": name}})
        wait_until_served(client, name)


@pytest.fixture
def create(openshift_kinds, client, namespace):
    def make(kind, name, **parts):
        metadata = {"name": name, "namespace": namespace}
        client.create({"apiVersion": f"{KINDS[kind]}/v1", "kind": kind, "metadata": metadata, **parts})

    return make


def test_routes_and_deployment_configs(create, client, namespace, kubectl):
    kubectl("-n", namespace, "create", "service", "clusterip", "web", "--tcp=80:8080")
    pods = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": "busybox:1.36"}]}}
    timed_out = {
        "type": "Progressing",
        "status": "False",
        "reason": "ProgressDeadlineExceeded",
        "message": "web-2 failed",
    }
    create("DeploymentConfig", "web", spec={"replicas": 1, "template": pods}, status={"conditions": [timed_out]})
    claimed = {"type": "Admitted", "status": "False", "reason": "HostAlreadyClaimed"}
    create("Route", "late", spec={"to": {"name": "web"}}, status={"ingress": [{"conditions": [claimed]}]})
    create("Route", "port", spec={"to": {"name": "web"}, "port": {"targetPort": 80}})
    create("Route", "right", spec={"to": {"name": "web"}, "port": {"targetPort": 8080}})
    create("Route", "typo", spec={"to": {"name": "wbe"}})
    findings = diagnosis_when(client, namespace, lambda found: found.findings).findings
    assert {finding.object.name: finding.code for finding in findings} == {
        "web": "rollout-failed",
        "late": "route-rejected",
        "port": "backend-port-missing",
        "typo": "backend-missing",
    }


def test_the_project_comes_from_oc(create, namespace, kubeconfig, run_module, tmp_path):
    create("Route", "typo", spec={"to": {"name": "absent"}})
    session = shutil.copy(kubeconfig, tmp_path / "session")
    oc = program("oc")
    subprocess.run(
        [oc, f"--kubeconfig={session}", "config", "set-context", "--current", f"--namespace={namespace}"], check=True
    )
    result = run_module("k8s_diagnose", kubeconfig=str(session), use_oc=True, oc_path=oc)
    assert [(f["code"], f["object"]["namespace"]) for f in result["findings"]] == [("backend-missing", namespace)]
