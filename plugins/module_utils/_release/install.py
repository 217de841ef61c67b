# SPDX-License-Identifier: GPL-3.0-or-later
"""The install stage: deciding what may be done to the release that is there, and doing it."""

from __future__ import annotations

from .._base.findings import Finding, Fix, Gap
from .._base.objects import dig
from .._clients.helm.chart_files import chart_metadata
from .._clients.helm.history import Revision, last_deployed
from .._clients.helm.pauses import HelmInterrupted
from .changes import is_current, same_values
from .chart import Chart
from .deploy import deploy
from .labels import Use, made_by_us, use_of
from .namespace import make_lasting
from .objects import ReleaseObjects
from .record import ReleaseRecord
from .release import Release
from .stage import StageReport
from .uninstall import remove_release

_HOLD_DATA = ("PersistentVolumeClaim", "CustomResourceDefinition", "Namespace")


def refusal(release: Release, history: list[Revision], use: Use) -> StageReport | None:
    """Why we may not touch the release that is there, if we may not."""
    if use != "lasting" and history and use_of(history) not in ("trial", "kept"):
        summary = (
            f"Release {release.name} exists in namespace {release.namespace} and is no trial's, so it is left alone."
        )
        fix = Fix("Choose another release_name or release_namespace; chart_install upgrades a release in place.")
        return StageReport.failure("refused", [Finding("release-not-ours", "error", release.ref, summary, fix)])
    return release.refuse_pending(history)


def is_kept(release: Release, history: list[Revision]) -> bool:
    record = ReleaseRecord.read(release)
    return use_of(history) == "kept" or bool(record and record.kept)


def converge(release: Release, chart: Chart, use: Use) -> StageReport:
    """Brings the release to the chart and values, changing nothing if it is there."""
    try:
        return _converge(release, chart, use)
    except HelmInterrupted:  # the second time also repairs what the first one left half made
        return _converge(release, chart, use)


def _converge(release: Release, chart: Chart, use: Use) -> StageReport:
    context, history = release.context, release.locked_history()
    if refused := refusal(release, history, use):
        return refused
    current = bool(history) and is_current(release, history[-1], chart)
    if use == "trial" and history and not current and is_kept(release, history):
        summary = f"Release {release.name} was kept on purpose by an earlier trial, and this one would replace it."
        fix = Fix("Uninstall it, choose another release_name, or set keep again.", (release.command("uninstall"),))
        return StageReport.failure("refused", [Finding("release-not-ours", "error", release.ref, summary, fix)])
    if context.check_mode:
        context.changed |= not current
        return StageReport.skip(f"check mode: would {'change nothing' if current else _verb(history)}")
    if current and (use != "lasting" or use_of(history) != "trial"):
        if use == "kept":
            mark_kept(release)
        return StageReport(f"revision {history[-1].number} is up to date")
    if use == "lasting" and ReleaseRecord.read(release):  # no later trial may take it for a leftover
        make_lasting(release)
        ReleaseRecord.discard(release)
    report = _clear_the_way(release, release.repair_pending(), use)
    return report if report.broken else deploy(release, chart, use).absorb(report)


def predict_without_chart(release: Release, chart: Chart) -> bool:
    """Whether an install would change anything, where check mode may not download the chart."""
    history, source = release.history(), chart.options.source
    if not history or history[-1].status != "deployed":
        return True
    content = history[-1].content
    version = chart_metadata(source.path).get("version") if source.path else source.version
    same_version = version is None or version.lstrip("v") == str(content.chart.get("version")).lstrip("v")
    same_chart = content.chart.get("name") == source.chart_name() and same_version
    return not (same_chart and same_values(content.values, chart.values.data))


def _verb(history: list[Revision]) -> str:
    return "upgrade" if last_deployed(history) else "install"


def mark_kept(release: Release) -> None:
    record = ReleaseRecord.read(release)
    if record and not record.kept:
        record.kept = release.context.changed = True
        record.write(release)


def _clear_the_way(release: Release, history: list[Revision], use: Use) -> StageReport:
    """A retry over a failed first install would be an upgrade, and skip the install hooks."""
    if use != "lasting" or (history and history[-1].status == "uninstalling"):
        return _only_if_broken(remove_release(release, throwaway=use != "lasting", whole=False))
    if not history or history[-1].status == "uninstalled" or last_deployed(history):
        return StageReport()
    content = history[-1].content
    if all(map(made_by_us, history)) and not _holds_data(release, history[-1]):
        return _only_if_broken(remove_release(release, throwaway=False, whole=False))
    skipped = [
        item.name
        for item in content.objects
        if any(f"{when}-install" in item.hooks and f"{when}-upgrade" not in item.hooks for when in ("pre", "post"))
    ]
    why = "the failed first install may hold data or is not ours, so it was upgraded in place, which skips them"
    return StageReport(gaps=[Gap(f"the install hooks {', '.join(skipped)}", why)] if skipped else [])


def _only_if_broken(report: StageReport) -> StageReport:
    return report if report.broken else StageReport()


def _holds_data(release: Release, revision: Revision) -> bool:
    content = revision.content
    refs = release.cluster.refs([item for item in content.resources if item.kind in _HOLD_DATA], release.namespace)
    claims = ReleaseObjects.of(release.cluster, content).claims
    unreadable: list[Gap] = []
    found = ReleaseObjects(set(refs), claims).traces(release.cluster, unreadable)
    return bool(unreadable) or any(dig(obj, "status", "phase") != "Pending" for obj in found)
