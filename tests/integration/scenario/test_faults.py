# SPDX-License-Identifier: GPL-3.0-or-later
"""Stopping at what cannot heal, waiting for what can, and owning up to what cannot be checked."""

import threading

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NODES
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose import exits
from support.cluster import start_cluster, stop_cluster
from support.scenarios import config_map, deployment, failed_step, manifest, pod_spec, run_scenarios

MISSPELT_IMAGE = deployment(image="Busybox:::1")
CRASHING = [
    deployment(script="sleep 2; exit 3"),
    manifest("Pod", "web", spec={**pod_spec("sleep 2; exit 3"), "restartPolicy": "Never"}),
]


@pytest.mark.parametrize(
    "wait",
    [{"ready": "deployment/web"}, {"expect": {"target": "pods -l app=web", "match": {"status": {"phase": "Running"}}}}],
    ids=["ready", "expect"],
)
def test_a_fault_that_cannot_heal_ends_the_wait_with_its_cause(steps, wait):
    result = steps({"apply": MISSPELT_IMAGE}, wait)

    assert "cannot heal" in failed_step(result)["message"]
    cause, symptom = result["findings"][0], result["findings"][-1]
    assert "Busybox:::1" in cause["summary"] and symptom["code"] == "scenario-step-failed"


@pytest.mark.slow
def test_without_fail_fast_the_wait_runs_out_and_is_still_diagnosed(run):
    scenario = {"steps": [{"apply": MISSPELT_IMAGE}, {"ready": "deployment/web", "timeout": 15}]}
    result = run(scenario, fail_fast=False)

    assert "timed out" in failed_step(result)["message"]
    assert "Busybox:::1" in result["findings"][0]["summary"]


def test_a_step_may_expect_the_fault(steps):
    waiting = {"containerStatuses": [{"state": {"waiting": {"reason": "InvalidImageName"}}}]}
    result = steps({"apply": MISSPELT_IMAGE}, {"expect": {"target": "pods", "match": {"status": waiting}, "for": 4}})
    assert result["verdict"] == "passed", result["text"]


@pytest.mark.slow
def test_a_fault_that_a_step_has_mended_does_not_end_the_wait(steps):
    waiting = {"containerStatuses": [{"state": {"waiting": {"reason": "InvalidImageName"}}}]}
    probe = {"exec": {"command": ["true"]}, "initialDelaySeconds": 6, "periodSeconds": 1}
    result = steps(
        {"apply": MISSPELT_IMAGE},
        {"expect": {"target": "pods", "match": {"status": waiting}}},
        {"apply": deployment(readinessProbe=probe)},
        {"ready": "deployment/web"},
    )
    assert result["verdict"] == "passed", result["text"]


@pytest.mark.slow
def test_a_secret_that_comes_late_gets_its_time(steps, client, namespace):
    late = threading.Timer(4, client.create, [manifest("Secret", "late", metadata={"namespace": namespace})])
    late.start()
    workload = deployment(envFrom=[{"secretRef": {"name": "late"}}])
    result = steps({"apply": workload}, {"ready": "deployment/web"}, namespace=namespace)
    late.join()
    assert result["verdict"] == "passed", result["text"]


@pytest.mark.parametrize("workload", CRASHING, ids=lambda workload: workload["kind"])
def test_ready_does_not_pass_on_a_container_without_probes_that_crashes_soon(steps, workload, monkeypatch):
    monkeypatch.setattr(exits, "_STEP_UPTIME_SECONDS", 60)  # for a busy machine
    failed_step(steps({"apply": workload}, {"ready": f"{workload['kind']}/web", "timeout": 20}))


def test_a_failed_job_ends_the_wait(steps):
    spec = {"backoffLimit": 0, "template": {"spec": {**pod_spec("exit 7"), "restartPolicy": "Never"}}}
    result = steps({"apply": manifest("Job", "once", "batch/v1", spec=spec)}, {"ready": "job/once"})
    assert "timed out" not in failed_step(result)["message"]


@pytest.mark.slow
def test_without_nodes_what_needs_pods_is_not_checked(unique, tmp_path):
    kubeconfig = start_cluster(unique)
    waits = [
        {"ready": "deployment/web"},
        {"expect": {"target": "pods", "match": {"status": {"phase": "Running"}}}},
        {"exec": "deployment/web -- true"},
    ]
    scenarios = [{"steps": [{"apply": deployment()}, wait, {"absent": "cm/x"}]} for wait in waits]
    try:
        KubeClient.from_params({"kubeconfig": kubeconfig}).request("DELETE", NODES.path())
        result = run_scenarios(
            kubeconfig, tmp_path, *scenarios, {"steps": [{"apply": config_map("x")}, {"expect": "cm/x"}]}
        )
    finally:
        stop_cluster(unique)

    assert result["verdict"] == "incomplete", result["text"]
    assert [each["status"] for each in result["scenarios"]] == ["incomplete"] * 3 + ["passed"]
    assert len(result["not_checked"]) == 3 and "no nodes" in result["not_checked"][0]["reason"]
