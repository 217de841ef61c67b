"""Operators at work on a real cluster. The Memcached example is proven in molecule/operator_build."""

import json
import uuid

import pytest

from support.cluster import load_image
from support.operators import awkward, build, edit, eventually, files_in, kubebuilder, scaffold

pytestmark = pytest.mark.slow

STAGES = ["lint", "render", "images", "preflight", "install", "health"]


@pytest.fixture(params=["go", "python"])
def operator(request, run_module, kubeconfig, kubectl, namespace, tmp_path):
    """The awkward declaration, installed with two replicas where only restricted pods may run."""
    name = f"op-{uuid.uuid4().hex[:8]}"
    scaffold(tmp_path / name, {**awkward(request.param), "name": name, "domain": f"{name}.example.com"})
    built = build(tmp_path / name, run_tests=False)
    assert built["verdict"] == "passed", built["text"]
    load_image(kubeconfig, *built["archives"].values())
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    release = {"kubeconfig": kubeconfig, "release_name": name, "release_namespace": namespace, "timeout": "5m"}
    values = {**built["chart_values"], "replicaCount": 2, "crds": {"keep": False}}
    try:
        installed = run_module(
            "helm_verify", chart_ref=built["chart_path"], release_values=values, stages=STAGES, **release
        )
        assert (installed["verdict"], installed["findings"]) == ("passed", [])
        yield built
    finally:
        run_module("helm_verify", stages=["uninstall"], **release)


def test_its_scenarios_pass_and_it_survives_drift_and_the_loss_of_its_leader(
    operator, run_module, kubeconfig, kubectl, namespace
):
    variables = {"release_namespace": namespace}
    ran = run_module(
        "k8s_scenario", scenarios=operator["scenario_paths"], kubeconfig=kubeconfig, variables=variables, timeout="3m"
    )
    assert ran["verdict"] == "passed", ran["text"]

    def get(*target):
        return json.loads(kubectl("get", "-n", namespace, "-o", "json", "--ignore-not-found", *target) or "{}")

    name = operator["name"]
    leader = get("lease", f"{name}.{name}.example.com")["spec"]["holderIdentity"].partition("_")[0]
    metrics = kubectl("get", "--raw", f"/api/v1/namespaces/{namespace}/pods/{leader}:8080/proxy/metrics")
    assert "reconcile_total" in metrics
    kubectl("delete", "-n", namespace, "pod", leader)

    proxy = {"apiVersion": f"net-ops.{name}.example.com/v1", "kind": "HTTPProxy", "metadata": {"name": "1.dotted"}}
    spec = {"func": "abc-1", "count": 0, "list": []}
    eventually(lambda: kubectl("create", "-n", namespace, "-f", "-", stdin={**proxy, "spec": spec}, check=False))
    stored = get(f"httpproxies.net-ops.{name}.example.com", "1.dotted")["spec"]
    assert (stored["count"], stored["list"], stored["model_name"]) == (0, [], "small")

    def deployments():
        return get("deployments", f"--selector=app.kubernetes.io/managed-by={name},app.kubernetes.io/name=httpproxy")[
            "items"
        ]

    eventually(lambda: get(f"httpproxies.net-ops.{name}.example.com", "1.dotted").get("status"))
    status = get(f"httpproxies.net-ops.{name}.example.com", "1.dotted")["status"]
    assert (status["replicas"], status["readyReplicas"], status["podNames"]) == (0, 0, [])

    (child,) = deployments()
    patch = ("patch", "-n", namespace, "deployment", child["metadata"]["name"], "--type=merge", "-p")
    kubectl(*patch, "spec: {paused: true, template: {spec: {nodeSelector: {any: where}}}}")
    eventually(lambda: deployments()[0]["spec"] == child["spec"])
    kubectl(*patch, "metadata: {ownerReferences: null}")
    eventually(lambda: deployments()[0]["metadata"].get("ownerReferences") == child["metadata"]["ownerReferences"])
    kubectl("delete", "-n", namespace, f"httpproxies.net-ops.{name}.example.com", "1.dotted")


def test_the_playbook_proves_a_project_that_kubebuilder_wrote(run_playbook, tmp_path):
    dest = tmp_path / "guestbook"
    dest.mkdir()
    kubebuilder(dest, "init", "--domain=example.com", "--repo=example.com/guestbook")
    kubebuilder(dest, "create", "api", "--group=web", "--version=v1", "--kind=Guestbook", "--resource", "--controller")
    edit(
        dest / "internal/controller/guestbook_controller.go",
        "_ = logf.FromContext(ctx)",
        'logf.FromContext(ctx).Info("saw it")',
    )
    before = files_in(dest)
    guestbook = {"apiVersion": "web.example.com/v1", "kind": "Guestbook", "metadata": {"name": "one"}, "spec": {}}
    logs = {"target": "deployment/guestbook-controller-manager", "namespace": "guestbook-system", "contains": "saw it"}
    variables = {
        "operator_build_dest": "guestbook",
        "operator_build_verify": False,  # its reconciler only logs
        "operator_build_scenarios": [
            {"name": "Reconciles", "timeout": "3m", "steps": [{"apply": guestbook}, {"logs": logs}]}
        ],
        "cluster_setup_provider": "embedded",
        "cluster_setup_egress": False,
    }
    done = run_playbook("seatrial.k8s.operator", variables=variables, timeout=1800)
    assert done.returncode == 0, done.stdout
    assert json.loads((tmp_path / "reports/report.json").read_text())["scenarios"][0]["status"] == "passed"
    assert files_in(dest) == before
