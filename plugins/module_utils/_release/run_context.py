# SPDX-License-Identifier: GPL-3.0-or-later
"""What every stage works with: the options, the programs, the cluster and a scratch folder."""

from __future__ import annotations

import contextlib
import enum
import fcntl
import functools
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .._base.errors import SeatrialError, present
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
from .locking import ReleaseLock
from .options import Options


class Needs(enum.IntEnum):
    """What a stage needs. Each level includes those before it."""

    NOTHING = 0  # it uses the cluster's version and APIs if a cluster answers
    CLUSTER_IF_ANY = 1  # without a cluster it checks less, and says so
    CLUSTER = 2
    RELEASE = 3  # a cluster, and a chart that Helm can install


@dataclass(frozen=True)
class ChartCache:
    """A folder in which parallel runs share their charts, since a chart's dependencies may be a large download."""

    folder: Path
    refresh_dependencies: bool

    def obtain(self, helm: Helm, source: ChartSource, check_mode: bool) -> Path:
        link = self.folder / hashlib.sha256(os.fsencode(str(source))).hexdigest()
        with open(link.with_suffix(".lock"), "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not link.is_symlink():
                link.symlink_to(obtain_chart(helm, source, self.folder, check_mode, self.refresh_dependencies))
            return link.readlink()


class RunContext:
    def __init__(
        self,
        request: Request,
        options: Options,
        stack: contextlib.ExitStack,
        needs: Needs,
        chart_cache: ChartCache | None = None,
    ) -> None:
        self.request = request
        self.needs = needs
        self.options = options
        self.params = request.params
        self.redactor = request.redactor
        self.check_mode = request.check_mode
        self.diff_mode = request.diff_mode
        self.stack = stack
        self.scratch = stack.enter_context(scratch_folder())
        self._locks: dict[ObjectRef, ReleaseLock] = {}
        self._chart_cache = chart_cache
        self.waived: list[Finding] = []  # in the stages so far
        self.changed = False
        self.helm_version: str | None = None  # once Helm has been needed
        self.why_no_cluster = ""
        self.cluster_is_down = False  # one is configured, but it does not answer
        self.cluster = self._reach_cluster()

    @functools.cached_property
    def helm(self) -> Helm:
        transport = self.cluster.client.transport if self.cluster else None
        kubeconfig = self.stack.enter_context(transport.connection.kubeconfig_file()) if transport else None
        helm = Helm(self.params.get("binary_path") or self.program("helm"), kubeconfig, self.redactor, transport)
        self.helm_version = helm.version
        return helm

    def lock(self, release: ObjectRef) -> ReleaseLock:
        """Waits until no other run works on the release. The lock is held until this run ends."""
        if release not in self._locks:
            # The other run holds it through its install, health, test and uninstall, each of which has the time-out.
            patience = 4 * self.options.timeout + 60
            self._locks[release] = ReleaseLock(present(self.cluster).client, release, patience, self.stack)
        self._locks[release].acquire()
        return self._locks[release]

    @contextlib.contextmanager
    def holding_locks(self) -> Iterator[None]:
        """Releases that are locked inside are free again afterwards."""
        outer = self.stack, self._locks
        try:
            with contextlib.ExitStack() as self.stack:
                self._locks = dict(self._locks)
                yield
        finally:
            self.stack, self._locks = outer

    def obtain(self, source: ChartSource) -> Path:
        if self._chart_cache:
            return self._chart_cache.obtain(self.helm, source, self.check_mode)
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
        offline_will_do = self.needs is Needs.NOTHING
        if offline_will_do and options.kube_version:
            return None
        try:
            return Cluster.reach(KubeClient.from_params(self.params, self.redactor))
        except SeatrialError as error:
            expected = isinstance(error, NoCluster) or (
                isinstance(error, Unreachable) and (offline_will_do or bool(options.kube_version))
            )
            if not self.check_mode and (self.needs >= Needs.CLUSTER or not expected):
                raise
            self.why_no_cluster, self.cluster_is_down = str(error), not isinstance(error, NoCluster)
            return None
