import copy
import re

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.filter.health import health
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.health.assess import assess
from support.faults import recorded


def recorded_object(case, kind):
    return copy.deepcopy(next(obj for obj in recorded(case)[1] if obj["kind"] == kind))


@pytest.mark.parametrize(
    ("case", "kind", "state"),
    [
        ("anti-affinity-rollout", "Deployment", "progressing"),  # available, but only by its old pod
        ("missing-service-account", "Deployment", "progressing"),
        ("stateful-set-keeps-old-pod", "StatefulSet", "progressing"),
        ("missing-storage-class", "PersistentVolumeClaim", "progressing"),
        ("ok-scaled-to-zero", "Deployment", "ready"),
        ("ok-completed-job", "Job", "ready"),
        ("custom-resource-without-operator", "Broker", "unknown"),
        ("finalizer-without-controller", "Tunnel", "progressing"),
        ("ok-operator-reconciles", "WikiSite", "ready"),
    ],
)
def test_recorded_objects(case, kind, state):
    assert assess(recorded_object(case, kind)).state == state


def test_a_status_from_before_a_change_is_not_ready():
    deployment = recorded_object("ok-operator-reconciles", "Deployment")
    assert assess(deployment).ready
    deployment["metadata"]["generation"] += 1
    assert not assess(deployment).ready


@pytest.mark.parametrize(
    ("status", "state"),
    [
        ({"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 0}]}, "progressing"),
        ({"conditions": [{"type": "Ready", "status": "False"}], "phase": "Running"}, "progressing"),
        ({"conditions": [{"type": "Stalled", "status": "True"}, {"type": "Ready", "status": "True"}]}, "failed"),
        ({"phase": "Failed"}, "failed"),
    ],
)
def test_a_custom_resources_conditions_outrank_its_phase(status, state):
    assert assess({**recorded_object("ok-operator-reconciles", "WikiSite"), "status": status}).state == state


def conditions(*entries):
    """Each entry is `Type=Status/Reason`."""
    fields = (re.split("[=/]", entry) for entry in entries)
    return {"conditions": [dict(zip(("type", "status", "reason"), values)) for values in fields]}


def custom(status, **parts):
    return {"apiVersion": "example.com/v1", "kind": "Store", "metadata": {"generation": 2}, "status": status, **parts}


CONVENTIONS = {
    "ready": [
        conditions("Ready=True", "Active=False/ScalerNotActive", "Degraded=False"),
        conditions("Available=True", "Progressing=True/NewReplicaSetAvailable"),
        conditions("Ready=True", "Warning=True/DeprecatedField", "BackupReady=False/BackupDisabled"),
        conditions("NoErrors=True", "ErrorPageConfigured=True"),
        {"parents": [conditions("Accepted=True", "ResolvedRefs=True")]},
        {"conditions": [{"type": "Error"}, {"type": "Running"}]},
        {"phase": "Cluster in healthy state"},
        {"health": "green", "availableNodes": 3, "expectedNodes": 3},
        {"readyToUse": True, "error": None},
        {"phase": "Succeeded", "nodes": {"first-try": {"phase": "Failed"}}},
        {**conditions("Ready=True"), "lastError": "refused", "history": [{"status": "failed"}]},
        {**conditions("Ready=True"), "failureDomains": {"a": {}}, "observedGeneration": "5c7f9d"},
    ],
    "failed": [
        conditions("Ready=True", "Synced=False/ReconcileError"),
        conditions("Programmed=False/Invalid"),
        conditions("Available=True", "Degraded=True"),
        conditions("Complete=True/JobFailed"),
        conditions("Available=True", "Progressing=False/ProgressDeadlineExceeded"),
        conditions("NotReady=True/InvalidResourceException"),
        {"parents": [conditions("Accepted=True"), conditions("ResolvedRefs=False/BackendNotFound")]},
        {"conditions": [{"type": "Running"}, {"type": "Error"}]},
        {"conditions": [{"type": "Available", "status": "Degraded"}]},
        {"phase": "Unhealthy"},
        {"health": "red", "phase": "Ready"},
        {"compliant": "NonCompliant"},
        {"phase": "CompletedWithErrors"},
        {"applicationState": {"state": "SUBMISSION_FAILED"}},
        {"phase": "Running", "failureMessage": "no quota"},
        {**conditions("Ready=True"), "connector": {"tasks": [{"state": "RUNNING"}, {"state": "FAILED"}]}},
        {
            "observedGeneration": 1,
            "conditions": [{"type": "Ready", "status": "False", "reason": "BuildFailed", "observedGeneration": 2}],
        },
    ],
    "progressing": [
        conditions("Ready=Unknown"),
        conditions("Ready=True", "Reconciling=True"),
        conditions("Ready=False/WaitingForNodes"),
        {**conditions("Ready=True"), "observedGeneration": "1"},
        {"parents": [{"conditions": [{"type": "Accepted", "status": "True", "observedGeneration": 1}]}]},
        {"phase": "Rebalancing"},
        {"state": "NotReady"},
        {"sync": {"status": "OutOfSync"}, "health": {"status": "Healthy"}},
        {"phase": "Running", "ready": False},
        {"phase": "Running", "replicas": 3, "readyReplicas": 2},
        {"replicas": 3},
        {"ready": "1/3"},
    ],
    "suspended": [conditions("Ready=True", "Paused=True"), {"phase": "Hibernated"}],
    "unknown": [
        None,
        {"version": "1.2"},
        {"observedGeneration": 2},
        {"phase": "Frobnicated"},
        {"phase": "Frobnicated", **conditions("Initialized=True")},
        conditions("Degraded=False"),
        {"conditions": []},
    ],
}


@pytest.mark.parametrize(("state", "status"), [(state, one) for state, many in CONVENTIONS.items() for one in many])
def test_conventions_that_operators_share(state, status):
    assert assess(custom(status)).state == state


def test_only_a_failure_that_nothing_retries_is_terminal():
    assert assess(custom(conditions("Stalled=True"))).terminal
    assert not assess(custom(conditions("Ready=False/IssuerNotFound"))).terminal


def test_a_pause_in_the_spec_outranks_the_status():
    assert assess(custom(conditions("Ready=True"), spec={"suspend": True})).state == "suspended"


@pytest.mark.parametrize(("kind", "state"), [("ClusterIP", "ready"), ("LoadBalancer", "progressing")])
def test_a_load_balancer_needs_an_address(kind, state):
    service = recorded_object("ok-unusual-services", "Service")
    service["spec"]["type"] = kind
    assert assess(service).state == state


KEYS = st.sampled_from(["conditions", "type", "status", "reason", "phase", "ready", "replicas", "error", "parents", 1])
LEAVES = st.none() | st.booleans() | st.integers() | st.sampled_from(["True", "False", "Ready", "1/2", ""]) | st.text()
STATUSES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4))


@given(STATUSES)
def test_any_status_is_read_and_a_reported_failure_is_never_ready(status):
    assert assess(custom(status)).message
    if isinstance(status, dict):
        assert assess(custom({**status, "state": "Failed"})).state == "failed"


def test_the_filter_gives_state_and_message_and_refuses_a_list():
    assert health(custom({"health": "red"})) == {"state": "failed", "message": "status.health is red"}
    with pytest.raises(AnsibleFilterError, match="map"):
        health([custom({})])


LEDGER = {"kind": "Ledger.example.com", "field": "status.mode", "ready": ["Open"], "failed": "Seal*"}


def ledger(status, **rest):
    return {"apiVersion": "example.com/v1", "kind": "Ledger", "metadata": {"name": "a"}, "status": status, **rest}


@pytest.mark.parametrize(
    ("columns", "status", "state"),
    [
        ({"Status": ".status.mode"}, {"mode": "Serving"}, "ready"),
        ({"State": ".status.mode"}, {"mode": "Broken", "replicas": 1, "readyReplicas": 1}, "failed"),
        ({"Ready": '.status.checks[?(@.name=="x")].on'}, {"checks": [{"name": "x", "on": "True"}]}, "ready"),
        ({"Ready": ".status.open"}, {"open": False, "phase": "Running"}, "progressing"),
        ({"Ready": ".status.open"}, {"open": True, "phase": "Flibber"}, "ready"),
        ({"Ready": ".status.has", "Desired": ".status.wants"}, {"has": 1, "wants": 2}, "progressing"),
        ({"Status": ".status.note"}, {"phase": "Ready", "note": "Applied fix for failed logins"}, "ready"),
        ({"Region": ".status.mode", "Ready": ".status.all[*].on"}, {"mode": "Active"}, "unknown"),
    ],
)
def test_printer_columns_say_which_field_matters(columns, status, state):
    listed = [{"name": name, "jsonPath": path} for name, path in columns.items()]
    crd = {"spec": {"names": {"kind": "Ledger"}, "versions": [{"name": "v1", "additionalPrinterColumns": listed}]}}
    assert health(ledger(status), crd)["state"] == state


@pytest.mark.parametrize(
    ("declaration", "status", "state"),
    [
        (LEDGER, {"mode": "open"}, "ready"),
        (LEDGER, {"mode": "Sealed"}, "failed"),
        (LEDGER, {"mode": "Other", "phase": "Ready"}, "progressing"),
        ({**LEDGER, "ready": True}, {"mode": "True"}, "ready"),
        ({**LEDGER, "ready": "*"}, {"mode": ""}, "progressing"),
        ({**LEDGER, "kind": "Ledger.example.org"}, {"mode": "Open"}, "unknown"),
        ({**LEDGER, "when": {"spec.type": "paper"}}, {"mode": "Open"}, "unknown"),
        ({"kind": "Ledger", "configuration": True}, None, "ready"),
        ({"kind": "Ledger", "configuration": True}, {"phase": "Rejected"}, "failed"),
    ],
)
def test_a_declared_kind(declaration, status, state):
    assert health(ledger(status), custom_health=[declaration])["state"] == state


@pytest.mark.parametrize(
    ("declarations", "says"),
    [
        (LEDGER, "must be a list"),
        ([{"field": "status.mode"}], "needs a kind"),
        ([LEDGER, {**LEDGER, "faild": "x"}], "Entry 2.*Did you mean 'failed'"),
        ([{"kind": "Ledger", "field": "status.mode"}], "its ready values"),
        ([{**LEDGER, "configuration": True}], "either"),
        ([{**LEDGER, "field": "status["}], "not a path"),
    ],
)
def test_a_wrong_declaration_is_refused(declarations, says):
    with pytest.raises(AnsibleFilterError, match=says):
        health(ledger({}), custom_health=declarations)
