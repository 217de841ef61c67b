# SPDX-License-Identifier: GPL-3.0-or-later
"""Preflight as a whole: it changes nothing, knows who installs, and takes plain manifests."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.runner import Helm
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.pod_security import violations
from ansible_collections.seatrial.k8s.plugins.module_utils._release.preflight import InstallContext, preflight
from support.hosts import wait_until
from support.preflight import RBAC, account_with, chart_of, deployment, named, preflight_chart, release_of


@pytest.mark.parametrize("fixture", ["helm_path", "helm4_path"])
def test_it_sends_only_reads_reviews_and_dry_runs(request, fixture, kubeconfig, tmp_path, namespace):
    client, writes = KubeClient.from_params({"kubeconfig": kubeconfig}), []
    send = client.transport.send

    def spy(method, path, **options):
        if method != "GET" and not path.endswith("accessreviews"):
            writes.append(options["query"].get("dryRun"))
        return send(method, path, **options)

    client.transport.send = spy
    chart = chart_of(tmp_path, *account_with(["get"], "pods"), deployment(serviceAccountName="app"))

    _, report = preflight_chart(Helm(request.getfixturevalue(fixture)), client, chart, f"{namespace}-absent")

    assert (report.findings, report.gaps, writes) == ([], [], ["All"] * len(writes))
    assert report.summary == "dry runs of 4 objects and 1 pod"
    assert client.get(NAMESPACES, f"{namespace}-absent") is None


def test_a_limited_installer_learns_all_that_it_lacks(kubeconfig, kubectl, helm_path, tmp_path, namespace):
    kubectl("-n", namespace, "create", "rolebinding", "installer", "--clusterrole=admin", "--user=installer")
    client = KubeClient.from_params({"kubeconfig": kubeconfig, "impersonate_user": "installer"})
    objects = named("ClusterRole", namespace, f"{RBAC}/v1"), *account_with(["create"], "resourcequotas")
    chart = chart_of(tmp_path, *objects)

    _, report = preflight_chart(Helm(helm_path), client, chart, namespace)

    assert {(finding.code, finding.object.kind) for finding in report.findings} == {
        ("installer-forbidden", "ClusterRole"),
        ("installer-forbidden", "Role"),
    }
    assert any(f"get, create clusterroles.{RBAC} in the cluster" in finding.summary for finding in report.findings)
    outcome = Helm(helm_path, kubeconfig).run(
        "install", "demo", str(chart), "-n", namespace, "--kube-as-user=installer"
    )
    assert "forbidden" in outcome.error


@pytest.mark.parametrize(
    ("phase", "verbs", "severity"),
    [("pre-install", ["create"], "info"), ("pre-install", ["get"], "error"), ("post-install", ["create"], "error")],
)
def test_a_secret_that_a_hook_may_write_in_time_is_no_fault(
    client, helm_path, tmp_path, namespace, phase, verbs, severity
):
    template = deployment(serviceAccountName="app", restartPolicy="Never")["spec"]["template"]
    template["spec"]["containers"][0]["args"] = ["--secret-name=tls"]
    hooks = [*account_with(verbs, "secrets"), named("Job", "sign", "batch/v1", spec={"template": template})]
    for hook in hooks:
        hook["metadata"]["annotations"] = {"helm.sh/hook": phase}
    reader = deployment(name="reader")
    reader["spec"]["template"]["spec"]["containers"][0]["envFrom"] = [{"secretRef": {"name": "tls"}}]

    _, report = preflight_chart(Helm(helm_path), client, chart_of(tmp_path, *hooks, reader), namespace)

    assert [(finding.code, finding.severity) for finding in report.findings] == [("secret-missing", severity)]


def test_prerequisites_count_as_installed(client, namespace):
    version = {"name": "v1", "served": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    spec = {"group": "a.example.com", "names": {"kind": "Buoy", "plural": "buoys"}, "versions": [version]}
    definition = named("CustomResourceDefinition", "buoys.a.example.com", "apiextensions.k8s.io/v1", spec=spec)
    release = release_of(
        named("Buoy", "north", "a.example.com/v1"), deployment(serviceAccountName="app"), namespace=namespace
    )

    report = preflight(
        release, client, InstallContext(prerequisites=(definition, named("ServiceAccount", "app"))), Redactor()
    )

    assert (report.findings, report.gaps) == ([], [])


def test_plain_manifests_show_all_their_faults_at_once(run_module, kubeconfig, tmp_path, namespace):
    objects = {
        "web.yaml": deployment(serviceAccountName="robot", nodeSelecter={"a": "b"}),
        "monitor.yaml": named("Buoy", "north", "absent.example.com/v1"),
        "login.yaml": named("Secret", "login", data={"password": "not-Base64-secret!"}),
    }
    (tmp_path / "app").mkdir()
    for name, obj in objects.items():
        (tmp_path / "app" / name).write_text(json.dumps(obj))

    result = run_module(
        "helm_verify",
        chart_ref=str(tmp_path / "app"),
        kubeconfig=kubeconfig,
        release_namespace=namespace,
        stages=["preflight"],
    )

    assert {(finding["code"], finding["source"]["file"]) for finding in result["findings"]} == {
        ("service-account-missing", "web.yaml"),
        ("unknown-field", "web.yaml"),
        ("kind-not-served", "monitor.yaml"),
        ("object-invalid", "login.yaml"),
    }
    assert "not-Base64-secret" not in json.dumps(result)


SAFE = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
POD_CHANGES = [
    *({"hostIPC": True}, {"volumes": [{"name": "v", "hostPath": {"path": "/x"}}]}, {"securityContext": {}}),
    {"volumes": [{"name": "v", "nfs": {"server": "a", "path": "/x"}}]},
    {"volumes": [{"name": "v", "emptyDir": {}}]},
    *(
        {"securityContext": {**SAFE, "sysctls": [{"name": n, "value": "1"}]}}
        for n in ("net.ipv4.tcp_syncookies", "kernel.msgmax")
    ),
]
CONTAINER_CHANGES = [
    *({"runAsUser": 0}, {"runAsUser": 5}, {"runAsNonRoot": False}, {"allowPrivilegeEscalation": None}, SAFE),
    *({"capabilities": {"drop": ["ALL"], "add": [name]}} for name in ("CHOWN", "NET_ADMIN", "NET_BIND_SERVICE")),
    *({"capabilities": {}}, {"seccompProfile": {"type": "Unconfined"}}, {"seLinuxOptions": {"type": "spc_t"}}),
]


@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_our_pod_security_agrees_with_the_servers(client, kubectl, namespace, level):
    kubectl("label", "namespace", namespace, f"pod-security.kubernetes.io/warn={level}")

    def server_warns(workload):
        workload["metadata"]["namespace"], warnings = namespace, []
        client.create(workload, dry_run=True, warnings=warnings)
        return any("PodSecurity" in text for text in warnings)

    wait_until(lambda: server_warns(deployment(hostIPC=True)))  # admission reads the label from a cache

    @given(st.sampled_from([{}, *POD_CHANGES]), st.sampled_from([{}, *CONTAINER_CHANGES]))
    def compare(pod_change, container_change):
        workload = deployment(**{"securityContext": SAFE, **pod_change})
        spec = workload["spec"]["template"]["spec"]
        safe = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        spec["containers"][0]["securityContext"] = {**safe, **container_change}
        assert bool(violations(spec, level)) == server_warns(workload)

    compare()
