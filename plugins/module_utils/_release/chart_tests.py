# SPDX-License-Identifier: GPL-3.0-or-later
"""The test stage: Helm's tests, with their logs."""

from __future__ import annotations

from .._base.findings import Evidence, Finding, Fix, Gap, ObjectRef, Source
from .._base.helm_metadata import HOOK
from .._base.objects import annotations_of, pod_template
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedObject
from .._clients.kube.nodes import NO_NODES
from .._clients.kube.watcher import Watches
from .._diagnose.contents import why_it_must_stay
from .._judge.health.assess import assess
from .._judge.wording import counted
from .deletion import delete_and_wait
from .health import not_deployed
from .labels import is_throwaway
from .monitor import PodLogs
from .record import ReleaseRecord
from .release import Release
from .safeguards import refuse_hooks
from .secrets import learn_secrets
from .stage import StageReport

Phases = dict[tuple[str, str], str]  # by kind and name: Succeeded, Failed or Running


def run_tests(release: Release) -> StageReport:
    history = release.locked_history()
    if not history or history[-1].status != "deployed":
        return not_deployed(release, history)
    content = history[-1].content
    learn_secrets(content, release.context.redactor)
    hooks = content.hooks("test")
    tests = [item for item in hooks if pod_template(item.obj)]
    if not hooks:
        return StageReport.skip("the chart has no tests")
    if not release.cluster.runs_pods:
        return StageReport.unchecked("Helm's tests", NO_NODES)
    record = ReleaseRecord.read(release) if is_throwaway(history) else None
    if refused := refuse_hooks(release, content, "test", record):
        return refused

    report, phases, logs = _run_all(release, hooks, tests)
    results = {item.name: phases.get((item.kind, item.name), "not run") for item in tests}
    why = "Helm stopped before it came to this test"
    report.gaps += [Gap(f"the test {name}", why) for name, result in results.items() if result == "not run"]
    passed = list(results.values()).count("Succeeded")
    if not report.broken:
        report.summary = f"{'' if passed == len(tests) else f'{passed} of '}{counted(len(tests), 'test')} passed"
    report.add_table("Tests", ("Test", "Result"), results.items())
    for name, text in logs.items():
        report.add_text(f"Log of {name}", text)
    if not (report.findings and release.context.options.keep):
        created = [item for item in hooks if item.hooks == ("test",) and (item.kind, item.name) in phases]
        live = [obj for _, obj in release.cluster.live(created, release.namespace, report.gaps)]
        ours = [obj for obj in live if HOOK in annotations_of(obj) and not why_it_must_stay(release.client, obj)]
        delete_and_wait(release, ours, report.gaps)
    return report


def _run_all(
    release: Release, hooks: list[RenderedObject], tests: list[RenderedObject]
) -> tuple[StageReport, Phases, dict[str, str]]:
    """Helm stops at the first test that fails. If that failure is waived, Helm runs again for the remaining tests."""
    report, waivers = StageReport(), release.context.options.waivers
    phases: Phases = {}
    remaining = tests
    with Watches(release.client) as watches:
        logs = PodLogs(release.client, release.cluster.refs(tests, release.namespace), watches)
        while True:
            finished = [item for item in tests if item not in remaining]
            due = [item for item in hooks if item not in finished]
            scope = release.scope(release.cluster.refs(due, release.namespace), whole=False)
            before = release.history()[-1]
            try:
                flags = [f"--filter=!name={item.name}" for item in finished]
                attempt = release.run("test", flags, watch=scope, meanwhile=logs.follow)
                phases.update(_new_phases(before, release.history()[-1]))
            finally:
                _restore_filtered_hooks(release, before)
            phases.update(_unrecorded_failures(release, remaining, phases))
            texts = logs.finish()
            if attempt.outcome.ok:
                return report, phases, texts
            failed = [
                item for item in remaining if phases.get((item.kind, item.name)) == "Failed" and item.name in texts
            ]
            if not failed:
                return release.explain(attempt, "test-failed", "test", scope).absorb(report), phases, texts
            report.findings += [_failed(release, item, texts[item.name]) for item in failed]
            remaining = [item for item in remaining if (item.kind, item.name) not in phases]
            if waivers.standing(report.findings) or not remaining:
                return report, phases, texts


def _new_phases(before: Revision, after: Revision) -> Phases:
    """Helm's record also holds the results of earlier runs of the tests."""
    earlier = before.hook_runs()
    return {key: run["phase"] for key, run in after.hook_runs().items() if run != earlier.get(key)}


def _unrecorded_failures(release: Release, tests: list[RenderedObject], phases: Phases) -> Phases:
    """We may see a test fail, and stop Helm for it, before Helm has written that down."""
    running = [item for item in tests if phases.get((item.kind, item.name)) == "Running"]
    live = release.cluster.live(running, release.namespace, [])
    return {(item.kind, item.name): "Failed" for item, obj in live if assess(obj).state == "failed"}


def _restore_filtered_hooks(release: Release, before: Revision) -> None:
    """While a filtered test runs, Helm's record lacks the other tests. If Helm is stopped, they would be lost."""
    for revision in release.history()[-1:]:
        if revision.number == before.number and len(revision.content.objects) < len(before.content.objects):
            revision.restore(release.client, before, "hooks")


def _failed(release: Release, test: RenderedObject, log: str) -> Finding:
    ref = ObjectRef(test.kind, test.name, test.namespace or release.namespace, test.api_version)
    tail = log.strip().splitlines()[-10:]
    summary = f"The chart's test {test.name} failed" + (f": {tail[-1][:300]}" if tail else ", and logged nothing.")
    fix = Fix("Correct what the test found, or the test itself.", (release.command("test", "--logs"),))
    evidence = (Evidence(ref, "log", "\n".join(tail)),) if tail else ()
    return Finding("test-failed", "error", ref, summary, fix, evidence=evidence, source=Source(test.template))
