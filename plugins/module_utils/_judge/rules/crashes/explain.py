# SPDX-License-Identifier: GPL-3.0-or-later
"""The order in which the finders are asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from . import credentials, runtime, settings, volumes
from .crash import Crash, Hint

Finder = Callable[[Crash], "Hint | None"]

_OF_CRASHES: Sequence[Finder] = (
    runtime.service_link,
    runtime.unexpanded,
    runtime.token_missing,
    volumes.full_volume,
    runtime.read_only,
    runtime.port_taken,
    runtime.not_permitted,
    settings.hidden_program,
    runtime.wrong_format,
    runtime.heap_exhausted,
    volumes.held_by_other_pod,
    volumes.unusable_data,
    credentials.stray_newline,
    credentials.refused_login,
    settings.unset_variable,
    settings.missing_file,
    settings.rejected_setting,
)
_OF_RUNNING_PROGRAMS: Sequence[Finder] = (volumes.full_volume, volumes.held_by_other_pod, credentials.refused_login)


def explain_crash(crash: Crash) -> Hint:
    """The fatal line is read alone first, so that a harmless complaint beside it cannot outrank it."""
    hint = _first(crash, _OF_CRASHES, [*crash.lines[:1], " | ".join(crash.lines)])
    if hint is None or hint.code == "credentials-rejected":  # programs seldom print the value that was refused
        hint = runtime.unresolved_reference(crash) or hint
    return hint or settings.last_resort(crash)


def explain_unready(crash: Crash) -> Hint | None:
    """For a program that keeps running and fails its probe."""
    return _first(crash, _OF_RUNNING_PROGRAMS, crash.lines)


def explain_ready(crash: Crash) -> Hint | None:
    """A Ready server also logs the logins that it refuses, so only those at another workload count."""
    login = _first(crash, [credentials.refused_login], crash.lines)
    if login and crash.container.workload not in credentials.servers_of(crash):
        return login
    return _first(crash, [volumes.full_volume], crash.lines)


def _first(crash: Crash, finders: Sequence[Finder], reasons: list[str]) -> Hint | None:
    readings = (replace(crash, reason=reason) for reason in dict.fromkeys(reasons))
    return next(filter(None, (find(reading) for reading in readings for find in finders)), None)
