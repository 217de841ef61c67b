"""The rules, on snapshots recorded from a real cluster."""

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import ObjectRef
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.engine import MOST_AFFECTED, RULE_FAILED, run_rules
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.view import View
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.rule import ON_CLUSTER, Cause, rule
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import dump_snapshot, parse_snapshot
from support.crowds import crowded_snapshot
from support.faults import NAMES, outline, recorded


def diagnosed(name):
    return diagnose_snapshot(recorded(name)[1])


def affected(finding):
    return {f"{ref.kind}/{ref.name}" for ref in finding.affected if ref.kind != "Pod"}


@pytest.mark.parametrize("name", NAMES)
def test_each_cause_is_named_once(name):
    case, snapshot = recorded(name)
    saved = dump_snapshot(snapshot)
    diagnosis = diagnose_snapshot(snapshot)
    assert case.complaints(diagnosis.findings) == []
    assert outline(diagnosis.findings) == sorted(case.header["findings"])
    assert all(finding.fix.description for finding in diagnosis.findings)
    assert not [gap for gap in diagnosis.not_checked if RULE_FAILED in gap.reason]
    assert case.leaks(saved + diagnosis.text) == []
    assert dump_snapshot(snapshot) == saved, "a rule changed the snapshot"


def test_symptoms_are_folded_along_the_whole_chain():
    (finding,) = diagnosed("caller-of-crashing-service").findings
    assert affected(finding) == {"Service/db", "Deployment/web", "Service/web", "Ingress/web"}


def test_what_is_still_starting_is_neither_broken_nor_healthy():
    diagnosis = diagnosed("ok-still-starting")
    assert (diagnosis.findings, diagnosis.healthy) == ([], None)
    assert "still starting" in diagnosis.text


def test_what_never_finishes_starting_is_reported():
    _, snapshot = recorded("ok-still-starting")
    snapshot.taken_at += 3600
    (finding,) = diagnose_snapshot(snapshot).findings
    assert (finding.object.name, finding.severity) == ("model", "error")
    assert "Deployment/client" in affected(finding)


def test_a_healthy_namespace_is_called_healthy():
    assert diagnosed("ok-unusual-services").healthy is True


@pytest.mark.parametrize(
    ("narrowing", "codes"),
    [
        ({"label_selector": "app=profiles"}, ["service-account-missing"]),
        ({"label_selector": "app=image-store"}, []),
        ({"objects": [("Service", "avatars")]}, ["registry-plain-http"]),
    ],
)
def test_a_narrow_scope_keeps_the_causes_that_touch_it(narrowing, codes):
    case, snapshot = recorded("operator-three-causes")
    objects = tuple(ObjectRef(kind, name, case.namespace, "v1") for kind, name in narrowing.get("objects", ()))
    snapshot.scope = Scope((case.namespace,), label_selector=narrowing.get("label_selector"), objects=objects)
    assert [finding.code for finding in diagnose_snapshot(snapshot).findings] == codes


def test_an_unknown_release_is_not_called_healthy():
    case, snapshot = recorded("ok-noisy-log")
    snapshot.scope = Scope((case.namespace,), release_name="absent")
    assert diagnose_snapshot(snapshot).healthy is None


def test_a_kind_that_was_not_read_is_unknown_and_not_absent():
    _, snapshot = recorded("missing-service-account")
    snapshot.covered = {listing for listing in snapshot.covered if listing.kind != "ServiceAccount"}
    diagnosis = diagnose_snapshot(snapshot)
    assert [finding.code for finding in diagnosis.findings] == ["pod-refused"]
    assert "peer-lookup" in diagnosis.findings[0].summary
    assert any("ServiceAccount" in gap.what for gap in diagnosis.not_checked)


def test_a_malformed_object_costs_one_rule_and_leaves_a_gap():
    _, snapshot = recorded("autoscaler-and-budget")
    snapshot.of_kind("PodDisruptionBudget")[0]["spec"]["minAvailable"] = "half"
    diagnosis = diagnose_snapshot(snapshot)
    assert [finding.code for finding in diagnosis.findings] == ["autoscaler-cannot-work"]
    assert any(RULE_FAILED in gap.reason for gap in diagnosis.not_checked)


def test_a_crowd_gives_one_finding_for_each_broken_workload():
    findings = diagnose_snapshot(parse_snapshot(crowded_snapshot(1000), "crowd")).findings
    assert [finding.object.name for finding in findings] == ["app-0", "app-50"]
    assert all(10 < len(finding.affected) <= MOST_AFFECTED for finding in findings)


def test_a_mere_symptom_does_not_hide_a_cause_with_the_same_identity():
    _, snapshot = recorded("ok-noisy-log")
    workload = snapshot.of_kind("Deployment")[0]
    symptom = Cause("container-cannot-start", workload, "", "", identity="same", is_only_symptom=True)
    cause = Cause("out-of-memory", workload, "", "", identity="same")
    judgement = run_rules(View(snapshot), [rule(ON_CLUSTER)(lambda _: [symptom, cause])])
    assert [finding.code for finding in judgement.findings] == ["out-of-memory"]
