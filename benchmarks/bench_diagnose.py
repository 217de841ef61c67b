"""Diagnosis at scale: 5,000 pods in a real API server against kubectl, and 50,000 in a snapshot."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import PODS
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.namespaces import ensure_namespace
from harness import Figure, ratio, timed
from support.ansible_runs import run_playbook
from support.cluster import start_cluster, stop_cluster
from support.crowds import crowded_snapshot, running_pod
from support.programs import program

NEEDS_CLUSTER = False  # 5,000 pods would slow every other benchmark
LIVE_PODS = 5000
PODS_PER_SERVICE = 20
PEER_KINDS = "pods,events,deployments,replicasets,services,endpointslices"
JUDGE_FILE = """
import resource, sys, time
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot, no_garbage_collection
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.store import load_snapshot
started = time.perf_counter()
with no_garbage_collection():
    assert diagnose_snapshot(load_snapshot(sys.argv[1])).findings
    print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10)
"""


def run(kubeconfig: str) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return [*offline(Path(folder)), *live(Path(folder))]


def offline(folder: Path) -> list[Figure]:
    times, memory = {}, []
    for count in (5000, 50000):
        path = folder / f"{count}.json"
        path.write_text(crowded_snapshot(count))
        command, environment = [sys.executable, "-c", JUDGE_FILE, path], {"PYTHONPATH": os.pathsep.join(sys.path)}
        runs = [subprocess.check_output(command, env=environment).split() for _ in range(3)]
        times[count] = Figure(f"diagnose a snapshot of {count:,} pods", [float(run[0]) for run in runs])
        memory = [float(run[1]) for run in runs]
    return [
        *times.values(),
        ratio("diagnose 50,000 pods against 5,000", times[50000], times[5000], at_most=12),
        Figure("memory for a snapshot of 50,000 pods", memory, "MB", at_most=1500),
    ]


def live(folder: Path) -> list[Figure]:
    name = f"bench-diagnose-{os.getpid()}"
    kubeconfig = start_cluster(name)
    try:
        fill(KubeClient.from_params({"kubeconfig": kubeconfig}))
        time.sleep(5)  # the controllers catch up

        def playbook() -> None:
            variables = {"diagnose_all_namespaces": True, "diagnose_kubeconfig": str(kubeconfig)}
            done = run_playbook("seatrial.k8s.diagnose", variables=variables, cwd=folder)
            assert "ServiceAccount absent" in done.stdout, done.stdout

        peer = [program("kubectl"), "--kubeconfig", kubeconfig, "get", PEER_KINDS, "-A", "-o", "json"]
        ours = Figure("diagnose playbook, 5,000 pods", timed(playbook))
        theirs = Figure("kubectl get -A -o json, 5,000 pods", timed(lambda: subprocess.check_output(peer)))
        return [ours, theirs, ratio("diagnose playbook against kubectl", ours, theirs, at_most=0.7)]
    finally:
        stop_cluster(name)


def fill(client: KubeClient) -> None:
    """No node could run so many, so no scheduler takes them and their status is written for them."""
    pattern = json.dumps(running_pod())

    def add_group(number: int) -> None:
        namespace, labels = f"crowd-{number % 10}", {"app": f"app-{number}"}
        metadata = {"name": labels["app"], "namespace": namespace}
        spec = {"selector": labels, "ports": [{"port": 8080}]}
        client.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})
        for index in range(PODS_PER_SERVICE):
            pod = json.loads(pattern)
            pod["metadata"] = {"name": f"app-{number}-{index}", "namespace": namespace, "labels": labels}
            pod["spec"].update(nodeName=None, schedulerName="none")
            client.create(pod)
            change = {"status": {**pod["status"], "podIP": None, "hostIP": None}}
            client.patch(PODS, pod["metadata"]["name"], namespace, change, subresource="status")

    for number in range(10):
        ensure_namespace(client, f"crowd-{number}")
    time.sleep(2)  # for their default ServiceAccounts
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add_group, range(LIVE_PODS // PODS_PER_SERVICE)))
    labels = {"app": "broken"}
    spec = {"serviceAccountName": "absent", "containers": [{"name": "app", "image": "busybox:1.36"}]}
    client.create(
        {
            "apiVersion": "apps/v1",
            "kind": "Deployment",
            "metadata": {"name": "broken", "namespace": "crowd-0"},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": spec}},
        }
    )
