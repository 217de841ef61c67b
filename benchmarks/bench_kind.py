"""What the cluster_setup role adds to bare `kind create cluster --wait`, with one image in one engine."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.program import find_kind
from harness import Figure, timed
from support.ansible_runs import run_playbook
from support.cluster import stop_cluster
from support.engine import NODE_IMAGE, users_engine

NEEDS_CLUSTER = False
NAME = f"bench-{os.getpid()}"
ROUNDS = 3


def run(kubeconfig: str) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder, users_engine(Path(folder, "engine")) as engine:
        engine.load(NODE_IMAGE.archive())

        def kind(*words: str) -> None:
            command = [find_kind(ProgramSettings()), *words, f"--name={NAME}", f"--kubeconfig={folder}/kubeconfig"]
            subprocess.run(command, capture_output=True, check=True)

        def create_bare() -> None:
            kind("create", "cluster", "--wait=5m", f"--image={NODE_IMAGE.reference}")

        def create_through_role() -> None:
            options = {"name": NAME, "provider": "kind", "node_image": NODE_IMAGE.reference}
            variables = {f"cluster_setup_{option}": value for option, value in options.items()}
            done = run_playbook("seatrial.k8s.cluster", variables=variables, cwd=folder)
            assert done.returncode == 0, done.stdout

        bare: list[float] = []
        ours: list[float] = []
        for _ in range(ROUNDS):
            bare += timed(create_bare, 1, lambda: kind("delete", "cluster"))
            ours += timed(create_through_role, 1, lambda: stop_cluster(NAME))
    return [
        Figure("kind create cluster --wait", bare),
        Figure("the same through cluster_setup, with DNS and the base image", ours),
        Figure("what cluster_setup adds to kind", [statistics.median(ours) - statistics.median(bare)], at_most=5),
    ]
