"""Chains of custom resources. The objects are model-written, and are added to a recorded snapshot."""

from datetime import datetime, timezone

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.engine import RULE_FAILED
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.kinds import KNOWN, kind_of
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.needs import Listing
from support.faults import outline, recorded

SOURCE, KUSTOMIZE, HELM = (f"{name}.toolkit.fluxcd.io" for name in ("source", "kustomize", "helm"))
SECRETS, GATEWAY, SNAPSHOTS = "external-secrets.io", "gateway.networking.k8s.io", "snapshot.storage.k8s.io"
AGES = pytest.mark.parametrize("age", [60, 900, 86400])


def resource(kind, name, spec=None, status=None, **metadata):
    kind, _, group = kind.partition(".")
    obj = {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec or {}}
    return {**obj, "status": status} if status else obj


def unready(reason, message="", kind="Ready"):
    return {"conditions": [{"type": kind, "status": "False", "reason": reason, "message": message}]}


READY = {"conditions": [{"type": "Ready", "status": "True"}]}


def world(*objects, age=900, base="ok-false-is-good", served=()):
    case, snapshot = recorded(base)
    born = datetime.fromtimestamp(snapshot.taken_at - age, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    for obj in objects:
        obj["metadata"] = {"namespace": case.namespace, "creationTimestamp": born, "uid": id(obj), **obj["metadata"]}
    for kind in {*map(kind_of, objects), *served} - set(KNOWN):
        name, _, group = kind.partition(".")
        snapshot.definitions[kind] = crd = f"{name.lower()}s.{group}"
        versions = [{"name": "v1", "served": True, "subresources": {"status": {}}}]
        spec = {"group": group, "names": {"kind": name, "plural": f"{name.lower()}s"}, "versions": versions}
        snapshot.add([resource("CustomResourceDefinition.apiextensions.k8s.io", crd, spec)])
    snapshot.add(objects)
    snapshot.covered |= {Listing(kind) for kind in (*KNOWN, *snapshot.definitions)}
    return snapshot


def found(snapshot):
    diagnosis = diagnose_snapshot(snapshot)
    assert not [gap for gap in diagnosis.not_checked if RULE_FAILED in gap.reason]
    return diagnosis.findings


def only(snapshot, expected):
    findings = found(snapshot)
    assert outline(findings) == [expected]
    return f"{findings[0].summary} {findings[0].fix.description} {[ref.name for ref in findings[0].affected]}"


def flux(source_status, source_kind="GitRepository", **source):
    ref = {"kind": "GitRepository", "name": "fleet", "namespace": "flux-system"}
    waits = unready("DependencyNotReady", "dependency 'infra' is not ready")
    return [
        resource(f"{source_kind}.{SOURCE}", "fleet", source, source_status, namespace="flux-system"),
        resource(f"Kustomization.{KUSTOMIZE}", "infra", {"sourceRef": ref}, unready("ArtifactFailed", "no artifact")),
        resource(f"Kustomization.{KUSTOMIZE}", "apps", {"dependsOn": [{"name": "infra"}]}, waits),
        resource(f"HelmRelease.{HELM}", "shop", {"chart": {"spec": {"sourceRef": ref}}}, unready("SourceNotReady")),
    ]


@AGES
def test_a_failing_source_in_another_namespace_is_the_one_root(age):
    snapshot = world(*flux(unready("GitOperationFailed", "couldn't find remote ref main")), age=age)
    text = only(snapshot, "error custom-resource-failing GitRepository/fleet")
    assert all(word in text for word in ("remote ref", "'infra'", "'apps'", "'shop'"))


@AGES
def test_the_chain_goes_on_to_a_missing_secret(age):
    status = unready("AuthenticationFailed", "failed to get secret 'flux-system/git': secrets \"git\" not found")
    assert "'apps'" in only(world(*flux(status, secretRef={"name": "git"}), age=age), "error secret-missing Secret/git")


def test_a_source_of_another_kind_is_named():
    snapshot = world(*flux(READY, "OCIRepository"), served=[f"GitRepository.{SOURCE}"])
    assert "to OCIRepository" in only(snapshot, "error reference-missing HelmRelease/shop")


def test_two_faults_with_one_sound_source_stay_two():
    source, infra, _, release = flux(READY)
    release["status"] = unready("InstallFailed", "values don't meet the schema")
    assert len(found(world(source, infra, release))) == 2


def external_secret(**store):
    status = unready("SecretSyncedError", "could not get secret data from provider")
    return resource(f"ExternalSecret.{SECRETS}", "db", {"secretStoreRef": {"name": "vault", **store}}, status)


def test_a_store_that_is_a_cluster_store_is_named_when_no_kind_is_given():
    store = resource(f"ClusterSecretStore.{SECRETS}", "vault", {}, READY, namespace="")
    snapshot = world(external_secret(), store, served=[f"SecretStore.{SECRETS}"])
    assert "to ClusterSecretStore" in only(snapshot, "error reference-missing ExternalSecret/db")


def test_a_cluster_store_that_fails_is_the_root():
    store = resource(f"ClusterSecretStore.{SECRETS}", "vault", {}, unready("InvalidProviderConfig"), namespace="")
    snapshot = world(external_secret(kind="ClusterSecretStore"), store)
    assert "'db'" in only(snapshot, "error custom-resource-failing ClusterSecretStore/vault")


def test_a_secret_that_a_resource_is_to_write_is_not_missing():
    spec = {"writeConnectionSecretToRef": {"name": "out"}, "secretName": "out"}
    snapshot = world(resource("Bucket.example.com", "logs", spec, unready("CreateFailed", "quota")))
    only(snapshot, "error custom-resource-failing Bucket/logs")


def test_an_application_names_a_project_that_does_not_exist():
    problem = {"type": "InvalidSpecError", "message": "Application referencing project retial which does not exist"}
    application = resource("Application.argoproj.io", "shop", {"project": "retial"}, {"conditions": [problem]})
    snapshot = world(application, resource("AppProject.argoproj.io", "retail", {}, READY))
    assert "nearest AppProject is retail" in only(snapshot, "error reference-missing Application/shop")


def test_a_degraded_application_is_a_symptom_of_what_it_deployed():
    status = {
        "health": {"status": "Degraded"},
        "resources": [{"group": "apps", "kind": "Deployment", "name": "accounts"}],
    }
    snapshot = world(resource("Application.argoproj.io", "bank", {}, status), base="missing-service-account")
    assert "'bank'" in only(snapshot, "error service-account-missing ServiceAccount/peer-lookup")


def test_a_workload_that_a_status_message_names_is_the_root():
    status = unready("HealthCheckFailed", "timeout waiting for: [Deployment/accounts status: 'InProgress']")
    snapshot = world(resource(f"Kustomization.{KUSTOMIZE}", "bank", {}, status), base="missing-service-account")
    assert "'bank'" in only(snapshot, "error service-account-missing ServiceAccount/peer-lookup")


@AGES
def test_resources_that_are_made_from_each_other_have_one_root(age):
    failed = {"state": "invalid", "reason": "wrong status code 404"}
    snapshot = world(
        resource("Certificate.cert-manager.io", "web", {}, unready("DoesNotExist")),
        resource("CertificateRequest.cert-manager.io", "web-1", {}, unready("Pending")),
        resource("Order.acme.cert-manager.io", "web-1-77", {}, {"state": "pending"}),
        resource("Challenge.acme.cert-manager.io", "web-1-77-5", {}, failed),
        age=age,
    )
    assert "'web'" in only(snapshot, "error custom-resource-failing Challenge/web-1-77-5")


def test_a_failed_attempt_before_one_that_succeeded_is_history():
    request = "CertificateRequest.cert-manager.io"
    old = resource(request, "web-1", {}, unready("Failed"), creationTimestamp="2020-01-01T00:00:00Z")
    certificate = resource("Certificate.cert-manager.io", "web", {}, READY)
    assert found(world(certificate, old, resource(request, "web-2", {}, READY))) == []


def test_a_missing_crd_is_not_reported_again_at_the_controller_that_logs_it():
    message = 'no matches for kind "ServiceMonitor" in version "monitoring.coreos.com/v1"'
    snapshot = world(resource(f"Kustomization.{KUSTOMIZE}", "apps", {}, unready("ReconciliationFailed", message)))
    snapshot.logs = dict.fromkeys(snapshot.logs, f"error: {message}\n" * 3)
    assert "Install the CRD for ServiceMonitor" in only(snapshot, "error custom-resource-failing Kustomization/apps")


def claim_from_snapshot(*objects):
    snapshot = world(*objects, base="provisioner-refuses-block-volume", served=[f"VolumeSnapshot.{SNAPSHOTS}"])
    for claim in snapshot.of_kind("PersistentVolumeClaim"):
        claim["spec"]["dataSource"] = {"apiGroup": SNAPSHOTS, "kind": "VolumeSnapshot", "name": "nightly"}
    return snapshot


def test_a_volume_waits_for_a_snapshot_that_does_not_exist():
    (finding,) = found(claim_from_snapshot())
    assert (finding.code, finding.object.kind) == ("reference-missing", "PersistentVolumeClaim")


def test_a_volume_waits_for_a_snapshot_whose_class_does_not_exist():
    status = {"readyToUse": False, "error": {"message": "Failed to get snapshot class"}}
    snapshot = claim_from_snapshot(
        resource(f"VolumeSnapshot.{SNAPSHOTS}", "nightly", {"volumeSnapshotClassName": "fast"}, status),
        resource(f"VolumeSnapshotClass.{SNAPSHOTS}", "slow", namespace=""),
    )
    assert "VolumeSnapshotClass fast" in only(snapshot, "error reference-missing VolumeSnapshot/nightly")


@pytest.mark.parametrize(
    ("spec", "status", "expected"),
    [
        ({}, None, ["error ingress-class-missing Ingress/web"]),
        ({}, {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}, []),
        ({"ingressClassName": "nginx"}, None, ["warning operator-absent IngressClass/nginx"]),
    ],
)
def test_an_ingress_that_no_controller_takes(spec, status, expected):
    group = "networking.k8s.io"
    kind = resource(f"IngressClass.{group}", "nginx", {"controller": "k8s.io/ingress-nginx"}, namespace="")
    assert outline(found(world(kind, resource(f"Ingress.{group}", "web", spec, status)))) == expected


@pytest.mark.parametrize("change", ["no leader", "an error in the log"])
def test_a_pod_is_a_standby_only_while_it_waits_quietly_for_a_leader(change):
    _, snapshot = recorded("ok-standby-is-not-ready")
    assert diagnose_snapshot(snapshot).healthy
    if change == "no leader":
        snapshot.of_kind("Lease")[0]["spec"]["holderIdentity"] = "another-pod_1"
    else:
        snapshot.logs = {need: f"{text}\nERROR: failed to open the cache" for need, text in snapshot.logs.items()}
    assert diagnose_snapshot(snapshot).healthy is False


@pytest.mark.parametrize(("classes", "age", "severity"), [([], 1, "warning"), (["envoy"], 900, "error")])
def test_a_route_lacks_its_controller_on_purpose_only_without_a_gateway_class(classes, age, severity):
    objects = [resource(f"GatewayClass.{GATEWAY}", name, namespace="") for name in classes]
    snapshot = world(resource(f"HTTPRoute.{GATEWAY}", "web"), *objects, age=age, served=[f"GatewayClass.{GATEWAY}"])

    assert [(finding.severity, finding.code) for finding in found(snapshot)] == [(severity, "operator-absent")]
