# SPDX-License-Identifier: GPL-3.0-or-later
"""The uninstall stage: the release, and for a throwaway release all else that the trial created."""

from __future__ import annotations

import contextlib
from typing import Any

from ..._base.errors import SeatrialError
from ..._clients.helm.rendered import RenderedObject
from ..._release.changes import release_diff
from ..._release.install import is_kept, mark_kept
from ..._release.labels import Use, is_throwaway
from ..._release.namespace import trial_namespace
from ..._release.record import ReleaseRecord
from ..._release.release import Release
from ..._release.stage import StageReport
from ..._release.uninstall import remove_release, spare_data_of_kept_release
from ..trial import Trial

_SECONDS_AFTER_INTERRUPT = 20


def run(trial: Trial) -> StageReport:
    if trial.lost_release:
        return StageReport.skip(f"release {trial.release.name} was changed by someone else, and is left alone")
    return remove_if_ours(trial.release, trial.use, trial.crds(), trial.returns)


def after_interrupt(trial: Trial) -> None:
    """Removes as much as a short time allows. The next run removes the rest."""
    if trial.use == "trial" and trial.release_existed is not None and not trial.context.check_mode:
        trial.release.timeout = _SECONDS_AFTER_INTERRUPT
        with contextlib.suppress(SeatrialError):
            run(trial)


def remove_if_ours(
    release: Release, use: Use, crds: tuple[RenderedObject, ...], returns: dict[str, Any]
) -> StageReport:
    context, history = release.context, release.locked_history()
    if not history and (spared := spare_data_of_kept_release(release)):
        context.changed = True
        return StageReport("there is no release; its data stays", spared)
    of_a_trial = is_throwaway(history) or (not history and bool(ReleaseRecord.read(release)))
    if use != "lasting" and history and not of_a_trial:
        return StageReport.skip(f"release {release.name} is not ours, and is left alone")
    if context.options.keep or (use == "trial" and is_kept(release, history)):
        if of_a_trial and not context.check_mode:
            mark_kept(release)
        return StageReport.skip(f"release {release.name} is kept" if history else "there is no release")
    if use != "lasting" and (refused := release.refuse_pending(history)):
        return refused
    if history and history[-1].status == "uninstalled" and not release.flags.purge:
        return StageReport("it is uninstalled, and its history is kept")
    if context.diff_mode and history:
        returns["diff"] = release_diff(history[-1], None, context.redactor)
    if context.check_mode:
        due = bool(history or of_a_trial or (use == "trial" and trial_namespace(release)))
        context.changed |= due
        return StageReport.skip(f"check mode: would {'uninstall' if due else 'remove nothing'}")
    return remove_release(release, throwaway=of_a_trial or use == "trial", crds=crds)
