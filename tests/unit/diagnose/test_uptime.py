"""How long the log of a container without probes is followed. The kubelet is then asked once more, briefly."""

from copy import deepcopy
from types import SimpleNamespace

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.exits import Exits, start_of
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.workloads import is_ready
from support.faults import recorded

NOW = 1767225610.0  # 2026-01-01T00:00:10Z


def pod(owner, age, probed=False):
    case, snapshot = recorded("ok-operator-reconciles")
    found = deepcopy(next(filter(is_ready, snapshot.of_kind("Pod", case.namespace))))
    found["metadata"]["ownerReferences"][0]["uid"] = owner
    found["spec"]["containers"][0].update({"readinessProbe": {"exec": {"command": ["true"]}}} if probed else {})
    (status,) = found["status"]["containerStatuses"]
    status.update(containerID=f"{owner}-{age}", state={"running": {"startedAt": f"2026-01-01T00:00:{10 - age:02}Z"}})
    assert start_of(status) == NOW - age
    return found


@pytest.mark.parametrize(
    ("pods", "seconds"),
    [
        pytest.param([("a", 2)], [4, 0.15], id="a second is added for the cut start time"),
        pytest.param([("a", -40)], [6, 0.15], id="a node's clock is ahead"),
        pytest.param([("a", 0), ("a", 9)], [0.15, 0.15], id="a replica has stayed up"),
        pytest.param([("a", 0), ("b", 9)], [6, 6, 0.15, 0.15], id="another workload proves nothing"),
        pytest.param([("a", 0, True)], [], id="it has a probe"),
    ],
)
def test_the_log_is_followed_until_the_uptime(pods, seconds):
    asked = []
    transport = SimpleNamespace(server_time=lambda: NOW)
    client = SimpleNamespace(transport=transport, log_ends=lambda *args: asked.append(args[-1]))
    Exits(client).follow_unprobed([pod(*one) for one in pods], 5)
    assert sorted(asked, reverse=True) == seconds
