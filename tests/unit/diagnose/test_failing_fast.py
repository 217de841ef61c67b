"""When a crash with no known reason may end a wait."""

import copy
import math
from datetime import datetime, timezone

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import epoch
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from support.faults import recorded


def crash_ends_wait(snapshot):
    diagnosis = diagnose_snapshot(snapshot)
    (crash,) = (finding for finding in diagnosis.findings if finding.code == "container-crashes")
    return math.isfinite(diagnosis.fail_after[crash])


def crashing(restarts):
    _, snapshot = recorded("go-panic")
    (pod,) = snapshot.of_kind("Pod")
    pod["status"]["containerStatuses"][0]["restartCount"] = restarts
    return snapshot, pod


@pytest.mark.parametrize(("restarts", "ends_wait"), [(1, False), (2, True)])
def test_the_third_crash_ends_it(restarts, ends_wait):
    assert crash_ends_wait(crashing(restarts)[0]) == ends_wait


@pytest.mark.parametrize("phase", ["Running", "Succeeded"])
@pytest.mark.parametrize(("seconds_after_last_try", "ends_wait"), [(-10, True), (-1, False), (5, False)])
def test_a_neighbour_that_became_ready_or_finished_earns_another_try(phase, seconds_after_last_try, ends_wait):
    snapshot, pod = crashing(5)
    status = pod["status"]["containerStatuses"][0]
    last_try = epoch((status["state"].get("terminated") or status["lastState"]["terminated"])["startedAt"])
    since = datetime.fromtimestamp(last_try + seconds_after_last_try, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    ready = {"type": "Ready", "status": str(phase == "Running"), "lastTransitionTime": since}
    metadata = {"name": "db", "namespace": pod["metadata"]["namespace"], "uid": "db"}
    snapshot.add([{**copy.deepcopy(pod), "metadata": metadata, "status": {"phase": phase, "conditions": [ready]}}])

    assert crash_ends_wait(snapshot) == ends_wait
