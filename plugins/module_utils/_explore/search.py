# SPDX-License-Identifier: GPL-3.0-or-later
"""The loop: render a batch of sets, judge each, and follow up what is new."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Iterable

from .._base.errors import SeatrialError
from .._base.objects import Object
from .._clients.helm.rendered import RenderedRelease
from .._clients.helm.values import leaves
from .batch import OutOfTime, Rendering
from .blame import Blame, first_impression
from .faults import LEFT_OUT, Fault
from .probes import LONG_NAME, Pack
from .proof import ProvenFault, Prover
from .reach import never_read
from .settings import Setting, Settings, combined
from .tracing import MOST_SETS

_MOST_OPENERS = 40


class Search:
    """What it has found stays valid when the budget ends it."""

    def __init__(self, prover: Prover) -> None:
        self._prover, self._probes, self._renderer = prover, prover.probes, prover.renderer
        self.proven: list[ProvenFault] = []
        self.without_effect: list[Setting] = []
        self.ran: set[str] = set()
        self.ran_by_own_values: set[str] = set()
        self.tried = 0
        self.is_complete = False
        self._queue: deque[Pack] = deque()
        self._queued: set[Settings] = {()}
        # For each fault that is settled, the settings or the paths with which it is expected.
        self._settled: dict[Fault, list[frozenset[object]]] = {}
        self._fatal: list[set[Setting]] = []  # nothing new can be seen behind them, as behind a template's error
        self._openers: list[Settings] = [()]  # they bring objects that no earlier set had
        self._templates: set[str] = set()

    @property
    def untried(self) -> int:
        return sum(map(len, self._queue))

    def run(self) -> None:
        with contextlib.suppress(OutOfTime):
            ci_files = self._probes.ci_files()
            self._add([*self._probes.switches(), *self._probes.fills()])
            self._start(ci_files)
            self._drain()
            self._add(self._probes.ambiguous_text())
            self._drain()
            self._find_values_without_effect()
            self._add(self._probes.to_branches(self.ran))
            self._drain()
            self._add(self._probes.across(self._openers[:_MOST_OPENERS]))
            self._drain()
            self.is_complete = True

    def _start(self, ci_files: list[Settings]) -> None:
        for rendering in self._renderer.traced([(), *filter(None, ci_files)]):
            if not rendering.settings:
                if rendering.error or rendering.refusals:
                    raise SeatrialError("the chart does not render with its branches traced, or without a cluster")
                self._settled = {fault: [frozenset()] for fault in self._prover.judge.faults(rendering)}
                self._templates.update(rendering.texts)
            if not rendering.refusals:
                self.ran_by_own_values.update(rendering.ran)
                self.ran.update(rendering.ran)

    def _add(self, packs: Iterable[Pack]) -> None:
        for pack in packs:
            if new := [settings for settings in pack if settings not in self._queued]:
                self._queued.update(new)
                self._queue.append(new)

    def _drain(self) -> None:
        while self._queue:
            # A pack stays in the queue until it is judged, so that it counts as untried if the time runs out.
            batch: dict[Settings, list[Pack]] = {}
            for pack in [self._queue[index] for index in range(min(MOST_SETS, len(self._queue)))]:
                settings = combined(*pack)
                if any(fatal < set(pack[0]) for fatal in self._fatal):
                    self._queue.remove(pack)
                else:
                    batch.setdefault(settings, []).append(pack)
            for rendering in self._renderer.traced(list(batch)):
                self._renderer.budget.check()
                for pack in batch[rendering.settings]:
                    again = self._examine(pack, rendering)
                    self._queue.remove(pack)
                    self._queue.extendleft(reversed(again))
                    self.tried += 0 if again else len(pack)

    def _examine(self, pack: Pack, rendering: Rendering) -> list[Pack]:
        """Returns what must be tried in the place of this pack."""
        settings = rendering.settings
        taken = {setting.path for setting in settings}
        if required := [s for s in self._probes.required_by(rendering.refusals) if s.path not in taken]:
            return [[combined(required, one) for one in pack]]
        faults = self._prover.judge.faults(rendering)
        if not rendering.refusals:
            self.ran.update(rendering.ran)
        suspects = [fault for fault in faults if first_impression(fault, self._prover.model) is not Blame.VALUES]
        # A fault that one value of the pack is known to have may hide those of the others.
        if len(pack) > 1 and (rendering.error or rendering.refusals or self._new(suspects, pack[0][:-1])):
            half = len(pack) // 2
            return [pack[:half], pack[half:]] if rendering.error else [[one] for one in pack]
        while new := self._new(suspects, settings):
            self._follow_up(new[0], settings)
        if rendering.error:
            self._fatal.append(set(settings))
        if len(pack) == 1 and not rendering.refusals and not self._templates >= set(rendering.texts):
            self._templates.update(rendering.texts)
            self._openers.append(settings)
        return []

    def _new(self, faults: list[Fault], settings: Settings) -> list[Fault]:
        present = {*settings, *(setting.path for setting in settings)}
        return [fault for fault in faults if not any(cause <= present for cause in self._settled.get(fault, ()))]

    def _follow_up(self, fault: Fault, settings: Settings) -> None:
        smallest = self._prover.minimized(fault, settings)
        subject = smallest[-1]
        renderings = {item.settings: item for item in self._renderer.traced([smallest, smallest[:-1]])}
        shown, without = (self._prover.judge.faults(renderings[key]) for key in (smallest, smallest[:-1]))
        # One value can break many templates in the same way, and one line can break several fields.
        is_everywhere = subject.value not in (True, False) or subject == LONG_NAME or fault.kind == LEFT_OUT
        faults = [
            other
            for other in self._new([other for other in shown if other not in without], smallest)
            if (other.kind == fault.kind or subject == LONG_NAME)
            and (is_everywhere or other.template == fault.template or other.detail == fault.detail != "")
            and first_impression(other, self._prover.model) is first_impression(fault, self._prover.model)
        ]
        faults.sort(key=lambda other: other != fault)
        proven = self._prover.prove(faults, smallest) if fault in faults else None
        paths = {setting.path for setting in smallest}
        cause = frozenset[object](paths if proven else (setting for setting in settings if setting.path in paths))
        for other in {fault, *faults}:
            self._settled.setdefault(other, []).append(cause)
        if proven:
            self.proven.append(proven)
        if proven and subject == LONG_NAME:
            self._fatal.append({LONG_NAME})

    def _find_values_without_effect(self) -> None:
        prover = self._prover
        settings = never_read(prover.model, prover.reads, self._release_with)
        if settings and not prover.changes_nothing(settings):
            settings = [setting for setting in settings if prover.changes_nothing([setting])]
        self.without_effect = settings

    def _release_with(self, values: Object) -> RenderedRelease:
        # Only the marks that the rule has put in: our other changes would flip every switch at once.
        marked = [(path, value) for path, value in leaves(values) if str(value).startswith("seatrial-")]
        rendering = self._renderer.plain(tuple(Setting.of(tuple(map(str, path)), value) for path, value in marked))
        parsed = [self._prover.judge.objects_in(name, text) for name, text in rendering.texts.items()]
        if not parsed or any(isinstance(items, str) for items in parsed):
            raise SeatrialError("The chart does not render with these values.")
        return RenderedRelease("", "", objects=tuple(i for items in parsed if isinstance(items, list) for i in items))
