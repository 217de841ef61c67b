# SPDX-License-Identifier: GPL-3.0-or-later
"""Deciding what an install may do to the release that is there. `choose_action` decides, and `converge` acts."""

from __future__ import annotations

from enum import Enum, auto

from .._base.findings import Finding, Fix, Gap
from .._base.objects import dig
from .._clients.helm.chart_files import chart_metadata
from .._clients.helm.history import Revision, last_deployed
from .._clients.helm.pauses import HelmInterrupted
from .._judge.ownership import HOLDERS, Origin, why_not_ours
from .changes import is_current, same_values
from .chart import Chart
from .deploy import deploy, refuse_harm
from .labels import ADOPTED, Use, is_throwaway, made_by_us, use_of
from .objects import PVC, ReleaseObjects
from .record import ReleaseRecord
from .release import Release
from .stage import StageReport
from .uninstall import make_lasting, remove_release


class Action(Enum):
    NOTHING = auto()
    TAKE_OVER = auto()  # a kept release is up to date, and only becomes a lasting one
    REFUSE_KEPT = auto()
    DEPLOY = auto()  # install, or upgrade in place
    REINSTALL = auto()  # uninstall first
    RETRY = auto()  # our first install failed: reinstall, unless that would lose data


def choose_action(history: list[Revision], use: Use, *, up_to_date: bool, kept: bool) -> Action:
    """For a release that `refusal` has let through."""
    if use != "lasting":
        if up_to_date:
            return Action.NOTHING
        return Action.REFUSE_KEPT if history and kept and use == "trial" else Action.REINSTALL
    if up_to_date:
        return Action.TAKE_OVER if is_throwaway(history) else Action.NOTHING
    if not history or history[-1].status == "uninstalled":
        return Action.DEPLOY
    if history[-1].status == "uninstalling":
        return Action.REINSTALL
    only_ours = all(made_by_us(revision) and ADOPTED not in revision.labels for revision in history)
    return Action.RETRY if only_ours and not last_deployed(history) else Action.DEPLOY


def refusal(release: Release, history: list[Revision], use: Use) -> StageReport | None:
    """A failure if we may not touch the release that is there."""
    if use != "lasting" and history and why_not_ours(Origin(recorded=is_throwaway(history))):
        summary = (
            f"Release {release.name} exists in namespace {release.namespace} and does not belong to a trial, "
            "so it is left alone."
        )
        fix = Fix("Choose another release_name or release_namespace; chart_install upgrades a release in place.")
        return StageReport.failure("refused", [Finding("release-not-ours", "error", release.ref, summary, fix)])
    return release.refuse_pending(history)


def converge(release: Release, chart: Chart, use: Use) -> StageReport:
    """Brings the release to the chart and its values. If it is there already, nothing changes."""
    try:
        return _converge(release, chart, use)
    except HelmInterrupted:  # the second time also repairs what the first one left half made
        return _converge(release, chart, use)


def _converge(release: Release, chart: Chart, use: Use) -> StageReport:
    context, history = release.context, release.locked_history()
    if refused := refusal(release, history, use):
        return refused
    up_to_date = bool(history) and is_current(release, history[-1], chart)
    action = choose_action(history, use, up_to_date=up_to_date, kept=bool(history) and is_kept(release, history))
    if action is Action.REFUSE_KEPT:
        summary = f"Release {release.name} was kept on purpose by an earlier trial, and this one would replace it."
        fix = Fix("Uninstall it, choose another release_name, or set keep again.", (release.command("uninstall"),))
        return StageReport.failure("refused", [Finding("release-not-ours", "error", release.ref, summary, fix)])
    if context.check_mode:
        return _predict(release, chart, use, action, history)
    if use == "lasting":
        make_lasting(release)
    if up_to_date:
        if use == "kept":
            mark_kept(release)
        return StageReport(f"revision {history[-1].number} is up to date")
    history = release.repair_pending()
    if action is Action.REINSTALL or (action is Action.RETRY and not _holds_data(release, history[-1])):
        removal = remove_release(release, throwaway=use != "lasting", whole=False)
        return removal if removal.broken else deploy(release, chart, use)
    return deploy(release, chart, use).absorb(_skipped_install_hooks(history))


def is_kept(release: Release, history: list[Revision]) -> bool:
    record = ReleaseRecord.read(release)
    return use_of(history) == "kept" or bool(record and record.kept)


def mark_kept(release: Release) -> None:
    record = ReleaseRecord.read(release)
    if record and not record.kept:
        record.kept = release.context.changed = True
        record.write(release)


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


def _predict(release: Release, chart: Chart, use: Use, action: Action, history: list[Revision]) -> StageReport:
    if action is Action.NOTHING:
        return StageReport.skip("check mode: would change nothing")
    release.context.changed = True
    if action is Action.TAKE_OVER:
        return StageReport.skip("check mode: would make the trial's release a lasting one")
    verb = "upgrade" if action is Action.DEPLOY and last_deployed(history) else "install"
    record = None if use == "lasting" else ReleaseRecord.read(release) or ReleaseRecord()
    report = refuse_harm(release, chart.rendered, verb, record)
    return report if report.broken else StageReport.skip(f"check mode: would {verb}")


def _holds_data(release: Release, revision: Revision) -> bool:
    content = revision.content
    items = [item for item in content.resources if item.kind in (PVC, *HOLDERS)]
    refs, pvcs = release.cluster.refs(items, release.namespace), ReleaseObjects.of(release.cluster, content).pvcs
    unreadable: list[Gap] = []
    found = ReleaseObjects(set(refs), pvcs).existing(release.cluster, unreadable)
    return bool(unreadable) or any(dig(obj, "status", "phase") != "Pending" for obj in found)


def _skipped_install_hooks(history: list[Revision]) -> StageReport:
    """To Helm, a retry after a failed first install is an upgrade."""
    if not history or history[-1].status == "uninstalled" or last_deployed(history):
        return StageReport()
    skipped = [
        item.name
        for item in history[-1].content.objects
        if any(f"{when}-install" in item.hooks and f"{when}-upgrade" not in item.hooks for when in ("pre", "post"))
    ]
    why = "the failed first install may hold data or is not ours, so it was upgraded in place, which skips them"
    return StageReport(gaps=[Gap(f"the install hooks {', '.join(skipped)}", why)] if skipped else [])
