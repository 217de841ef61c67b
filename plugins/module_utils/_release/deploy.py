# SPDX-License-Identifier: GPL-3.0-or-later
"""Installing, upgrading and rolling back with Helm. Whether to do so is decided elsewhere."""

from __future__ import annotations

from .._base.findings import Finding, Fix, Gap, ObjectRef
from .._base.objects import pod_template
from .._base.redact import Redactor
from .._clients.helm.history import Revision
from .._clients.helm.rendered import RenderedRelease
from .._judge.messages.refusals import Reason, find_refusals
from .._snapshot.scope import Scope
from .chart import Chart
from .cluster import NO_NODES
from .labels import PREREQUISITE, Use, revision_labels
from .namespace import prepare_namespace
from .objects import ReleaseObjects
from .record import ReleaseRecord
from .release import Release
from .secrets import is_secret, learn_secrets
from .stage import StageReport


def deploy(release: Release, chart: Chart, use: Use) -> StageReport:
    """Installs or upgrades, and waits. For a trial, what will be created is recorded first."""
    context, content, history = release.context, chart.rendered, release.history()
    report = StageReport()
    context.changed = True
    prepare_namespace(release, content, throwaway=use != "lasting")
    if use != "lasting":
        record = ReleaseRecord.read(release) or ReleaseRecord()
        record.kept, record.restarts = use == "kept", None
        report.gaps += record.extend(release, ReleaseObjects.of(release.cluster, content))
    number = history[-1].number + 1 if history else 1
    vaulted = is_secret(content.values, Redactor(context.params.get("redact") or ()))
    labels = revision_labels(use, number, chart.digest, vaulted, release.timeout)
    labels[PREREQUISITE] = str(release.is_prerequisite).lower()
    arguments = [str(chart.folder), *chart.values.arguments, *_waiting(release, content, report)]
    arguments.append("--labels=" + ",".join(f"{key}={value}" for key, value in labels.items()))
    upgrading = bool(history) and history[-1].status != "uninstalled"
    arguments += ["--reset-values"] if upgrading else ["--replace"] if history else []
    verb, scope = "upgrade" if upgrading else "install", _scope(release, content)
    attempt = release.run(verb, arguments, stdin=chart.values.stdin, watch=scope)
    history = release.repair_pending()  # a signal can reach Helm before it listens
    if history:
        learn_secrets(history[-1].content, context.redactor)
    if attempt.outcome.ok:
        report.summary = f"{'upgraded to' if upgrading else 'installed as'} revision {number}"
        return report
    conflicts = _immutable_fields(attempt.outcome.error, release) if upgrading else []
    failure = StageReport.failure("upgrade failed", conflicts)
    return (failure if conflicts else release.explain(attempt, f"{verb}-failed", verb, scope)).absorb(report)


def roll_back(release: Release, target: Revision) -> StageReport:
    report = StageReport(f"rolled back to revision {target.number}")
    attempt = release.run("rollback", [str(target.number), *_waiting(release, target.content, report)])
    if attempt.outcome.ok:
        return report
    release.repair_pending()
    return release.explain(attempt, "rollback-failed", "rollback", _scope(release, target.content))


def _scope(release: Release, content: RenderedRelease) -> Scope:
    return release.scope(release.cluster.refs([i for i in content.objects if i.hooks != ("test",)], release.namespace))


def _waiting(release: Release, content: RenderedRelease, report: StageReport) -> list[str]:
    """Without --wait, hooks start too early and a broken release reads as deployed."""
    flags = ["--force-conflicts"] if release.context.options.force_conflicts and release.context.helm.major > 3 else []
    if release.cluster.runs_pods:
        return [*flags, "--wait"]
    if any(pod_template(item.obj) for item in content.objects if set(item.hooks) - {"test"}):
        report.gaps.append(Gap(f"the hooks of release {release.name}", NO_NODES))
        return [*flags, "--no-hooks"]
    return flags


def _immutable_fields(error: str, release: Release) -> list[Finding]:
    findings = []
    refusals = find_refusals(error, Reason.IMMUTABLE)
    for kind, name, path in dict.fromkeys((found["kind"], found["name"], found["field"]) for found in refusals):
        summary = f"The upgrade changes {path} of {kind} {name} in a way that Kubernetes allows no update to."
        fix = Fix("Keep the field as it was, or give the object a new name so that it is replaced.")
        findings.append(
            Finding("upgrade-immutable-field", "error", ObjectRef(kind, name, release.namespace), summary, fix)
        )
    return findings
