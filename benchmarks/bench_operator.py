"""Writing a project beside kubebuilder, and the whole way from a declaration to passed scenarios."""

from __future__ import annotations

import json
import shutil
import tempfile
from pathlib import Path

from harness import Figure, timed
from support.ansible_runs import run_playbook
from support.images import memcached_image
from support.operators import build, kubebuilder, memcached, scaffold, stateful

NEEDS_CLUSTER = False

_API = ("--group=cache", "--version=v1alpha1", "--kind=Memcached")


def run(_kubeconfig: str) -> list[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        dest = folder / "memcached-operator"

        def play(playbook: str | Path, **variables: object) -> None:
            done = run_playbook(playbook, variables=variables, cwd=folder, timeout=3600)
            assert done.returncode == 0, done.stdout

        def prove(language: str) -> list[float]:
            """Starting and removing the cluster count. A build beforehand warms the caches."""
            scaffold(dest, memcached(language))
            build(dest)
            reset()
            variables = {f"operator_build_{key}": value for key, value in memcached(language).items()}
            variables["operator_build_verify"] = False  # bench_operator_verify.py measures that
            cluster = {"name": "bench-operator", "image_archives": [str(memcached_image())], "egress": False}
            variables.update({f"cluster_setup_{key}": value for key, value in cluster.items()})
            return timed(lambda: play("seatrial.k8s.operator", **variables), 1, reset)

        def with_kubebuilder() -> None:
            dest.mkdir()
            kubebuilder(dest, "init", "--domain=example.com", "--repo=example.com/memcached-operator")
            kubebuilder(dest, "create", "api", *_API, "--resource", "--controller")
            kubebuilder(dest, "create", "webhook", *_API, "--defaulting", "--programmatic-validation")

        def reset() -> None:
            shutil.rmtree(dest, ignore_errors=True)

        def write(declaration: dict[str, object]) -> list[float]:
            tasks = [{"seatrial.k8s.operator_scaffold": {"dest": str(dest), **declaration}}]
            playbook = folder / "write.yml"
            playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
            return timed(lambda: play(playbook), 5, reset)

        return [
            Figure("write a project, whole playbook", write(memcached()), at_most=3),
            Figure("write a stateful project of three kinds, whole playbook", write(stateful()), at_most=3),
            # Its first run only warms the caches.
            Figure("kubebuilder init, create api, create webhook", timed(with_kubebuilder, 2, reset)[1:]),
            Figure("declaration to passed scenarios, Go", prove("go"), at_most=120),
            Figure("declaration to passed scenarios, Python", prove("python"), at_most=120),
        ]
