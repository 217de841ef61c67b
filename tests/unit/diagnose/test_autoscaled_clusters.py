"""On a cluster that adds nodes, a pod for which there is none yet is no error."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.node_autoscalers import STATUS_CONFIG_MAP
from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import epoch
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from support.faults import recorded

CLUSTER_AUTOSCALER = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": STATUS_CONFIG_MAP}
KARPENTER = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "nodepools.karpenter.sh"},
}


def diagnosis(case, sign, seconds, event_reason=None):
    _, snapshot = recorded(case)
    snapshot.add([sign])
    snapshot.taken_at = max(epoch(pod["metadata"]["creationTimestamp"]) for pod in snapshot.of_kind("Pod")) + seconds
    for event in snapshot.of_kind("Event") if event_reason else ():
        event["reason"] = event["reason"].replace("FailedScheduling", event_reason)
    return diagnose_snapshot(snapshot)


@pytest.mark.parametrize("sign", [CLUSTER_AUTOSCALER, KARPENTER])
@pytest.mark.parametrize("case", ["node-selector", "request-larger-than-node"])
def test_the_autoscaler_gets_time_to_decide(case, sign):
    waiting = diagnosis(case, sign, seconds=30)

    assert [finding.code for finding in waiting.findings if finding.severity == "error"] == []
    assert any("autoscaler" in gap.reason for gap in waiting.not_checked)


@pytest.mark.parametrize(("seconds", "event_reason"), [(30, "NotTriggerScaleUp"), (200, None)])
def test_an_autoscaler_that_declines_or_stays_silent_leaves_the_error(seconds, event_reason):
    findings = diagnosis("node-selector", CLUSTER_AUTOSCALER, seconds, event_reason).findings

    assert "no-node-matches" in [finding.code for finding in findings]
