# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever the API server refuses in a dry run is reported, and only if the real request would meet it too."""

import time

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.runner import Helm
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import ApiError
from support.preflight import chart_of, deployment, named, preflight_chart, write_chart

ADMISSION = "admissionregistration.k8s.io/v1"


@pytest.fixture
def deny(client, namespace):
    """Makes a policy that denies one operation on the ConfigMap that is named like the test's namespace."""
    created = []

    def make(operation, message):
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": ["configmaps"]}
        spec = {
            "matchConstraints": {"resourceRules": [{**rule, "resourceNames": [namespace]}]},
            "validations": [{"expression": "false", "messageExpression": message}],
        }
        binding = {"policyName": namespace, "validationActions": ["Deny"]}
        created.append(client.create(named("ValidatingAdmissionPolicy", namespace, ADMISSION, spec=spec)))
        created.append(client.create(named("ValidatingAdmissionPolicyBinding", namespace, ADMISSION, spec=binding)))
        probe = {**named("ConfigMap", namespace), "metadata": {"name": namespace, "namespace": namespace}}
        for _attempt in range(300):
            try:
                client.apply(probe, dry_run=True) if operation == "UPDATE" else client.create(probe, dry_run=True)
            except ApiError as error:
                if "denied request" in error.message:
                    return
            time.sleep(0.2)
        pytest.fail("the policy never took effect")

    yield make
    for obj in created:
        client.delete(client.resource_of(obj), namespace)


@pytest.fixture(params=["helm_path", "helm4_path"])
def helm(request, kubeconfig):
    return Helm(request.getfixturevalue(request.param), kubeconfig)


def install(helm, chart, namespace):
    outcome = helm.run("upgrade", "--install", "demo", str(chart), "-n", namespace)
    assert outcome.ok, outcome.error


def faults(helm, client, chart, namespace, **context):
    _, report = preflight_chart(helm, client, chart, namespace, **context)
    assert report.gaps == []
    return [finding for finding in report.findings if finding.severity != "info"]


def test_a_denied_update_is_an_error(helm, client, deny, tmp_path, namespace):
    install(helm, chart_of(tmp_path, named("ConfigMap", namespace, data={"mode": "old"})), namespace)
    deny("UPDATE", "'settings are frozen'")

    (finding,) = faults(
        helm, client, chart_of(tmp_path, named("ConfigMap", namespace, data={"mode": "new"})), namespace
    )

    assert (finding.code, finding.severity) == ("admission-denied", "error")
    assert "settings are frozen" in finding.summary


def test_a_policy_on_creation_does_not_stop_an_update(helm, client, deny, tmp_path, namespace):
    install(helm, chart_of(tmp_path, named("ConfigMap", namespace, data={"mode": "old"})), namespace)
    deny("CREATE", "'no new ones'")

    assert (
        faults(helm, client, chart_of(tmp_path, named("ConfigMap", namespace, data={"mode": "new"})), namespace) == []
    )


def test_an_update_removes_what_the_chart_no_longer_sets(helm, client, tmp_path, namespace):
    def chart(volume, **spec):
        workload = deployment(volumes=[{"name": "scratch", **volume}])
        workload["spec"].update(replicas=0, **spec)
        return chart_of(tmp_path, workload)

    install(helm, chart({"emptyDir": {}}), namespace)
    strategy = {"strategy": {"type": "Recreate"}} if helm.major == 3 else {}
    changed = chart({"hostPath": {"path": "/tmp"}}, **strategy)

    assert faults(helm, client, changed, namespace) == []
    install(helm, changed, namespace)


def test_a_refusal_in_a_stand_in_names_the_users_namespace(helm_path, client, deny, tmp_path, namespace):
    deny("CREATE", "'nothing may go into ' + request.namespace")

    (finding,) = faults(Helm(helm_path), client, chart_of(tmp_path, named("ConfigMap", namespace)), f"{namespace}-new")

    assert finding.summary.endswith(f"nothing may go into {namespace}-new")


def test_a_deprecated_api_is_noted(helm_path, client, tmp_path, namespace):
    _, report = preflight_chart(Helm(helm_path), client, chart_of(tmp_path, named("Endpoints", "db")), namespace)

    assert [(finding.code, finding.severity) for finding in report.findings] == [("api-deprecated", "info")]


@pytest.mark.parametrize(("name", "codes"), [("login", []), ("other", ["value-differs-every-render"])])
def test_a_lookup_with_a_computed_kind_is_answered(helm_path, client, tmp_path, namespace, name, codes):
    template = """{{- $kind := "Secret" }}
{{- $kept := (lookup "v1" $kind .Release.Namespace "NAME").data | default dict }}
{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {key: {{ $kept.key | default (randAlpha 9 | b64enc) }} }}
"""
    chart = write_chart(tmp_path, {"templates/login.yaml": template.replace("NAME", name)})

    assert [finding.code for finding in faults(Helm(helm_path), client, chart, namespace)] == codes


def test_another_rendering_does_not_list_the_cluster_again(helm_path, kubeconfig, tmp_path, namespace):
    helm, client = Helm(helm_path), KubeClient.from_params({"kubeconfig": kubeconfig})
    _, first = preflight_chart(helm, client, chart_of(tmp_path, deployment()), namespace)
    read, send = [], client.transport.send

    def spy(method, path, **options):
        read.append(path.rpartition("/")[2] if method == "GET" else "")
        return send(method, path, **options)

    client.transport.send = spy
    changed = chart_of(tmp_path, deployment(hostname="Not_A_Name"))
    _, second = preflight_chart(helm, client, changed, namespace, known=first.snapshot)

    assert [finding.code for finding in second.findings] == ["object-invalid"]
    assert not {"pods", "nodes", "deployments"} & set(read)


def test_a_conflict_stops_helm_4_unless_it_is_forced(helm4_path, kubeconfig, client, kubectl, tmp_path, namespace):
    helm, chart = Helm(helm4_path, kubeconfig), chart_of(tmp_path, named("ConfigMap", "settings", data={"mode": "a"}))
    install(helm, chart, namespace)
    kubectl("-n", namespace, "patch", "configmap", "settings", "-p", '{"data": {"mode": "b"}}')

    assert [(f.code, f.severity) for f in faults(helm, client, chart, namespace)] == [("field-conflict", "error")]
    assert [(f.code, f.severity) for f in faults(helm, client, chart, namespace, forces_conflicts=True)] == [
        ("field-shared", "warning")
    ]
    assert "conflict" in helm.run("upgrade", "demo", str(chart), "-n", namespace).error


def test_helm_4_upgrades_a_release_of_helm_3_without_conflicts(
    helm_path, helm4_path, kubeconfig, client, kubectl, tmp_path, namespace
):
    helm, chart = Helm(helm4_path, kubeconfig), chart_of(tmp_path, named("ConfigMap", "settings", data={"mode": "a"}))
    install(Helm(helm_path, kubeconfig), chart, namespace)
    kubectl("-n", namespace, "patch", "configmap", "settings", "-p", '{"data": {"mode": "b"}}')

    assert faults(helm, client, chart, namespace) == []
    install(helm, chart, namespace)
