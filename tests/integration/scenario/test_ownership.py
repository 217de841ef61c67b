# SPDX-License-Identifier: GPL-3.0-or-later
"""Clean-up removes what a scenario created and nothing else, however the run ends."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.connection import Connection
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.record import Address, Record, record_folder
from support.ansible_runs import ansible_environment, playbook_command
from support.interrupts import descendants
from support.scenarios import cluster_role, config_map, deployment, failed_step, manifest, pod_spec, widget_crd

NOTHING = {"steps": [{"absent": "cm/nothing"}]}


@pytest.fixture
def exists(kubectl):
    """A terminating object counts as gone."""

    def check(*target):
        found = kubectl("get", *target, "--ignore-not-found", "-o", "json")
        return bool(found) and "deletionTimestamp" not in json.loads(found)["metadata"]

    return check


@pytest.fixture
def waiting_run(kubeconfig, kubectl, tmp_path, unique):
    """A playbook whose scenario has made a namespace and a ClusterRole, both named `unique`, and now waits."""
    scenario = {"namespace": unique, "steps": [{"apply": cluster_role(unique)}, {"expect": "cm/never", "timeout": 600}]}
    task = {"scenarios": [scenario], "kubeconfig": kubeconfig, "cache_dir": str(tmp_path / "cache")}
    play = {"hosts": "localhost", "gather_facts": False, "tasks": [{"seatrial.k8s.k8s_scenario": task}]}
    command = playbook_command([play], cwd=tmp_path)
    with subprocess.Popen(
        command, env=ansible_environment(), stdin=subprocess.DEVNULL, start_new_session=True
    ) as process:
        try:
            kubectl("wait", "--for=create", f"clusterrole/{unique}", "--timeout=120s")
            yield process
        finally:
            kill_tree(process.pid)


def kill_tree(root):
    """The module first, as it starts to clean up when it loses Ansible."""
    for pid in reversed([root, *descendants(root)]):
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def test_after_a_failure_only_its_own_objects_are_gone(steps, namespace, kubectl, exists, unique):
    kubectl("create", "-n", namespace, "-f", "-", stdin=config_map("theirs", a="1"))
    kubectl(
        "create",
        "-n",
        namespace,
        "-f",
        "-",
        stdin=manifest("Pod", "theirs", metadata={"labels": {"app": "web"}}, spec=pod_spec()),
    )
    result = steps(
        {"apply": [config_map("theirs", a="2"), config_map("ours"), cluster_role(unique), deployment()]},
        {"apply": config_map("ours", again="yes")},
        {"ready": "deployment/web"},
        {"expect": "cm/never", "timeout": 0},
        namespace=namespace,
    )

    failed_step(result)
    assert result["scenarios"][0]["cleanup"]["status"] == "passed" and not result["changed"]
    assert exists("namespace", namespace) and exists("-n", namespace, "cm/theirs")
    assert not exists("-n", namespace, "cm/ours") and not exists("clusterrole", unique)
    assert kubectl("get", "pods", "-n", namespace, "-o", "name").split() == ["pod/theirs"]


def test_a_custom_resource_goes_with_what_it_controls(steps, kubectl, namespace, unique):
    group = f"{unique}.example.com"
    owner = {"apiVersion": f"{group}/v1", "kind": "Widget", "name": "w", "uid": "${uid}", "controller": True}
    adoption = {"metadata": {"ownerReferences": [owner], "annotations": None}}
    result = steps(
        {"apply": widget_crd(group)},
        {"apply": manifest("Widget", "w", f"{group}/v1"), "capture": {"uid": ".metadata.uid"}},
        {"apply": deployment()},
        {"patch": {"target": "deployment/web", "patch": adoption}},
        {"ready": "deployment/web"},
        namespace=namespace,
    )
    assert result["verdict"] == "passed", result["text"]
    assert kubectl("get", "pods", "-n", namespace, "-o", "name") == ""


def test_what_cannot_be_removed_fails_and_is_removed_later(run, namespace, kubectl, tmp_path):
    held = config_map("held", {"finalizers": ["example.com/hold"]})
    result = run({"namespace": namespace, "steps": [{"apply": held}]}, cleanup_timeout="0.5s")
    kubectl("patch", "-n", namespace, "cm/held", "-p", '{"metadata": {"finalizers": null}}')

    assert result["verdict"] == "failed"
    assert result["findings"][0]["code"] == "scenario-cleanup-incomplete"
    assert "example.com/hold" in result["scenarios"][0]["cleanup"]["left"][0]
    kubectl("create", "-n", namespace, "configmap", "held")
    assert run(NOTHING)["repaired"] == []
    assert kubectl("get", "-n", namespace, "cm/held") and not list(tmp_path.glob("cache/scenarios/*/*"))


def test_what_was_kept_stays_through_later_runs(run, kubectl, exists, unique):
    kept = run({"namespace": unique, "steps": [{"apply": cluster_role(unique)}]}, keep=True)
    again = run({"namespace": unique, "steps": [{"apply": cluster_role(unique)}]})

    assert kept["changed"] and kept["scenarios"][0]["cleanup"]["kept"] == [
        f"Namespace {unique}",
        f"ClusterRole {unique}",
    ]
    assert again["verdict"] == "passed" and exists("namespace", unique) and exists("clusterrole", unique)
    kubectl("delete", f"namespace/{unique}", f"clusterrole/{unique}", "--wait=false")


def test_the_next_run_repairs_after_a_kill_and_not_before(run, waiting_run, exists, unique, tmp_path):
    assert run(NOTHING)["repaired"] == [] and exists("clusterrole", unique)

    (record,) = tmp_path.glob("cache/scenarios/*/*")
    with record.open() as file:
        kill_tree(waiting_run.pid)
        fcntl.flock(file, fcntl.LOCK_EX)  # a killed process keeps its lock until it has exited

    assert f"ClusterRole {unique}" in run(NOTHING)["repaired"]
    assert not exists("clusterrole", unique) and not exists("namespace", unique)


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=pytest.mark.slow)])
def test_an_interrupt_cleans_up(waiting_run, kubectl, unique, number):
    os.killpg(waiting_run.pid, number)
    kubectl("wait", "--for=delete", f"clusterrole/{unique}", f"namespace/{unique}", "--timeout=120s")
    assert waiting_run.wait(60) != 0


def test_independent_scenarios_overlap_and_the_others_take_turns(run, unique):
    pause = {"absent": {"target": "cm/nothing", "for": 1}}
    sharing = {"steps": [{"apply": cluster_role(unique)}, {"expect": {"target": f"clusterrole/{unique}", "for": 1}}]}
    result = run({"alone": True, "steps": [pause]}, {"steps": [pause]}, sharing, sharing)

    assert result["verdict"] == "passed", result["text"]
    alone, free, first, second = (
        (each["started"], each["started"] + each["seconds"] - 0.01) for each in result["scenarios"]
    )
    assert free[0] < first[1] and first[0] < free[1]
    assert first[1] <= second[0] and max(free[1], second[1]) <= alone[0]
    assert len({each["namespace"] for each in result["scenarios"]}) == 4


def test_a_namespace_outlasts_its_maker_while_another_run_has_objects_in_it(run, kubeconfig, tmp_path, exists, unique):
    other = Record(
        "other", record_folder(tmp_path / "cache", Connection.from_params({"kubeconfig": kubeconfig}).server)
    )
    other.will_create(Address.of(CONFIG_MAPS, unique, "theirs"))
    result = run({"namespace": unique, "steps": [{"apply": config_map("ours")}]})
    assert result["verdict"] == "passed" and exists("namespace", unique)

    other.close(settled=True)
    assert run(NOTHING)["repaired"] and not exists("namespace", unique)
