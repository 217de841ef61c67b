# SPDX-License-Identifier: GPL-3.0-or-later
"""What a scenario does to the objects of others is undone, or refused."""

import base64
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import uid_of
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.record import record_folder
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.task import Throwaway
from support.ansible_runs import ROOT
from support.scenarios import config_map, deployment, failed_step, manifest, widget_crd

NOTHING = {"steps": [{"absent": "cm/nothing"}]}
PASSWORD = "0ld-Pa55word-of-theirs"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}, "storageClassName": ""}
CHANGES = [
    {"apply": config_map("applied", mode="test", extra="1")},
    {"apply": {**config_map("frozen", mode="test"), "immutable": True}},
    {"patch": {"target": "secret/login", "patch": {"stringData": {"password": "new"}}}},
    {"scale": "deployment/web --replicas=1"},
    {"patch": {"target": "cm/deleted", "patch": {"data": {"mode": "test"}}}},
    {"delete": ["cm/deleted", "service/web"]},
    {"apply": config_map("deleted", mode="ours")},
    {"expect": {"target": "secrets", "count": 1}},
]


@pytest.fixture
def create(client, namespace):
    def create(obj):
        return client.create(
            {**obj, "metadata": {**obj["metadata"], "namespace": namespace}}, query={"fieldManager": "them"}
        )

    return create


@pytest.fixture
def theirs(create, kubectl, namespace):
    """Creates the objects that CHANGES touch, and returns a function that reads them."""
    for name in ("applied", "frozen"):
        create(config_map(name, mode="production"))
    owner = create(config_map("deleted", mode="production"))
    link = {"apiVersion": "v1", "kind": "ConfigMap", "name": "deleted", "uid": owner["metadata"]["uid"]}
    create(manifest("ServiceAccount", "dependent", metadata={"ownerReferences": [link]}))
    create(manifest("Secret", "login", stringData={"password": PASSWORD}))
    create(manifest("Service", "web", spec={"ports": [{"port": 80}]}))
    create(deployment(replicas=0))

    def read():
        listed = kubectl("get", "cm,secret,svc,deploy,sa", "-n", namespace, "-o", "json", "--show-managed-fields")
        return {
            (obj["kind"], obj["metadata"]["name"]): (
                {key: value for key, value in obj.items() if key not in ("metadata", "status")},
                {
                    e["manager"]: e["fieldsV1"]
                    for e in obj["metadata"].get("managedFields", ())
                    if e.get("subresource") != "status"
                },
            )
            for obj in json.loads(listed)["items"]
            if obj["metadata"]["name"] not in ("default", "kube-root-ca.crt")
        }

    return read


@pytest.mark.parametrize("keep", [False, True])
def test_every_kind_of_change_is_undone_after_a_failure(steps, theirs, namespace, tmp_path, keep):
    before = theirs()
    changes = [step for step in CHANGES if not (keep and step == {"apply": config_map("deleted", mode="ours")})]
    result = steps(*changes, {"expect": "cm/never", "timeout": 0}, namespace=namespace, keep=keep)

    failed_step(result)
    assert theirs() == before
    assert f"ConfigMap {namespace}/applied" in result["scenarios"][0]["cleanup"]["restored"]
    assert not result["changed"] and not list(tmp_path.glob("cache/scenarios/*/*"))


def test_a_dependent_is_restored_although_the_garbage_collector_is_late(steps, create, client, namespace, monkeypatch):
    owner = create(config_map("owner"))
    link = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["metadata"]["uid"]}
    dependent = create(config_map("dependent", {"ownerReferences": [link]}, mode="production"))
    get, stale = KubeClient.get, [dependent]

    def get_as_before_the_collection(self, resource, name, *place):
        if name == "dependent" and stale and uid_of(get(self, resource, "owner", namespace)) != link["uid"]:
            return stale.pop()
        return get(self, resource, name, *place)

    monkeypatch.setattr(KubeClient, "get", get_as_before_the_collection)
    result = steps({"delete": "cm/owner"}, namespace=namespace)

    owner, restored = (client.get(CONFIG_MAPS, name, namespace) for name in ("owner", "dependent"))
    assert (result["verdict"], result["changed"], stale) == ("passed", False, []), result["text"]
    assert restored["data"] == {"mode": "production"}
    assert restored["metadata"]["ownerReferences"] == [{**link, "uid": owner["metadata"]["uid"]}]


def test_the_next_run_restores_after_a_kill_and_keeps_later_edits(
    run, theirs, namespace, kubeconfig, kubectl, tmp_path
):
    before = theirs()
    scenario = {"namespace": namespace, "steps": [*CHANGES, {"apply": config_map("go")}, {"expect": "cm/never"}]}
    code = "import json, sys; from support.scenarios import *; run_scenarios(*json.loads(sys.argv[1]))"
    arguments = json.dumps([kubeconfig, str(tmp_path / "cache"), {**scenario, "timeout": 600}])
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", code, arguments], env=environment) as process:
        try:
            kubectl("wait", "--for=create", "-n", namespace, "cm/go", "--timeout=120s")
            second = run({"namespace": namespace, "steps": [{**CHANGES[0], "timeout": 0}]})
        finally:
            process.send_signal(signal.SIGKILL)
    (record,) = tmp_path.glob("cache/scenarios/*/*")
    assert "Another run has changed" in failed_step(second)["observed"]
    for text in (PASSWORD, base64.b64encode(PASSWORD.encode()).decode(), "production", '"backup": "e'):
        assert text not in record.read_text()
    kubectl("patch", "-n", namespace, "cm/applied", "-p", '{"data": {"mode": "newer"}}')

    result = run(NOTHING)

    after = theirs()
    assert after.pop(("ConfigMap", "applied"))[0]["data"] == {"mode": "newer"}
    assert after == {key: value for key, value in before.items() if key[1] != "applied"}
    assert [finding["code"] for finding in result["findings"]] == ["scenario-change-not-undone"]
    assert f"Secret {namespace}/login (restored)" in result["repaired"] and not record.exists()


def test_a_user_who_may_only_scale(run, create, kubectl, namespace, unique):
    create(deployment(replicas=0))
    rules = [
        {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["get", "list", "watch"]},
        {"apiGroups": ["apps"], "resources": ["deployments/scale"], "verbs": ["patch"]},
    ]
    create(manifest("Role", "scaler", "rbac.authorization.k8s.io/v1", rules=rules))
    kubectl("create", "-n", namespace, "rolebinding", "scaler", "--role=scaler", f"--user={unique}")
    steps = [{"can_i": "patch deployments/scale"}, {"scale": "deployment/web --replicas=1"}]
    result = run({"namespace": namespace, "steps": steps}, impersonate_user=unique)
    assert result["verdict"] == "passed", result["text"]
    assert kubectl("get", "-n", namespace, "deployment/web", "-o", "jsonpath={.spec.replicas}") == "0"


def test_what_cannot_be_brought_back_is_deleted_only_on_request(run, create, kubectl, namespace):
    installed = time.time()
    owner = create(config_map("owner"))
    link = {"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": owner["metadata"]["uid"]}
    create(manifest("PersistentVolumeClaim", "data", metadata={"ownerReferences": [link]}, spec=CLAIM))
    create(manifest("PersistentVolumeClaim", "other", spec=CLAIM))

    def delete(target, throwaway=None, **keys):
        return run({"namespace": namespace, "steps": [{"delete": {"target": target, **keys}}]}, throwaway=throwaway)

    for target in ("pvc/data", "cm/owner", f"namespace/{namespace}"):
        assert "restore: false" in failed_step(delete(target))["observed"]
    failed_step(delete("pvc/data", Throwaway(namespace, time.time() + 5)))
    assert len(kubectl("get", "-n", namespace, "pvc/data", "cm/owner", "-o", "name").split()) == 2
    assert delete("pvc/data", restore=False)["changed"]
    assert delete("pvc/other", Throwaway(namespace, installed))["verdict"] == "passed"
    assert kubectl("get", "-n", namespace, "pvc", "-o", "name") == ""


def test_a_change_with_no_way_back_is_a_warning(steps, create, namespace, kubectl):
    create(manifest("PersistentVolumeClaim", "data", spec=CLAIM))
    result = steps({"patch": {"target": "pvc/data", "patch": {"spec": {"volumeName": "x"}}}}, namespace=namespace)
    assert (result["verdict"], result["changed"]) == ("passed", True), result["text"]
    assert [finding["code"] for finding in result["findings"]] == ["scenario-change-not-undone"]
    assert kubectl("get", "-n", namespace, "secrets", "-o", "name") == ""


def test_a_namespace_and_a_crd_stay_while_they_hold_objects_of_others(steps, kubectl, unique):
    group = f"{unique}.example.com"
    # Without the scenario's annotation, an object is someone else's.
    disown = {"metadata": {"annotations": None}}
    result = steps(
        {"apply": [widget_crd(group), manifest("Widget", "w", f"{group}/v1")]},
        {"patch": {"target": f"widget.{group}/w", "patch": disown}},
        namespace=unique,
    )
    try:
        assert result["verdict"] == "passed" and kubectl("get", "-n", unique, f"widget.{group}/w")
        assert [finding["code"] for finding in result["findings"]] == ["scenario-object-kept"] * 2
        assert all("Widget w" in kept for kept in result["scenarios"][0]["cleanup"]["kept"])
        assert result["scenarios"][0]["kinds"][-1] == f"Widget.{group}"
    finally:
        kubectl("delete", f"crd/widgets.{group}", f"namespace/{unique}", "--wait=false")


def test_the_claims_of_its_own_stateful_set_do_not_keep_a_namespace(steps):
    spec = {**deployment()["spec"], "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": CLAIM}]}
    result = steps({"apply": manifest("StatefulSet", "db", "apps/v1", spec=spec)}, {"expect": "pvc/data-db-0"})
    assert result["verdict"] == "passed" and result["scenarios"][0]["cleanup"]["kept"] == []


def test_a_record_of_format_1_is_cleaned_up(run, client, create, namespace, tmp_path):
    (written,) = (ROOT / "tests/fixtures/format-1/scenario-record").glob("*.jsonl")
    folder = record_folder(tmp_path / "cache", client.connection.server)
    folder.mkdir(parents=True)
    record = folder / written.name
    record.write_text(written.read_text().replace('"shop"', f'"{namespace}"'))
    create(config_map("settings", {"annotations": {"seatrial.k8s/scenario-run": written.stem}}))

    assert run(NOTHING)["repaired"] == [f"ConfigMap {namespace}/settings"]
    assert not record.exists()
