"""A chart repository that both this collection and its peers, chart-testing and Helm, work on."""

from __future__ import annotations

import os
import subprocess
import time
from pathlib import Path

from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import is_terminating
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES, PODS
from support.programs import program
from support.repositories import Repository, ct_environment


class Comparison:
    def __init__(self, folder: str, kubeconfig: str, helm: str = "helm3") -> None:
        self.helm = program(helm)
        self.repository = Repository(Path(folder))
        self.environment = {**os.environ, **ct_environment(kubeconfig, helm)}
        self._kubeconfig, self._client = kubeconfig, KubeClient.from_params({"kubeconfig": kubeconfig})
        defaults = Path(program("ct")).parent.parent / "etc"
        linting = {
            "lint-conf": str(defaults / "lintconf.yaml"),
            "chart-yaml-schema": str(defaults / "chart_schema.yaml"),
        }
        self.repository.write("ct.yaml", {**linting, "validate-maintainers": False})  # which needs a forge

    def ours(self, passes: bool = True, **variables: object) -> None:
        helm = {"chart_install_binary_path": self.helm}
        done = self.repository.run(all=True, kubeconfig=self._kubeconfig, **helm, **variables)
        assert (done.returncode == 0) == passes, done.stdout

    def theirs(self, command: str, passes: bool = True) -> None:
        argv = [program("ct"), command, "--all"]
        done = subprocess.run(argv, cwd=self.repository.folder, env=self.environment, capture_output=True, check=False)
        assert (done.returncode == 0) == passes, done.stdout + done.stderr

    def check_pods_are_gone(self) -> None:
        for report in self.repository.reports().values():
            self.check_no_pods(report["release"]["namespace"])

    def check_no_pods(self, namespace: str) -> None:
        assert self._client.list(PODS, namespace) == []

    def wait_until_idle(self) -> None:
        """Waits for the cluster to finish deleting, so that no run pays for the one before."""
        while any(map(is_terminating, self._client.list(NAMESPACES))):
            time.sleep(0.5)
