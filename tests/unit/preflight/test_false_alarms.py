# SPDX-License-Identifier: GPL-3.0-or-later
"""Before an install, a guess is never an error, and what something will create is not missing."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.listening import listening
from support.preflight import account_with, deployment, named, predict

HTTP = {"ports": [{"name": "http", "containerPort": 8080}]}


def found(*objects, **options):
    return [(finding.code, finding.severity) for finding in predict(*objects, **options).findings]


def web(*containers, name="web", **pod_spec):
    specs = [{"name": f"c{index}", "image": "web:1", **container} for index, container in enumerate(containers)]
    return deployment(name=name, containers=specs, **pod_spec)


def service(target="http", name="web", **selector):
    return named(
        "Service", name, spec={"selector": selector or {"app": "web"}, "ports": [{"port": 80, "targetPort": target}]}
    )


def stateful_set(replicas=2):
    workload = {**web(HTTP, name="db"), "kind": "StatefulSet"}
    claim = {"metadata": {"name": "data"}, "spec": {"storageClassName": "fast"}}
    workload["spec"].update(replicas=replicas, volumeClaimTemplates=[claim])
    return workload, named("StorageClass", "fast", "storage.k8s.io/v1", provisioner="example.com/fast")


def reader_of(secret):
    return web({"envFrom": [{"secretRef": {"name": secret}}]}, name="reader")


@pytest.mark.parametrize(
    ("command", "ports"),
    [
        ("httpd -f -h /tmp -p 8080", {8080}),
        ("app --listen=:9000 --host=db", {9000}),
        ("app --host=0.0.0.0 --port=8000", {8000}),
        ("nc -lk -p 7000", {7000}),
        ("wait-for --host db --port 5432; app --port 8000", {8000}),
        ("app --redis-port=6379 --db.port 5432", set()),
        ("redis-cli -h server -p 6379 ping", set()),
        ("exporter --host db --port 5432", set()),
        ("nc -p 4000 db 5432", set()),
    ],
)
def test_a_port_that_a_program_dials_is_not_where_it_listens(command, ports):
    assert listening({"command": [command]}, {}, []).main == ports


SIDECAR = {"args": ["--listen=:8082"]}


@pytest.mark.parametrize(
    ("workload", "target", "expected"),
    [
        (web(HTTP, SIDECAR), "http", []),
        (web({}, SIDECAR), 8080, []),
        (web(HTTP, initContainers=[{"name": "setup", "image": "web:1", **SIDECAR}]), "http", []),
        (web({"args": ["--listen=127.0.0.1:8080"]}, {**HTTP, "args": ["--listen=$(IP):8080"]}), "http", []),
        (web({**HTTP, **SIDECAR}), "http", [("service-port-mismatch", "warning")]),
        (web(HTTP), 9090, [("service-port-mismatch", "warning")]),
        (web({**HTTP, "args": ["--listen=127.0.0.1:8080"]}), "http", [("listens-on-loopback", "warning")]),
        (web(HTTP), "https", [("service-port-mismatch", "error")]),
    ],
)
def test_only_an_unknown_port_name_is_a_fact(workload, target, expected):
    assert found(workload, service(target)) == expected


@pytest.mark.parametrize(("claim", "expected"), [("data-db-1", []), ("data-db-2", [("claim-missing", "error")])])
def test_a_stateful_set_creates_the_claims_of_its_pods(claim, expected):
    backup = deployment(name="backup", volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": claim}}])

    assert found(*stateful_set(), backup) == expected


@pytest.mark.parametrize(
    "label", [{"statefulset.kubernetes.io/pod-name": "db-1"}, {"apps.kubernetes.io/pod-index": "0"}]
)
def test_a_stateful_set_labels_its_pods(label):
    assert found(*stateful_set(), service(name="first", app="db", **label)) == []


@pytest.mark.parametrize(("verb", "severity"), [("patch", "info"), ("get", "error")])
def test_a_program_may_label_its_own_pods(verb, severity):
    objects = *account_with([verb], "pods"), web(HTTP, serviceAccountName="app"), service(app="web", serving="yes")

    assert found(*objects) == [("service-selects-nothing", severity)]


def ingress(**spec):
    obj = named("Ingress", "front", "networking.k8s.io/v1", spec=spec)
    obj["metadata"]["annotations"] = {"cert-manager.io/cluster-issuer": "acme"}
    return obj


@pytest.mark.parametrize(
    ("creator", "severity"),
    [
        (named("Certificate", "site", "cert-manager.io/v1", spec={"secretName": "db-app"}), "info"),
        (named("Certificate", "site", "cert-manager.io/v1", spec={"secretName": "other"}), "error"),
        (named("ExternalSecret", "a", "external-secrets.io/v1", spec={"target": {"name": "db-app"}}), "info"),
        (named("ClusterSecret", "db-app", "example.com/v1"), "info"),
        (ingress(tls=[{"secretName": "db-app"}]), "info"),
        (named("Postgres", "db", "example.com/v1"), "warning"),
        (named("ServiceMonitor", "db-app", "monitoring.coreos.com/v1"), "error"),
    ],
)
def test_a_controller_may_create_a_secret(creator, severity):
    assert found(creator, reader_of("db-app")) == [("secret-missing", severity)]


def test_an_operator_does_not_excuse_a_typo():
    objects = named("Postgres", "db", "example.com/v1"), named("Secret", "database-login"), reader_of("database-logn")

    assert found(*objects) == [("secret-missing", "error")]


def test_an_operator_may_create_a_service():
    front = ingress(defaultBackend={"service": {"name": "metrics-operated", "port": {"number": 9090}}})

    assert found(front) == [("backend-missing", "error")]
    assert found(front, named("Prometheus", "main", "monitoring.coreos.com/v1")) == [("backend-missing", "warning")]


def test_a_service_without_a_selector_has_its_endpoints_managed_by_a_program():
    assert found(named("Service", "leader", spec={"ports": [{"port": 5432}]})) == []


def test_an_object_that_is_being_deleted_would_vanish():
    live = named("ConfigMap", "settings")
    live["metadata"].update(namespace="shop", deletionTimestamp="2026-01-01T00:00:00Z", finalizers=["example.com/hold"])

    assert found(named("ConfigMap", "settings"), live=[live]) == [("object-terminating", "warning")]


def test_the_rules_see_no_secret_value():
    value = "made-up-finch-9911"
    objects = named("Secret", "login", stringData={"password": value}), web({"args": [f"--login={value}"]})

    snapshot = predict(*objects).snapshot

    assert value not in repr(snapshot)
    assert [item.kind for item in snapshot.install.objects] == ["Secret", "Deployment"]


def test_an_autoscaler_may_add_the_node_that_a_pod_needs():
    node = named(
        "Node", "one", status={"allocatable": {"pods": "110"}, "conditions": [{"type": "Ready", "status": "True"}]}
    )
    status = {**named("ConfigMap", ""), "metadata": {"name": "cluster-autoscaler-status", "namespace": "kube-system"}}
    workload = deployment(nodeSelector={"pool": "gpu"})

    assert found(workload, live=[node]) == [("no-node-matches", "error")]
    assert found(workload, live=[node, status]) == [("no-node-matches", "warning")]


@pytest.mark.parametrize("will_run", [True, False])
def test_what_only_an_install_can_try_is_a_gap_unless_one_follows(will_run):
    schema = {"type": "object", "x-kubernetes-validations": [{"rule": "has(self.spec)"}]}
    version = {"name": "v1", "served": True, "schema": {"openAPIV3Schema": schema}}
    spec = {"group": "example.com", "names": {"kind": "Buoy", "plural": "buoys"}, "versions": [version]}
    prerequisites = [
        named("CustomResourceDefinition", "buoys.example.com", "apiextensions.k8s.io/v1", spec=spec),
        named("ValidatingAdmissionPolicyBinding", "guard", "admissionregistration.k8s.io/v1"),
    ]

    report = predict(named("Buoy", "north", "example.com/v1"), prerequisites=prerequisites, will_run=will_run)

    expected = ["admission by ValidatingAdmissionPolicyBinding guard", "the CEL rules and formats for Buoy north"]
    assert [gap.what for gap in report.gaps[1:]] == ([] if will_run else expected)
