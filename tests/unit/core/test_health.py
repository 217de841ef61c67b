import copy

import pytest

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
        ("custom-resource-without-operator", "Broker", "untouched"),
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
