# SPDX-License-Identifier: GPL-3.0-or-later
"""What every stage works with: the options, the programs, the cluster and a scratch folder."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path

from .._base.errors import SeatrialError
from .._base.files import scratch_folder
from .._base.findings import Finding, ObjectRef
from .._base.module import Request
from .._clients.helm.dependencies import NeedsDownload
from .._clients.helm.runner import Helm
from .._clients.helm.sources import ChartSource, obtain_chart
from .._clients.kube.client import KubeClient
from .._clients.kube.errors import NoCluster, Unreachable
from .._clients.programs.api import ProgramMissing, ProgramSettings, find_program
from .cluster import Cluster
from .options import Options
from .stages import RELEASE_STAGES


class RunContext:
    def __init__(self, request: Request, options: Options, stack: contextlib.ExitStack) -> None:
        self.options = options
        self.params = request.params
        self.redactor = request.redactor
        self.check_mode = request.check_mode
        self.diff_mode = request.diff_mode
        self.stack = stack
        self.scratch = stack.enter_context(scratch_folder())
        self.locks: dict[ObjectRef, int] = {}
        self.waived: list[Finding] = []  # in the stages so far
        self.changed = False
        self.helm_version: str | None = None  # once Helm has been needed
        self.why_no_cluster = ""
        self.cluster_is_down = False  # as against none being configured
        self.cluster = self._reach_cluster()

    @functools.cached_property
    def helm(self) -> Helm:
        connection = self.cluster.client.connection if self.cluster else None
        kubeconfig = self.stack.enter_context(connection.kubeconfig_file()) if connection else None
        helm = Helm(self.params.get("binary_path") or self.program("helm"), kubeconfig)
        self.helm_version = helm.version
        return helm

    @contextlib.contextmanager
    def holding_locks(self) -> Iterator[None]:
        """Releases that are locked inside are free again afterwards."""
        outer = self.stack, self.locks
        try:
            with contextlib.ExitStack() as self.stack:
                self.locks = dict(self.locks)
                yield
        finally:
            self.stack, self.locks = outer

    def obtain(self, source: ChartSource) -> Path:
        return obtain_chart(self.helm, source, self.scratch, self.check_mode)

    def program(self, name: str) -> str:
        try:
            return find_program(name, ProgramSettings.from_params(self.params, self.check_mode))
        except ProgramMissing as error:
            if not self.check_mode:
                raise
            raise NeedsDownload(f"{name} would have to be downloaded") from error

    def _reach_cluster(self) -> Cluster | None:
        options = self.options
        offline_will_do = not options.wants("images", "preflight", *RELEASE_STAGES)
        if offline_will_do and options.kube_version:
            return None
        try:
            return Cluster.reach(KubeClient.from_params(self.params, self.redactor))
        except SeatrialError as error:
            expected = isinstance(error, NoCluster) or (
                isinstance(error, Unreachable) and (offline_will_do or bool(options.kube_version))
            )
            if not self.check_mode and (options.wants(*RELEASE_STAGES) or not expected):
                raise
            self.why_no_cluster, self.cluster_is_down = str(error), not isinstance(error, NoCluster)
            return None
