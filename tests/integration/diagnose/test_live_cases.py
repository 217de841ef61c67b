"""Fault cases on a real cluster: the diagnosis is right, and the commands that it offers cure the fault."""

import gzip
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import dump_snapshot
from support.cluster import start_cluster, stop_cluster
from support.faults import NAMES, Case, Stage, diagnosis_when, recording
from support.programs import program

AT_ONCE = 30


def right_diagnosis(client, case):
    return diagnosis_when(client, case.namespace, lambda found: not case.complaints(found.findings))


def cure(stage, client, case, diagnosis):
    """A stand-in for an operator reconciles nothing, so recovery means: the finding is gone, and the pods run."""
    curable = {(finding.code, finding.object) for finding in diagnosis.findings if finding.fix.commands}
    only_curable = all(finding.fix.commands for finding in diagnosis.findings)
    for finding in diagnosis.findings:
        for command in finding.fix.commands:
            stage.shell(command)

    def has_recovered(found):
        pods_run = all(
            obj["status"].get("readyReplicas", 0) == obj["status"].get("updatedReplicas", 0) == obj["spec"]["replicas"]
            for kind in ("Deployment", "StatefulSet")
            for obj in found.snapshot.of_kind(kind, case.namespace)
        )
        return not curable & {(f.code, f.object) for f in found.findings} and (pods_run or not only_curable)

    if curable:
        diagnosis_when(client, case.namespace, has_recovered, seconds=330)  # a crashed caller may be backing off


@pytest.mark.parametrize("name", ["missing-service-account", "service-selector-mismatch", "paused-rollout"])
def test_the_offered_commands_cure_the_fault(name, play, stage, client):
    case = play(name)
    diagnosis = right_diagnosis(client, case)
    assert diagnosis.findings[0].fix.commands
    cure(stage, client, case, diagnosis)
    diagnosis_when(client, case.namespace, lambda found: found.healthy)


@pytest.mark.slow
def test_every_case_on_a_cluster_of_its_own():
    """SEATRIAL_CASES names some cases instead of all; with SEATRIAL_RECORD set, their snapshots are recorded anew."""
    name = f"faults-{os.getpid()}"
    kubeconfig = start_cluster(name)
    stage, client = Stage(program("kubectl"), kubeconfig), KubeClient.from_params({"kubeconfig": kubeconfig})

    def problem(case):
        try:
            stage.create(case)
            time.sleep(case.header["settle"])
            diagnosis = diagnose(client, Scope((case.namespace,)), Redactor())
            diagnosis = right_diagnosis(client, case) if case.header["causes"] else diagnosis
            assert not case.complaints(diagnosis.findings) + case.leaks(dump_snapshot(diagnosis.snapshot))
            if os.environ.get("SEATRIAL_RECORD"):
                recording(case.name).write_bytes(gzip.compress(dump_snapshot(diagnosis.snapshot).encode(), mtime=0))
            cure(stage, client, case, diagnosis)
        except AssertionError as error:
            print(case.name, error, flush=True)
            return f"{case.name}: {error}"
        finally:
            stage.remove(case)
        return None

    try:
        cases = [Case.load(name, stage.node) for name in os.environ.get("SEATRIAL_CASES", "").split() or NAMES]
        together = sorted((c for c in cases if not c.header.get("alone")), key=lambda case: -case.header["settle"])
        with ThreadPoolExecutor(AT_ONCE) as pool:
            problems = list(pool.map(problem, together))
        problems += [problem(case) for case in cases if case.header.get("alone")]
    finally:
        stop_cluster(name)
    assert not any(problems), "\n".join(filter(None, problems))
