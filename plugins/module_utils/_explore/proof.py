# SPDX-License-Identifier: GPL-3.0-or-later
"""From a fault that some values showed to one that is proven: minimized, blamed on the chart, confirmed and patched."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from .._base.fields import differences
from .._base.objects import Object
from .._clients.helm.rendered import RenderedObject
from .._clients.helm.values import leaves
from .batch import Renderer, Rendering
from .blame import Blame, blame, first_impression
from .chart_model import ChartModel
from .faults import INVALID, INVALID_YAML, REFERENCES, TEMPLATE_ERROR, WRONG_TYPE, Fault, Judge
from .patches import Edit, edits_for, patched_files
from .probes import Probes
from .reads import Reads
from .samples import MARK
from .settings import RELEASE_NAMESPACE, Setting, Settings, combined

_MOST_COMPANIONS = 24
_MOST_BRANCHES = 200
_MOST_PATCH_ATTEMPTS = 4


@dataclass
class ProvenFault:
    faults: list[Fault]  # what one cause does in each template; the first is described
    settings: Settings
    edits: Sequence[Edit] = ()


@dataclass
class Prover:
    model: ChartModel
    reads: Reads
    probes: Probes
    renderer: Renderer
    judge: Judge
    can_patch: Callable[[str], bool]

    def minimized(self, fault: Fault, settings: Settings) -> Settings:
        """No setting can be left out, and no map or list can do with one entry."""
        while len(settings) > 1:
            spare = self._showing(fault, [_without(settings, [setting]) for setting in settings])
            if not spare:
                break
            needed = tuple(setting for setting in settings if _without(settings, [setting]) not in spare)
            settings = needed if len(spare) > 1 and needed and self._showing(fault, [needed]) else spare[0]
        shorter = [(*settings[:-1], smaller) for smaller in _single_entries(settings[-1])]
        return next(iter(self._showing(fault, shorter)), settings)

    def prove(self, faults: list[Fault], settings: Settings) -> ProvenFault | None:
        """None if the values are to blame, or if plain Helm does not show the fault."""
        fault = faults[0]
        verdict = blame(fault, settings, self.model)
        needs_patch = verdict is Blame.CHART_IF_PATCHED
        if verdict is Blame.VALUES or (needs_patch and not edits_for(fault, settings, self.model, self.reads)):
            return None
        if verdict is Blame.CHART_IF_COMPLETE and (
            self._is_left_to_user(fault, settings) or self._has_companion(fault, settings)
        ):
            return None
        if self._is_supplied_elsewhere(fault, settings):
            return None
        plain = self.renderer.plain(settings)
        if plain.error and fault.kind in (TEMPLATE_ERROR, INVALID_YAML, WRONG_TYPE):
            confirmed = self.judge.faults(plain)[0]
            is_same = fault.kind == TEMPLATE_ERROR or any(each.template in plain.error for each in faults)
            if not is_same:
                return None
            faults = [confirmed] if fault.kind == TEMPLATE_ERROR else faults
        elif fault not in self.judge.faults(plain):
            return None
        edits = self._patch(faults, settings)
        if needs_patch and not edits:
            return None
        return ProvenFault(faults, settings, edits if all(self.can_patch(edit.file) for edit in edits) else ())

    def changes_nothing(self, settings: list[Setting]) -> bool:
        return self._is_as_before(self.renderer.plain(tuple(settings)), with_own_values=True)

    def _showing(self, fault: Fault, sets: list[Settings]) -> list[Settings]:
        showing = {item.settings for item in self.renderer.traced(sets) if fault in self.judge.faults(item)}
        return [settings for settings in sets if settings in showing]

    def _is_supplied_elsewhere(self, fault: Fault, settings: Settings) -> bool:
        """Whether a branch that did not run brings what is absent. Then the chart has it, and the values lack it."""
        name = fault.absent_name
        if not name:
            return False
        (shown,) = self.renderer.traced([settings])

        def supply(rendering: Rendering) -> int:
            if fault.missing:
                return sum(item.name == name and item.kind in fault.message for item in self._objects(rendering))
            return "".join(rendering.texts.values()).count(name)

        def is_left(other: Fault) -> bool:
            is_hidden = other.kind in (INVALID_YAML, WRONG_TYPE)
            return is_hidden or (other.kind, other.absent_name) == (fault.kind, name)

        before, sets = supply(shown), self.probes.beyond(settings, shown.ran)
        if fault.kind == INVALID:
            # A mount and its volume belong behind the same condition. Only another mode, such as a kind, excuses them.
            sets = [way for way in sets if all(map(self.probes.is_choice, set(way) - set(settings)))]
        return any(
            not rendering.refusals
            and supply(rendering) > before
            and not any(map(is_left, self.judge.faults(rendering)))
            for rendering in self.renderer.traced(sets[:_MOST_BRANCHES])
        )

    def _is_left_to_user(self, fault: Fault, settings: Settings) -> bool:
        """Whether a switch only turns off the template of the missing object, or the chart's CI values add that."""
        if fault.kind == "secret-missing" and not self._has_secret([settings, settings[:-1]]):
            return True  # only the user knows what it holds, and the chart makes no attempt at it
        if not fault.missing or settings[-1].value is not True:
            return False
        with_ci = [combined(file, settings) for file in self.probes.ci_files()]
        rendered = {item.settings: item for item in self.renderer.traced([settings, settings[:-1], *with_ci])}

        def templates(sets: Settings, name: str = "") -> set[str]:
            return {item.template for item in self._objects(rendered[sets]) if name in ("", item.name)}

        return bool(templates(settings[:-1], fault.missing) - templates(settings)) or any(
            templates(sets, fault.missing) - templates(settings, fault.missing)
            and fault not in self.judge.faults(rendered[sets])
            for sets in with_ci
        )

    def _has_secret(self, sets: list[Settings]) -> bool:
        return any(item.kind == "Secret" for one in self.renderer.traced(sets) for item in self._objects(one))

    def _objects(self, rendering: Rendering) -> list[RenderedObject]:
        parsed = (self.judge.objects_in(*pair) for pair in rendering.texts.items())
        return [item for items in parsed if isinstance(items, list) for item in items]

    def _has_companion(self, fault: Fault, settings: Settings) -> bool:
        """Whether filling one more value that the template reads, or all those of the same section, cures the fault."""
        template = self.model.file_of(fault.template)
        companions = self.probes.companions("" if fault.kind in REFERENCES else template, settings)
        sets = [(*settings, companion) for companion in companions[:_MOST_COMPANIONS]]
        beside = [companion for companion in companions if companion.path[:-1] == settings[-1].path[:-1]]
        sets += [(*settings, *beside)] if settings[-1].path[:-1] and len(beside) > 1 else []
        # The values may place the workload in the one namespace that the release is meant for.
        if fault.kind == "binding-wrong":
            named = (str(value) for path, value in leaves(self.model.values) if path[-1] == "namespace" and value)
            sets += [combined(settings, [Setting.of(RELEASE_NAMESPACE, name)]) for name in dict.fromkeys(named)]
        for rendering in self.renderer.traced(sets):
            faults = self.judge.faults(rendering)
            is_hidden = rendering.refusals or any(other.kind in (TEMPLATE_ERROR, INVALID_YAML) for other in faults)
            is_switch = isinstance(rendering.settings[-1].value, bool)
            is_there = fault.kind == TEMPLATE_ERROR or fault.template in rendering.texts
            if fault not in faults and is_there and (not is_hidden or (fault.kind == TEMPLATE_ERROR and not is_switch)):
                return True
        return False

    def _patch(self, faults: list[Fault], settings: Settings) -> list[Edit]:
        """The edits cure the fault on a copy, bring no other, and leave the usual output as it was."""
        choices = [edits_for(fault, settings, self.model, self.reads) for fault in faults]
        choices = [[edit for edit in edits if self.can_patch(edit.file)] or edits for edits in choices]
        if not all(choices):
            return []
        attempts = [[edits[min(n, len(edits) - 1)] for edits in choices] for n in range(_MOST_PATCH_ATTEMPTS)]
        attempts.append([edit for edits in choices for edit in reversed(edits)])  # several lines have the same fault
        # The other faults that these values have, with or without the one under test, may stay.
        others = self.renderer.traced([settings, settings[:-1]])
        tolerated = {fault for rendering in others for fault in self.judge.faults(rendering)} - set(faults)
        for edits in dict.fromkeys(tuple({(e.file, e.line): e for e in attempt}.values()) for attempt in attempts):
            files = patched_files(edits, self.model)
            cured = self.renderer.plain(settings, files)
            if cured.refusals:  # the template now runs on, to a value that it requires
                actions = {use.actions[0].id for use in self.reads.uses.values() if use.actions[0].file in files}
                cured = self.renderer.plain(combined(self.probes.required_by(actions), settings), files)
            left = [
                f for f in self.judge.faults(cured) if f in faults or first_impression(f, self.model) != Blame.VALUES
            ]
            is_lost = MARK in settings[-1].as_json and faults[0].kind != TEMPLATE_ERROR and MARK not in str(cured.texts)
            if cured.refusals or is_lost or set(left) - tolerated:
                continue
            uses_own = {True, not self.renderer.options.values.data}
            if all(self._is_as_before(self.renderer.plain((), files, own), own) for own in sorted(uses_own)):
                return list(edits)
        return []

    def _is_as_before(self, rendering: Rendering, with_own_values: bool) -> bool:
        """Fields that differ between any two renders, such as generated passwords, are not compared."""
        first, second = self._usual_outputs if with_own_values else self._default_outputs
        return set(differences(first, self._output(rendering))) <= set(differences(first, second))

    @functools.cached_property
    def _usual_outputs(self) -> list[Object]:
        return [self._output(self.renderer.plain(())) for _ in range(2)]

    @functools.cached_property
    def _default_outputs(self) -> list[Object]:
        return [self._output(self.renderer.plain((), with_own_values=False)) for _ in range(2)]

    def _output(self, rendering: Rendering) -> Object:
        parsed = {name: self.judge.objects_in(name, text) for name, text in rendering.texts.items()}
        objects = {name: items if isinstance(items, str) else [i.obj for i in items] for name, items in parsed.items()}
        return {"renders": not (rendering.error or rendering.refusals), **objects}


def _without(settings: Settings, left_out: list[Setting]) -> Settings:
    return tuple(setting for setting in settings if setting not in left_out)


def _single_entries(setting: Setting) -> Iterator[Setting]:
    value = setting.value
    if isinstance(value, (dict, list)) and len(value) > 1:
        entries = [{key: value[key]} for key in value] if isinstance(value, dict) else [[item] for item in value]
        yield from (replace(setting, as_json=Setting.of((), entry).as_json) for entry in entries[:4])
