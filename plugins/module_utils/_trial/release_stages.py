# SPDX-License-Identifier: GPL-3.0-or-later
"""The stages that work on a release: install, health, test, upgrade and uninstall."""

from __future__ import annotations

import contextlib

from .._base.errors import SeatrialError
from .._clients.helm.dependencies import NeedsDownload
from .._clients.helm.history import Revision, last_deployed
from .._clients.helm.rendered import RenderedObject
from .._release.changes import release_diff
from .._release.chart import Chart
from .._release.chart_tests import run_tests
from .._release.deploy import roll_back
from .._release.health import HealthCheck
from .._release.install import converge, is_kept, mark_kept, predict_without_chart, refusal
from .._release.ledger import Ledger
from .._release.marks import Use, use_of
from .._release.namespace import trial_namespace
from .._release.prerequisites import install_prerequisites
from .._release.release import Release
from .._release.removal import remove_release
from .._release.stage import StageReport
from .._release.upgrade import EarlierChartUnusable, UpgradeTrial

_SECONDS_AFTER_INTERRUPT = 20


class ReleaseStages:
    def __init__(self, release: Release, chart: Chart) -> None:
        options = release.context.options
        self.release = release
        self.diff: list[dict[str, str]] = []
        self.earlier_failed = False  # the upgrade stage never got to the upgrade
        self.health_check = HealthCheck(release)
        self._context, self._chart = release.context, chart
        self._use: Use = "lasting" if not options.throwaway else "kept" if options.keep else "trial"
        self._was_there: bool | None = None  # None until this call has looked
        self._fallback: Revision | None = None

    def install(self) -> StageReport:
        release, context, history = self.release, self._context, self._first_look()
        if refused := refusal(release, history, self._use):
            return refused
        try:
            content = self._chart.rendered
        except NeedsDownload:
            context.changed |= predict_without_chart(release, self._chart)
            raise
        first = install_prerequisites(release, self._chart, self._chart.goes_after, self._use)
        if first.broken:
            return first
        if not context.check_mode:
            self.health_check.note_start()
        report = converge(release, self._chart, self._use).absorb(first)
        now = release.history()
        if self._use == "lasting" and history and now and now[-1].number > history[-1].number:
            self._fallback = last_deployed(history)
        if context.diff_mode and context.changed:
            self.diff = release_diff(history[-1] if history else None, content, context.redactor)
        return report

    def health(self) -> StageReport:
        return self.health_check.check(self._crds(), self._context.options.settle)

    def test(self) -> StageReport:
        return run_tests(self.release)

    def upgrade(self) -> StageReport:
        release, options = self.release, self._context.options
        if not options.upgrade_from:
            return StageReport.skip("no upgrade_from is given")
        history = self._first_look()
        if refused := refusal(release, history, self._use):
            return refused
        if (self._use == "lasting" and self._was_there) or (self._use == "trial" and is_kept(release, history)):
            return StageReport.unchecked("the upgrade", f"release {release.name} was there before, and is not replaced")
        earlier = Chart(self._context, options.upgrade_from, self._chart.goes_after)
        if earlier.plain:
            raise SeatrialError(f"upgrade_from names {earlier.options.source}, which is no chart: name a chart.")
        try:
            earlier.require_rendered("chart in upgrade_from")
        except SeatrialError as error:
            raise EarlierChartUnusable(str(error)) from error
        report = install_prerequisites(release, self._chart, self._chart.goes_after, self._use)
        if report.broken:
            return report
        release.repair_pending()
        stays = bool(history) and (options.keep or not options.wants("uninstall"))
        trial = UpgradeTrial(release, earlier, self._chart, self._use, self.health_check)
        report = trial.run(end_upgraded=stays).absorb(report)
        self.earlier_failed = trial.earlier_failed
        return report

    def uninstall(self) -> StageReport:
        release, context, history = self.release, self._context, self.release.locked_history()
        of_a_trial = use_of(history) in ("trial", "kept") or (not history and bool(Ledger.read(release)))
        if self._use != "lasting" and history and not of_a_trial:
            return StageReport.skip(f"release {release.name} is not ours, and is left alone")
        if context.options.keep or (self._use == "trial" and is_kept(release, history)):
            if of_a_trial and not context.check_mode:
                mark_kept(release)
            return StageReport.skip(f"release {release.name} is kept" if history else "there is no release")
        if self._use != "lasting" and (refused := release.refuse_pending(history)):
            return refused
        if context.diff_mode and history:
            self.diff = release_diff(history[-1], None, context.redactor)
        if context.check_mode:
            due = bool(history or of_a_trial or (self._use == "trial" and trial_namespace(release)))
            context.changed |= due
            return StageReport.skip(f"check mode: would {'uninstall' if due else 'remove nothing'}")
        return remove_release(release, throwaway=of_a_trial or self._use == "trial", crds=self._crds())

    def roll_back_failure(self) -> StageReport:
        """After this call's upgrade has failed, or the health or tests of what it deployed."""
        if not (self._fallback and self._context.options.rollback_on_failure):
            return StageReport()
        target, self._fallback = self._fallback, None
        return roll_back(self.release, target)

    def clean_up_early(self) -> None:
        """After an interrupt, as far as a short time allows; the next run repairs the rest."""
        if self._use == "trial" and self._was_there is not None and not self._context.check_mode:
            self.release.timeout = _SECONDS_AFTER_INTERRUPT
            with contextlib.suppress(SeatrialError):
                self.uninstall()

    def _first_look(self) -> list[Revision]:
        history = self.release.locked_history()
        if self._was_there is None:
            self._was_there = bool(history)
        return history

    def _crds(self) -> tuple[RenderedObject, ...]:
        """Helm's record does not hold those from crds/."""
        content = self._chart.rendered_so_far
        return content.crds if content else ()
