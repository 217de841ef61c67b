# SPDX-License-Identifier: GPL-3.0-or-later
"""The way back for a release that stays: the rollback that a user asks for, and the advice after a bad upgrade."""

from __future__ import annotations

from .._base.errors import SeatrialError
from .._base.findings import Finding, Fix
from .._clients.helm.history import Revision
from .changes import same_content
from .deploy import roll_back
from .labels import ends_with_our_rollback
from .release import Release
from .secrets import learn_secrets
from .stage import StageReport


def choose_revision(history: list[Revision], asked: int | None) -> Revision | None:
    """The revision to go back to. None if the release is there already, so that a second run changes nothing."""
    last = history[-1]
    if asked is None:
        if last.status == "deployed" and ends_with_our_rollback(history):
            return None
        good = [revision for revision in history[:-1] if revision.was_deployed]
        if not good:
            raise SeatrialError(f"Release {last.labels['name']} has no earlier revision that was deployed: upgrade it.")
        return good[-1]
    target = next((revision for revision in history if revision.number == asked), None)
    if not target:
        numbers = ", ".join(str(revision.number) for revision in history)
        raise SeatrialError(f"Release {last.labels['name']} has no revision {asked}: choose from {numbers}.")
    return None if last.status == "deployed" and same_content(last.content, target.content) else target


def roll_back_on_request(release: Release, asked: int | None) -> StageReport:
    history = release.locked_history()
    if not history:
        raise SeatrialError(
            f"Release {release.name} does not exist in namespace {release.namespace}: correct its name."
        )
    if refused := release.refuse_pending(history):
        return refused
    target = choose_revision(history, asked)
    if not target:
        return StageReport(f"revision {history[-1].number} is already the one to go back to")
    for revision in (history[-1], target):
        learn_secrets(revision.content, release.context.redactor)
    release.context.changed = True
    if release.context.check_mode:
        return StageReport.skip(f"check mode: would roll back to revision {target.number}")
    release.repair_pending()
    return roll_back(release, target)


def left_broken(release: Release, target: Revision) -> Finding:
    summary = (
        f"The upgrade failed and was not rolled back, so release {release.name} stays broken. "
        f"The revision before it is {target.number}."
    )
    advice = "Correct the cause and run again, or go back with the command. rollback_on_failure does that by itself."
    return Finding(
        "release-left-broken",
        "warning",
        release.ref,
        summary,
        Fix(advice, (release.command("rollback", str(target.number)),)),
    )
