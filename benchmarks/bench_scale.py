"""Lint, render, images and preflight of 100 charts, beside those of 10."""

from __future__ import annotations

import subprocess
import sys
import tempfile

from harness import Figure, ratio, timed
from support.ansible_runs import ansible_environment, playbook_command
from support.repositories import Repository, web_templates

# A child's peak starts at its parent's, so a small process starts the playbook.
PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10)
"""


def run(kubeconfig: str) -> list[Figure]:
    (few, little), (many, much) = (_measure(kubeconfig, count) for count in (10, 100))
    return [few, many, ratio("100 against 10", many, few, 11), little, much, ratio("Their memory", much, little, 1.1)]


def _measure(kubeconfig: str, count: int) -> tuple[Figure, Figure]:
    variables = {"charts_all": True, "charts_stages": ["lint", "render", "images", "preflight"]}
    variables |= {"cluster_setup_provider": "existing", "cluster_setup_kubeconfig": kubeconfig}
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        repository = Repository(folder)
        for number in range(count):
            repository.chart(f"charts/web-{number}", *web_templates())

        def verify() -> None:
            command = playbook_command("seatrial.k8s.charts", variables=variables, cwd=folder)
            measured = [sys.executable, "-c", PEAK_OF_COMMAND, *command]
            peak = subprocess.check_output(measured, cwd=folder, env=ansible_environment(), stdin=subprocess.DEVNULL)
            assert len(repository.summary()["cases"]) == count
            peaks.append(float(peak))

        return Figure(f"{count} charts", timed(verify)), Figure(f"The largest process for {count}", peaks, "MB")
