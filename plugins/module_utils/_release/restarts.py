# SPDX-License-Identifier: GPL-3.0-or-later
"""Container restarts: a warning while a release starts, and an error once it has been found healthy."""

from __future__ import annotations

import contextlib
import shlex
import time
from collections.abc import Iterator

from .._base.findings import Evidence, Finding, Fix, Gap, ObjectRef, Severity
from .._base.objects import Object, each, is_terminating, mapping, name_of, namespace_of, pod_template, uid_of
from .._base.progress import progress
from .._clients.helm.rendered import RenderedRelease
from .._clients.kube.discovery import PODS
from .._clients.kube.errors import ApiError
from .._clients.kube.watcher import Watches
from .objects import runs
from .release import Release
from .stage import counted

Counts = dict[str, int]  # by pod uid and container
_RETRIES_ON_PURPOSE = ("Job", "CronJob")


class Restarts:
    """The long-running containers of a release, as a watch sees them."""

    def __init__(self, release: Release, content: RenderedRelease, watches: Watches) -> None:
        self.gaps: list[Gap] = []
        self._release, self._watches = release, watches
        items = [item for item in content.resources if pod_template(item.obj) and item.kind not in _RETRIES_ON_PURPOSE]
        self._owners = list(release.cluster.find(release.cluster.refs(items, release.namespace), self.gaps).values())
        self._pods = []
        for namespace in set(map(namespace_of, self._owners)):
            try:
                self._pods.append(watches.of(PODS, namespace))
            except ApiError as error:
                self.gaps.append(Gap(f"restarts in namespace {namespace}", error.message))

    def counts(self) -> Counts:
        return {key: _ends(status) for key, _, _, status in self._containers()}

    def watch_for(self, seconds: float, baseline: Counts, why: str) -> bool:
        """Whether a container restarted or ended in that time."""
        deadline = time.monotonic() + seconds

        def restarted() -> bool:
            progress(f"{why}, {max(0, deadline - time.monotonic()):.0f} s left")
            return any(_ends(status) > baseline.get(key, 0) for key, _, _, status in self._containers())

        return self._watches.wait_until(restarted, seconds)

    def since(self, baseline: Counts, severity: Severity) -> list[Finding]:
        """One finding for each container of each workload."""
        findings = {}
        for key, owner, pod, status in self._containers():
            if (count := _ends(status) - baseline.get(key, 0)) > 0:
                findings[name_of(owner), status["name"]] = self._finding(owner, pod, status, count, severity)
        return list(findings.values())

    def _containers(self) -> Iterator[tuple[str, Object, Object, Object]]:
        for pod in (pod for watch in self._pods for pod in watch.objects() if not is_terminating(pod)):
            owner = next((owner for owner in self._owners if runs(owner, pod)), None)
            if owner and pod["spec"].get("restartPolicy") == "Always":
                for status in each(pod, "status", "initContainerStatuses") + each(pod, "status", "containerStatuses"):
                    yield f"{uid_of(pod)}/{status['name']}", owner, pod, status

    def _finding(self, owner: Object, pod: Object, status: Object, count: int, severity: Severity) -> Finding:
        ending = mapping(status, "state", "terminated") or mapping(status, "lastState", "terminated")
        how = f" (last: {ending.get('reason')}, exit code {ending.get('exitCode')})" if ending else ""
        when = "and so does not stay up" if severity == "error" else "while the release started"
        subject = f"Container {status['name']} of {owner['kind']} {name_of(owner)}"
        summary = f"{subject} restarted {counted(count, 'time')}{how} {when}."
        command = ["kubectl", "-n", namespace_of(pod), "logs", name_of(pod), "-c", status["name"], "--previous"]
        fix = Fix("Find in its log why it ended.", (shlex.join(command),))
        evidence = []
        with contextlib.suppress(ApiError):
            previous = None if mapping(status, "state", "terminated") else "true"
            log = self._release.client.logs(
                namespace_of(pod), name_of(pod), status["name"], previous=previous, tailLines=5
            )
            if log.strip():
                evidence.append(
                    Evidence(ObjectRef.of(pod), "log", self._release.context.redactor.text(log.strip())[-1000:])
                )
        ref, affected = ObjectRef.of(owner), (ObjectRef.of(pod),)
        return Finding("container-restarted", severity, ref, summary, fix, affected=affected, evidence=tuple(evidence))


def _ends(status: Object) -> int:
    """The count rises only when the container starts again, which a back-off delays."""
    down = not status.get("ready") and not mapping(status, "state", "running")
    ended = mapping(status, "state", "terminated") or mapping(status, "lastState", "terminated")
    return int(status.get("restartCount", 0)) + bool(down and ended)
