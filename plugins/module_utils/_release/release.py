# SPDX-License-Identifier: GPL-3.0-or-later
"""One release in the cluster, and Helm's operations on it, watched for faults that cannot heal."""

from __future__ import annotations

import contextlib
import re
import shlex
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Optional

from .._base.findings import Evidence, Finding, Fix, ObjectRef, has_errors
from .._clients.helm.flags import HelmFlags
from .._clients.helm.history import Revision, read_history
from .._clients.helm.pauses import MOST_ATTEMPTS, HelmInterrupted, lost_server
from .._clients.helm.runner import Outcome
from .._clients.kube.watcher import Watches
from .._diagnose.api import diagnose
from .._judge.messages.explain import explain_error
from .._judge.messages.refusals import Reason, parse_refusal
from .._snapshot.scope import Scope
from .cluster import Cluster
from .labels import ends_with_ours, seconds_busy_elsewhere
from .monitor import FaultMonitor, PodProgress
from .run_context import RunContext
from .stage import StageReport

_TIMED_OUT = re.compile("context deadline exceeded|timed out waiting|context canceled|not ready")
_HOOK_FAILED = re.compile(r"\b(job|pod) \S+ failed|status: Failed")
_LONGEST_QUOTE = 700
# These refusals quote other people's text, which may read like a time-out.
_QUOTING = (Reason.WEBHOOK_FAILED, Reason.WEBHOOK_DENIED, Reason.POLICY_DENIED, Reason.INVALID)

Meanwhile = Callable[[], Optional[list[Finding]]]


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    faults: list[Finding]  # for which Helm was stopped


class Release:
    def __init__(self, context: RunContext, cluster: Cluster, name: str, namespace: str) -> None:
        self.context = context
        self.cluster = cluster
        self.client = cluster.client
        self.name = name
        self.namespace = namespace
        self.ref = ObjectRef("HelmRelease", name, namespace)
        self.timeout = context.options.timeout
        self.is_prerequisite = False
        self.spares_faults = True  # an upgrade or a rollback may cure the faults that are there before it

    @property
    def flags(self) -> HelmFlags:
        """The user's flags are not meant for prerequisites."""
        chart = self.context.options.chart
        return chart.flags if (self.name, self.namespace) == (chart.name, chart.namespace) else HelmFlags()

    def sibling(self, name: str, namespace: str) -> Release:
        return Release(self.context, self.cluster, name, namespace)

    def history(self) -> list[Revision]:
        return read_history(self.client, self.name, self.namespace)

    def locked_history(self) -> list[Revision]:
        """No other run changes the release from now until this run ends."""
        if not self.context.check_mode:
            self.context.lock(self.ref)
        return self.history()

    def command(self, *words: str) -> str:
        return shlex.join(["helm", *words[:1], self.name, *words[1:], "-n", self.namespace])

    def scope(self, objects: Collection[ObjectRef], whole: bool = True) -> Scope:
        namespaces = tuple(dict.fromkeys([self.namespace, *(ref.namespace for ref in objects if ref.namespace)]))
        name, declared = self.name if whole else None, self.context.options.custom_health
        return Scope(
            namespaces, release_name=name, objects=tuple(objects), custom_health=declared, with_old_hooks=False
        )

    def refuse_pending(self, history: list[Revision]) -> StageReport | None:
        """A failure, where the last revision is pending and not known to be a dead run's of ours."""
        if not history or not history[-1].pending:
            return None
        last, busy = history[-1], seconds_busy_elsewhere(history[-1])
        if not ends_with_ours(history):
            undo = self.command("rollback") if last.number > 1 else self.command("uninstall")
            cause, fix = "from an operation that is not ours", Fix("Let it end; if it was killed, undo it.", (undo,))
        elif busy:
            cause, fix = (
                "from a run on another host",
                Fix(f"Run again when that ends, or in {busy:.0f} s to repair it."),
            )
        else:
            return None
        summary = f"Release {self.name} is {last.status} at revision {last.number}, {cause}."
        return StageReport.failure("the release is busy", [Finding("release-busy", "error", self.ref, summary, fix)])

    def repair_pending(self) -> list[Revision]:
        """For a revision that `refuse_pending` let through."""
        history = self.history()
        if not history or not history[-1].pending:
            return history
        self.context.changed = True
        history[-1].mark_failed(self.client, "Stopped before it ended")
        return self.history()

    def run(
        self,
        verb: str,
        arguments: Sequence[str] = (),
        *,
        stdin: str = "",
        watch: Scope | None = None,
        meanwhile: Meanwhile = lambda: None,
    ) -> Attempt:
        """Runs Helm, and again if it met a pause of the API server. A half-made revision raises `HelmInterrupted`."""
        transport, server = self.client.transport, self.client.connection.server
        revisions = len(self.history()) if verb == "upgrade" else 0
        for number in range(MOST_ATTEMPTS):
            started = time.monotonic()
            attempt = self._run_once(verb, arguments, stdin, watch, meanwhile)
            if attempt.outcome.ok or attempt.faults:
                return attempt
            if number and "already exists" in attempt.outcome.error:  # a hook that the interrupted attempt left
                break
            if not transport.paused_since(started) and not lost_server(attempt.outcome.stderr, server):
                return attempt
            history = self.repair_pending()
            if verb == "uninstall" and not history:
                return Attempt(Outcome(True, "", ""), [])
            if verb in ("install", "upgrade") and len(history) != revisions:
                break
        raise HelmInterrupted(server, attempt.outcome.error)

    def _run_once(
        self, verb: str, arguments: Sequence[str], stdin: str, watch: Scope | None, meanwhile: Meanwhile
    ) -> Attempt:
        """Helm is stopped at a fault in `watch`, or when `meanwhile`, which is called often, returns findings."""
        command = [verb, self.name, *arguments, f"--namespace={self.namespace}", f"--timeout={self.timeout:.3f}s"]
        command += self.flags.arguments(verb, self.context.helm, self.context.scratch)
        # Helm allows each hook the whole time-out; this only ends a Helm that hangs.
        deadline = time.monotonic() + 4 * self.timeout + 60
        spare_existing = verb == "rollback" or (verb == "upgrade" and self.spares_faults)
        monitor = FaultMonitor(self.context, self.cluster, watch, spare_existing)
        with Watches(self.client) as watches, contextlib.closing(monitor):
            pods = PodProgress(f"helm {verb} of {self.name}", self.namespace, watches)
            faults: list[Finding] = []
            monitor.faults()  # an upgrade may cure what is broken, so that is noted before it begins

            def should_stop() -> bool:
                pods.update()
                faults[:] = meanwhile() or monitor.faults()
                return bool(faults) or time.monotonic() > deadline

            outcome = self.context.helm.supervise(
                command, should_stop, stdin=stdin, pid_file=self.context.lock(self.ref).pid_file
            )
            return Attempt(outcome, faults if outcome.stopped else [])

    def causes(self, scope: Scope) -> StageReport:
        """A diagnosis, without findings on the release's own status, which the caller knows better."""
        diagnosis = diagnose(self.client, scope, self.context.redactor, after_wait=True)
        findings = [finding for finding in diagnosis.findings if finding.object.kind != "HelmRelease"]
        return StageReport(findings=findings, gaps=list(diagnosis.not_checked))

    def explain(self, attempt: Attempt, code: str, doing: str, scope: Scope) -> StageReport:
        """Why an operation failed: the root causes if there are any, and otherwise Helm's own words."""
        report = StageReport.failure(f"{doing} failed", attempt.faults)
        if attempt.faults:
            return report
        error = self.context.redactor.text(" ".join(attempt.outcome.error.split()))
        said = error[:_LONGEST_QUOTE].rstrip(".")
        report.add_text("Helm's error", said)
        reason = parse_refusal(error).reason
        slow = reason not in _QUOTING and bool(_TIMED_OUT.search(error))
        # If Helm could not create an object, the faults in the cluster are only effects of that.
        if slow or reason is Reason.WEBHOOK_FAILED or (reason is Reason.OTHER and _HOOK_FAILED.search(error)):
            report.absorb(self.causes(scope))
        if not has_errors(self.context.options.waivers.standing(report.findings)):
            explained = [item for item in explain_error(error) if item.code != "error-unexplained" and not slow]
            report.findings += explained if has_errors(explained) else [self._in_helms_words(code, doing, said, slow)]
        return report

    def _in_helms_words(self, code: str, doing: str, said: str, slow: bool) -> Finding:
        summary = f"The {doing} of release {self.name} {f'did not end within {self.timeout:g} s' if slow else 'failed'}"
        fix = Fix("Raise timeout if it is only slow." if slow else "Correct what Helm names, and run again.")
        evidence = (Evidence(self.ref, "helm", said),)
        return Finding(code, "error", self.ref, f"{summary}: {said}.", fix, evidence=evidence)
