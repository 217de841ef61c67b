# SPDX-License-Identifier: GPL-3.0-or-later
"""One scenario against the same steps as kubernetes.core tasks, and ten against one. All through ansible-playbook."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import ProgramSettings, cached
from harness import Figure, ratio, timed
from support.ansible_runs import ROOT, run_playbook
from support.scenarios import deployment

PEER = "ansible==12.0.0"  # holds kubernetes.core 6.1
Task = dict[str, Any]

SCENARIO = {
    "steps": [
        {"apply": deployment(replicas=1)},
        {"ready": "deployment/web"},
        {"scale": {"target": "deployment/web", "replicas": 3}},
        {"expect": {"target": "pods", "selector": "app=web", "count": 3, "match": {"status": {"phase": "Running"}}}},
        {"delete": {"target": "pods", "selector": "app=web", "count": 1}},
        {"ready": "deployment/web"},
    ]
}


def run(kubeconfig: str) -> list[Figure]:
    collections = os.pathsep.join([str(ROOT / ".build/collections"), str(_peer_collections())])

    def play(tasks: list[Task]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            plays = [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]
            environment = {"ANSIBLE_COLLECTIONS_PATH": collections, "K8S_AUTH_KUBECONFIG": kubeconfig}
            done = run_playbook(plays, cwd=folder, env=environment)
        if done.returncode:
            raise RuntimeError(done.stdout)

    def scenarios(count: int) -> list[Task]:
        return [{"seatrial.k8s.k8s_scenario": {"scenarios": [SCENARIO] * count, "timeout": "3m"}}]

    peer = Figure("the scenario's steps as kubernetes.core tasks", timed(lambda: play(_peer_tasks()), runs=1))
    one = Figure("one scenario: apply, ready, scale, expect, delete, heal, clean up", timed(lambda: play(scenarios(1))))
    ten = Figure("ten such scenarios", timed(lambda: play(scenarios(10)), runs=2))
    return [
        peer,
        one,
        ten,
        ratio("one scenario / kubernetes.core", one, peer, at_most=1 / 3),
        ratio("ten scenarios / one", ten, one, at_most=3),
    ]


def _peer_collections() -> Path:
    def install(folder: Path) -> None:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--target"]
        with tempfile.TemporaryDirectory(dir=folder) as whole:
            subprocess.run([*pip, whole, PEER], check=True)
            (folder / "ansible_collections").mkdir()
            Path(whole, "ansible_collections/kubernetes").rename(folder / "ansible_collections/kubernetes")

    return cached(PEER.replace("==", "-"), "kubernetes.core", ProgramSettings(), install)


def _peer_tasks() -> list[Task]:
    """As its documentation has them, with its default waits. Like ours, it ends once the pods are gone."""
    name = f"bench-{uuid.uuid4().hex[:8]}"
    web = {"api_version": "apps/v1", "kind": "Deployment", "name": "web", "namespace": name}
    pods = {"kind": "Pod", "namespace": name, "label_selectors": ["app=web"]}
    running = "pods.resources | selectattr('status.phase', 'eq', 'Running') | list | length == 3"
    polling = {"register": "pods", "retries": 120, "delay": 1}
    first_pod = {"kind": "Pod", "namespace": name, "name": "{{ pods.resources[0].metadata.name }}"}
    return [
        {"kubernetes.core.k8s": {"kind": "Namespace", "name": name}},
        {"kubernetes.core.k8s": {"definition": deployment(replicas=1), "namespace": name, "wait": True}},
        {"kubernetes.core.k8s_scale": {**web, "replicas": 3, "wait_timeout": 120}},
        {"kubernetes.core.k8s_info": pods, "until": running, **polling},
        {"kubernetes.core.k8s": {**first_pod, "state": "absent"}},
        {"kubernetes.core.k8s_info": {**web, "wait": True}},
        {"kubernetes.core.k8s": {**web, "state": "absent"}},
        {"kubernetes.core.k8s_info": pods, "until": "pods.resources | length == 0", **polling},
        {"kubernetes.core.k8s": {"kind": "Namespace", "name": name, "state": "absent"}},
    ]
