# SPDX-License-Identifier: GPL-3.0-or-later
"""The cases' namespaces, and what a killed run has left in them."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator

from ..._base.errors import SeatrialError, present
from ..._base.objects import annotations_of, is_terminating, name_of
from ..._base.progress import progress
from ..._clients.kube.discovery import NAMESPACES
from ..._release.namespace import MADE_FOR, prepare_namespace, remove_namespace
from ..._release.release import Release
from ..._release.run_context import RunContext
from ..stages.uninstall import remove_if_ours
from .spec import CaseSpec, SuiteSpec


@contextlib.contextmanager
def namespaces_for(context: RunContext, suite: SuiteSpec, cases: list[CaseSpec], warnings: list[str]) -> Iterator[None]:
    """Sets each case's namespace to one that can be used at once."""
    if not suite.shared_namespace:
        _choose_own(context, cases, warnings)
        yield
        return
    # Created here. If a case created it, that case would delete it while the others still use it.
    holder = Release(context, present(context.cluster), suite.name, suite.shared_namespace)
    prepare_namespace(holder, None, throwaway=True)
    try:
        for case in cases:
            _remove_leftover(context, case, case.namespace, warnings)
        yield
    finally:
        with contextlib.suppress(SeatrialError):
            if not suite.keep:
                warnings += [finding.summary for finding in remove_namespace(holder).findings]


def _choose_own(context: RunContext, cases: list[CaseSpec], warnings: list[str]) -> None:
    """A namespace that is still terminating takes 5 s to go, so the case gets a numbered one instead."""
    existing = present(context.cluster).every(NAMESPACES, "", [], metadata_only=True)
    taken = set(map(name_of, existing))
    left = {annotations_of(item).get(MADE_FOR): name_of(item) for item in existing if not is_terminating(item)}
    for case in cases:
        if case.release in left and not _remove_leftover(context, case, left[case.release], warnings):
            case.namespace = left[case.release]
        else:
            numbered = (f"{case.namespace}-{number}" for number in itertools.count(2))
            case.namespace = next(name for name in itertools.chain([case.namespace], numbered) if name not in taken)


def _remove_leftover(context: RunContext, case: CaseSpec, namespace: str, warnings: list[str]) -> bool:
    """Removes what a killed run left, before its cluster-scoped objects block any case. A kept release stays."""
    progress(f"looking for what an earlier run left of {case.name}")
    release = Release(context, present(context.cluster), case.release, namespace)
    try:
        with context.holding_locks():
            report = remove_if_ours(release, "trial", (), {})
    except SeatrialError as error:
        warnings.append(f"What an earlier run left of {case.name} could not be removed: {error}")
        return False
    return not (report.skipped or report.broken)
