"""A stateful operator on a real cluster, through an upgrade that renames its fields."""

import json
import uuid

import pytest

from support.cluster import load_image
from support.operators import build, eventually, scaffold, stateful

pytestmark = pytest.mark.slow

STAGES = ["lint", "render", "images", "preflight", "install", "health"]


class Operator:
    """Under a name and a domain of its own, since CRDs belong to the whole cluster."""

    def __init__(self, language, dest, run_module, kubeconfig, namespace):
        self.name = f"op-{uuid.uuid4().hex[:8]}"
        self.group = f"db.{self.name}.example.com"
        self.declaration = {**stateful(language), "name": self.name, "domain": f"{self.name}.example.com"}
        self.dest, self.run_module, self.kubeconfig, self.namespace = dest, run_module, kubeconfig, namespace

    def helm(self, **options):
        release = {"release_name": self.name, "release_namespace": self.namespace, "timeout": "5m"}
        return self.run_module("helm_verify", kubeconfig=self.kubeconfig, **release, **options)

    def deploy(self, apis, **values):
        assert not scaffold(self.dest, {**self.declaration, "apis": apis}).conflicts
        built = build(self.dest, run_tests=False)
        assert built["verdict"] == "passed", built["text"]
        load_image(self.kubeconfig, *built["archives"].values())
        values = {**built["chart_values"], "crds": {"keep": False}, **values}
        installed = self.helm(chart_ref=built["chart_path"], release_values=values, stages=STAGES)
        assert (installed["verdict"], installed["findings"]) == ("passed", []), installed["text"]

    def passes(self, *scenarios):
        options = {"kubeconfig": self.kubeconfig, "variables": {"release_namespace": self.namespace}, "timeout": "4m"}
        ran = self.run_module("k8s_scenario", scenarios=list(scenarios), fail_fast=False, **options)
        assert ran["verdict"] == "passed", ran["text"]

    def resource(self, kind, name, version="v1", **spec):
        return {"apiVersion": f"{self.group}/{version}", "kind": kind, "metadata": {"name": name}, "spec": spec}


@pytest.fixture(params=["go", "python"])
def operator(request, run_module, kubeconfig, kubectl, namespace, tmp_path):
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    operator = Operator(request.param, tmp_path / "project", run_module, kubeconfig, namespace)
    yield operator
    # A CRD that holds objects would stay.
    for plural in ("backups", "stores"):
        kubectl("delete", "-n", namespace, f"{plural}.{operator.group}", "--all", "--timeout=60s", check=False)
    operator.helm(stages=["uninstall"])


def first_release(apis):
    oldest, workload = apis[0], apis[2]["workload"]
    same = {key: workload[key] for key in ("kind", "image", "command", "port", "secrets")}
    return [{**oldest, "workload": {**same, "replicas_from": "size", "volumes": [{"name": "data", "mount": "/data"}]}}]


def test_data_outlives_an_upgrade_a_bad_value_and_the_resource(operator, kubectl, namespace):
    apis, stores = operator.declaration["apis"], f"stores.{operator.group}"
    store, backup = f"{stores}/shop", f"backups.{operator.group}/nightly"
    old_spec = {"size": 1, "legacy": "kept", "users": [{"login": "ann", "shell": "sh"}]}
    text = "pa$$word $(PASSWORD)"
    settled = {"expect": {"target": store, "condition": ["Available", "Progressing=False"]}}
    same_data = {"exec": {"target": "pod/shop-0", "command": 'test "$(cat /data/seen)" = "$PASSWORD"', "retry": True}}

    def steps(*all_):
        operator.passes({"name": "Steps", "namespace": namespace, "keep": True, "steps": list(all_)})

    def change(**spec):
        return {"patch": {"target": store, "patch": {"spec": spec}, "restore": False}}

    def stored_versions():
        return json.loads(kubectl("get", "crd", stores, "-o", "json"))["status"]["storedVersions"]

    operator.deploy(first_release(apis))
    steps(
        {"apply": operator.resource("Store", "shop", "v1alpha1", **old_spec)},
        settled,
        {"exec": {"target": "pod/shop-0", "command": 'echo "$PASSWORD" >/data/seen'}},
    )

    operator.deploy(apis)
    eventually(lambda: stored_versions() == ["v1"])
    steps(
        {"expect": {"target": store, "match": {"spec": {"replicas": 1, "accounts": [{"name": "ann"}]}}}},
        change(settings={"mode": "slow"}, extra=text),
        {"exec": {"target": "pod/shop-0", "command": "cat /etc/store/mode", "stdout": "slow", "retry": True}},
        {"exec": {"target": "pod/shop-0", "command": 'test "$EXTRA" = "$(cat /etc/conf/extra.conf)"'}},
        {"expect": {"target": f"stores.v1alpha1.{operator.group}/shop", "match": {"spec": old_spec}}},
        change(nodeSelector={"no": "where"}),
        {"expect": {"target": store, "condition": "Available=False"}},
        change(nodeSelector=None),
        settled,
        same_data,
        {"delete": {"target": store, "restore": False}},
        {"absent": "pod/shop-0"},
        {"apply": operator.resource("Backup", "nightly", store="shop")},
        {"expect": {"target": backup, "condition": {"type": "Progressing", "reason": "Waiting"}}},
        {"apply": operator.resource("Store", "shop")},
        {"expect": {"target": backup, "match": {"status": {"phase": "Succeeded", "result": {"$regex": "seen"}}}}},
        same_data,
        {"apply": operator.resource("Backup", "failing", store="shop", exitCode=3)},
        {"expect": {"target": f"backups.{operator.group}/failing", "match": {"status": {"phase": "Failed"}}}},
    )
    operator.passes(str(operator.dest / "scenarios"))


def test_one_namespace_needs_only_a_role(operator, kubectl, namespace):
    operator.deploy(operator.declaration["apis"], watchNamespaces=[namespace])
    assert not kubectl("get", "clusterrolebindings", f"--selector=app.kubernetes.io/instance={operator.name}")
    steps = [
        {"apply": operator.resource("Store", "shop")},
        {"expect": {"target": f"stores.{operator.group}/shop", "condition": "Available"}},
        {"logs": {"target": f"deployment/{operator.name}", "excludes": "is forbidden"}},
    ]
    operator.passes({"name": "Reconciles", "namespace": namespace, "steps": steps})
