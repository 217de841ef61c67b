"""Which differences from the declared state are drift, and which stop the service."""

import copy

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._judge.drift import drift_of, outage, repair_patch
from support.charts import deployment, service, thing


def edited(declared, manager, *path, to):
    """As the API server returns it: the writer owns the field, and nobody owns one that was removed."""
    live = parent = copy.deepcopy(declared)
    for step in path[:-1]:
        parent = parent[step]
    parent[path[-1]] = to
    fields = {}
    for step in reversed(path):
        fields = {f"f:{step}": fields}
    live["metadata"]["managedFields"] = [{"manager": manager, "fieldsV1": fields}] if manager else []
    return live


def scaler(**metadata):
    return {"metadata": metadata, "spec": {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}}


@pytest.mark.parametrize(
    ("manager", "replicas", "scalers", "is_drift"),
    [
        ("kubectl", 3, [], True),
        ("argocd-controller", 3, [], True),
        ("helm", 3, [], False),
        ("kubectl", 3, [scaler()], False),
        (None, 0, [scaler()], True),
        (None, 0, [scaler(ownerReferences=[{"kind": "ScaledObject"}])], False),
    ],
)
def test_replicas(manager, replicas, scalers, is_drift):
    assert (
        bool(drift_of(deployment(), edited(deployment(), manager, "spec", "replicas", to=replicas), scalers))
        is is_drift
    )


def test_zero_replicas_are_drift_where_the_chart_leaves_them_out():
    declared = deployment(replicas=None)
    assert [drift.field for drift in drift_of(declared, edited(declared, None, "spec", "replicas", to=0))] == [
        "spec.replicas"
    ]
    assert not drift_of(declared, edited(declared, "kubectl", "spec", "replicas", to=4))


@pytest.mark.parametrize(("manager", "is_drift"), [("my-webhook", False), ("kubectl-edit", True)])
def test_an_injected_ca_bundle_is_no_drift(manager, is_drift):
    declared = thing("APIService", "a", spec={"caBundle": "Cg=="})
    assert bool(drift_of(declared, edited(declared, manager, "spec", "caBundle", to="QQ=="))) is is_drift


@pytest.mark.parametrize(
    ("declared", "path", "value", "words"),
    [
        (service(), ("spec", "selector"), {"app": "other"}, "selects none"),
        (service(), ("spec", "ports"), [{"port": 9}], "no longer reach"),
        (deployment(), ("spec", "paused"), True, "no new pods"),
        (thing("ConfigMap", "settings", data={"mode": "a"}), ("data",), None, "cannot start"),
        (thing("ConfigMap", "settings", data={"other": "a"}), ("data",), None, ""),
    ],
)
def test_what_stops_the_service(declared, path, value, words):
    env = [{"name": "MODE", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "mode"}}}]
    live = edited(declared, "kubectl-edit", *path, to=value)
    drifts = drift_of(declared, live)
    said = "".join(outage(drift, live, [deployment(container={"env": env})]) for drift in drifts)
    assert drifts and words in said and bool(said) == bool(words)


def test_a_repair_creates_the_map_that_went_with_its_last_key():
    declared = thing("ConfigMap", "settings", data={"a/b": "c"})
    live = thing("ConfigMap", "settings")
    assert repair_patch(drift_of(declared, live), live) == [
        {"op": "add", "path": "/data", "value": {}},
        {"op": "add", "path": "/data/a~1b", "value": "c"},
    ]
