"""A chart repository that chart-testing and the charts playbook both test."""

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


class Contest:
    def __init__(self, folder: str, kubeconfig: str) -> None:
        self.repository = Repository(Path(folder))
        self.environment = {**os.environ, **ct_environment(kubeconfig)}
        self._kubeconfig, self._client = kubeconfig, KubeClient.from_params({"kubeconfig": kubeconfig})
        defaults = Path(program("ct")).parent.parent / "etc"
        linting = {
            "lint-conf": str(defaults / "lintconf.yaml"),
            "chart-yaml-schema": str(defaults / "chart_schema.yaml"),
        }
        self.repository.write("ct.yaml", {**linting, "validate-maintainers": False})  # which needs a forge

    def ours(self, passes: bool = True, **variables: object) -> None:
        helm = {"chart_install_binary_path": program("helm3")}
        done = self.repository.run(all=True, kubeconfig=self._kubeconfig, **helm, **variables)
        assert (done.returncode == 0) == passes, done.stdout

    def theirs(self, command: str, passes: bool = True) -> None:
        argv = [program("ct"), command, "--all"]
        done = subprocess.run(argv, cwd=self.repository.folder, env=self.environment, capture_output=True, check=False)
        assert (done.returncode == 0) == passes, done.stdout + done.stderr

    def check_pods_are_gone(self) -> None:
        for report in self.repository.reports().values():
            assert self._client.list(PODS, report["release"]["namespace"]) == []

    def rest(self) -> None:
        """Until the cluster has finished deleting, so that no run pays for the one before."""
        while any(map(is_terminating, self._client.list(NAMESPACES))):
            time.sleep(0.5)
