"""Lint, render, images and preflight of 100 charts, beside those of 10."""

from __future__ import annotations

import os
import subprocess
import tempfile

from harness import Figure, ratio, timed
from support.ansible_runs import ansible_environment, playbook_command
from support.repositories import Repository, web_templates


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
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            with subprocess.Popen(command, cwd=folder, env=ansible_environment(), **quiet) as playbook:
                _, status, usage = os.wait4(playbook.pid, 0)
            assert status == 0 and len(repository.summary()["cases"]) == count
            peaks.append(usage.ru_maxrss / 1024)

        return Figure(f"{count} charts", timed(verify)), Figure(f"The largest process for {count}", peaks, "MB")
