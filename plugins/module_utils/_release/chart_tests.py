# SPDX-License-Identifier: GPL-3.0-or-later
"""The test stage: Helm's tests, with their logs."""

from __future__ import annotations

import contextlib
import threading

from .._base.errors import SeatrialError
from .._base.findings import Evidence, Finding, Fix, ObjectRef, Source
from .._base.objects import Object, controller_of, each, mapping, name_of, namespace_of, pod_template, uid_of
from .._clients.helm.rendered import RenderedObject
from .._clients.kube.discovery import PODS
from .._clients.kube.watcher import Watches
from .cluster import NO_NODES
from .deletion import delete_and_wait
from .health import not_deployed
from .release import Release
from .secrets import learn_secrets
from .stage import StageReport, counted

_LOG_BYTES = 16_384


def run_tests(release: Release) -> StageReport:
    history = release.locked_history()
    if not history or history[-1].status != "deployed":
        return not_deployed(release, history)
    learn_secrets(history[-1].content, release.context.redactor)
    hooks = history[-1].content.hooks("test")
    tests = [item for item in hooks if pod_template(item.obj)]
    if not hooks:
        return StageReport.skip("the chart has no tests")
    if not release.cluster.runs_pods:
        return StageReport.unchecked("Helm's tests", NO_NODES)
    scope = release.scope(release.cluster.refs(hooks, release.namespace), whole=False)
    own = release.cluster.refs([item for item in hooks if item.hooks == ("test",)], release.namespace)
    with Watches(release.client) as watches:
        logs = _Logs(release, release.cluster.refs(tests, release.namespace), watches)
        attempt = release.run("test", watch=scope, meanwhile=logs.follow)
        texts = logs.finish()
    phases = release.history()[-1].hook_phases()
    report = StageReport(f"{counted(len(tests), 'test')} passed")
    if not attempt.outcome.ok:
        report = release.explain(attempt, "test-failed", "test", scope)
        failed = [item for item in tests if phases.get((item.kind, item.name)) == "Failed" and item.name in texts]
        if failed:  # the test is the subject; that its pod ended badly says no more
            report.findings = [_failed(release, item, texts[item.name]) for item in failed]
            report.broken = False
    results = ((item.name, phases.get((item.kind, item.name)) or "not run") for item in tests)
    report.add_table("Tests", ("Test", "Result"), results)
    for name, text in texts.items():
        report.add_text(f"Log of {name}", text)
    if attempt.outcome.ok or not release.context.options.keep:
        made = [obj for ref, obj in release.cluster.find(own, report.gaps).items() if phases.get((ref.kind, ref.name))]
        delete_and_wait(release, made, report.gaps)
    return report


class _Logs:
    """Followed from the start, as Helm may delete a test's pod the moment it ends."""

    def __init__(self, release: Release, tests: list[ObjectRef], watches: Watches) -> None:
        self._release = release
        self._tests = {(ref.kind, ref.name) for ref in tests}
        self._watches = [watches.of(PODS, namespace) for namespace in {ref.namespace for ref in tests}]
        self._stale = {uid_of(pod) for watch in self._watches for pod in watch.objects()}
        self._readers: dict[tuple[str, str, str, str], threading.Thread] = {}
        self._texts: dict[tuple[str, str, str, str], str] = {}

    def follow(self) -> None:
        for pod in (pod for watch in self._watches for pod in watch.objects()):
            test = controller_of(pod) or {"kind": "Pod", "name": name_of(pod)}
            if (test["kind"], test["name"]) in self._tests and uid_of(pod) not in self._stale:
                for container in _started(pod):
                    key = (test["name"], namespace_of(pod), name_of(pod), container)
                    if key not in self._readers:
                        self._readers[key] = threading.Thread(target=self._read, args=(key, "true"), daemon=True)
                        self._readers[key].start()

    def finish(self) -> dict[str, str]:
        """By test."""
        self.follow()
        by_test: dict[str, str] = {}
        for key, reader in self._readers.items():
            reader.join(1)
            self._read(key, None)
            text = self._release.context.redactor.text(self._texts.get(key, ""))
            by_test[key[0]] = by_test.get(key[0], "") + (
                text if len(text) <= _LOG_BYTES else f"[cut]\n{text[-_LOG_BYTES:]}"
            )
        return by_test

    def _read(self, key: tuple[str, str, str, str], follow: str | None) -> None:
        import urllib3

        with contextlib.suppress(SeatrialError, urllib3.exceptions.HTTPError):
            text = self._release.client.logs(*key[1:], follow=follow, tailLines=500, limitBytes=2**20)
            if text and not text.startswith("unable to retrieve container logs"):
                self._texts[key] = text


def _started(pod: Object) -> list[str]:
    statuses = each(pod, "status", "initContainerStatuses") + each(pod, "status", "containerStatuses")
    return [status["name"] for status in statuses if {"running", "terminated"} & set(mapping(status, "state"))]


def _failed(release: Release, test: RenderedObject, log: str) -> Finding:
    ref = ObjectRef(test.kind, test.name, test.namespace or release.namespace, test.api_version)
    tail = log.strip().splitlines()[-10:]
    summary = f"The chart's test {test.name} failed" + (f": {tail[-1][:300]}" if tail else ", and logged nothing.")
    fix = Fix("Mend what the test found, or the test.", (release.command("test", "--logs"),))
    evidence = (Evidence(ref, "log", "\n".join(tail)),) if tail else ()
    return Finding("test-failed", "error", ref, summary, fix, evidence=evidence, source=Source(test.template))
