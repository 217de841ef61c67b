# SPDX-License-Identifier: GPL-3.0-or-later
"""The sets of values to try, in a fixed order."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .._base.fields import value_at
from .._base.objects import grouped
from .._clients.helm.values import leaves
from .chart_model import ChartModel, Keys
from .reads import ITEM, Call, Conditions, Expression, Literal, Reads, Value, values_in
from .samples import MARK, Samples
from .settings import RELEASE_NAME, RELEASE_NAMESPACE, Setting, Settings, combined

Pack = list[Settings]
"""Sets that are first tried as one, and one by one only if that shows something."""

LONG_NAME = Setting.of(RELEASE_NAME, "a-release-whose-name-is-as-long-as-helm-allows-it-now")
_PACK_SIZE = 12
_WAYS_TO_A_VALUE = 3
_TRANSPARENT = ("toString", "int", "int64", "float64", "lower", "upper", "trim", "len", "tpl", "toYaml", "keys")
_SERVICE_TYPES = ("ClusterIP", "NodePort", "LoadBalancer")
_TEXT_MAPS = ("labels", "annotations", "nodeSelector", "env")
_EVERYWHERE = re.compile(r"(namespaceOverride|common(Labels|Annotations)|global\.image(Registry|PullSecrets))$")
_NAMES = re.compile(r"((full)?nameOverride|serviceAccount\.name)$")


class Probes:
    def __init__(self, model: ChartModel, reads: Reads) -> None:
        self._model, self._reads = model, reads
        self.samples = Samples(model, reads)
        paths = (path for path in self.samples.uses if path and ITEM not in path and path not in model.scopes)
        # A helper may accept text as well as a map. The keys of the map are not offered where the default is text.
        self._paths = [path for path in paths if isinstance(value_at(model.values, path[:-1]), (dict, type(None)))]

    def ci_files(self) -> list[Settings]:
        files = (leaves(values) for values in self._model.ci_values())
        return [tuple(Setting.of(tuple(map(str, path)), value) for path, value in file) for file in files]

    def switches(self) -> list[Pack]:
        """Each switch the other way, each choice, and each port moved."""
        sets: list[Settings] = [
            (Setting.of(path, not value_at(self._model.values, path)),) for path in self._model.conditions.values()
        ]
        for path in self._paths:
            current = value_at(self._model.values, path)
            choices = self._model.schema_of(path).get("enum") or []
            if isinstance(current, bool):
                choices = [not current]
            elif current in _SERVICE_TYPES:
                choices = _SERVICE_TYPES
            elif type(current) is int and path[-1] == "port":
                choices = [current + 1]
            sets += [way for choice in choices if choice != current for way in self._ways(Setting.of(path, choice))]
        return [[settings] for settings in _in_order(sets)]

    def fills(self) -> list[Pack]:
        """Each empty value filled, with our sample and with the chart's own example."""
        offers = ((self.samples.filled(path), self.samples.documented(path)) for path in self._open_paths())
        return self._packed(dict.fromkeys(setting for offer in offers for setting in offer if setting))

    def ambiguous_text(self) -> list[Pack]:
        """What users type, and what YAML takes for a number or a boolean unless the template quotes it."""
        tags = (path for path in self._paths if path[-1] == "tag")
        settings = [Setting.of(path, 12) for path in tags if not isinstance(value_at(self._model.values, path), dict)]
        for path in self._open_paths():
            filled = self.samples.filled(path)
            if self.samples.field_of(path) in _TEXT_MAPS and isinstance(filled.value, dict):
                settings.append(Setting.of(path, dict(zip(filled.value, ("true", "1"))), filled.is_guess))
        return self._packed(settings)

    def across(self, openers: Iterable[Settings]) -> list[Pack]:
        """Names and namespaces touch every object, so they are tried with each set that brings further objects."""
        own = [
            path for path in self._paths if not self._model.scope_of(path) and not value_at(self._model.values, path)
        ]
        wide = [self.samples.filled(path) for path in own if is_for_every_object(path)]
        names = [self.samples.filled(path) for path in own if len(path) < 3 and _NAMES.match(".".join(path))]
        groups = ([LONG_NAME], [Setting.of(RELEASE_NAMESPACE, f"{MARK}-namespace"), *names], wide)
        return [[combined(way, [setting]) for setting in group] for way in openers for group in groups if group]

    def to_branches(self, ran: set[str]) -> list[Pack]:
        ways = (self._meet(conditions) for branch, conditions in self._reads.branches.items() if branch not in ran)
        return [[way] for way in _in_order(filter(None, ways))]

    def beyond(self, settings: Settings, ran: Iterable[str]) -> list[Settings]:
        """The settings with what it takes to run each branch that they leave out.

        A choice that only opens the way, such as a workload's kind, may give way to another.
        """
        choices = [s for s in settings[:-1] if self.is_choice(s)]
        fixed = {setting.path: setting for setting in settings if setting not in choices}
        left_out = (self._reads.branches[branch] for branch in sorted(self._reads.branches.keys() - set(ran)))
        ways = (self._solve(Call("and", conditions), True, fixed) or {} for conditions in left_out)
        added = (tuple(s for s in way.values() if s.value != value_at(self._model.values, s.path)) for way in ways)
        return [way for way in _in_order(combined(choices, more, fixed.values()) for more in added) if way != settings]

    def is_choice(self, setting: Setting) -> bool:
        """Whether it takes one mode in the place of another."""
        return isinstance(setting.value, str) and bool(value_at(self._model.values, setting.path))

    def required_by(self, actions: Iterable[str]) -> Settings:
        """The values that these calls of `required` ask for."""
        uses = (use for use in self._reads.uses.values() if "required" in use.functions and ITEM not in use.path)
        return combined(self.samples.filled(use.path) for use in uses if use.path and use.actions[0].id in actions)

    def companions(self, template: str, settings: Settings) -> list[Setting]:
        """The empty values that a template reads (any, if it is not named), those beside the settings first."""
        taken = {setting.path for setting in settings}
        paths = [
            path
            for path in self._paths
            if path not in taken
            and (not value_at(self._model.values, path) or self.samples.completed(path))
            and any(template in ("", use.actions[-1].file) for use in self.samples.uses[path])
            and not self.samples.field_of(path)
        ]
        files = {use.actions[-1].file for path in taken for use in self.samples.uses.get(path, ())}
        paths.sort(key=lambda path: not any(use.actions[-1].file in files for use in self.samples.uses[path]))
        paths.sort(
            key=lambda path: -max(sum(path[:end] == other[:end] for end in range(1, len(path))) for other in taken)
        )
        return [self.samples.completed(path) or self.samples.filled(path) for path in paths]

    def _ways(self, setting: Setting) -> list[Settings]:
        """The setting, behind the conditions of each place that reads it."""
        uses = sorted(self.samples.uses[setting.path], key=lambda use: not use.prints)
        ways = [self._meet(conditions, setting) for conditions in dict.fromkeys(use.conditions for use in uses)]
        return list(dict.fromkeys(filter(None, ways)))[:_WAYS_TO_A_VALUE]

    def _open_paths(self) -> list[Keys]:
        """The values that are empty, and the labels and annotations, to which a user can always add."""
        current = {path: value_at(self._model.values, path) for path in self._paths}
        return [
            path
            for path, value in current.items()
            if value in (None, "", {}, [])
            or (isinstance(value, dict) and self.samples.field_of(path) in ("labels", "annotations"))
        ]

    def _packed(self, subjects: Iterable[Setting]) -> list[Pack]:
        """Values behind the same conditions go together. A guess is more likely to fail, so guesses go apart."""
        sets = [way for subject in subjects for way in self._ways(subject)]
        groups = grouped(((settings[:-1], settings[-1].is_guess), settings) for settings in _in_order(sets))
        packs: list[Pack] = []
        for members in groups.values():
            own: list[Pack] = []
            for settings in members:
                has_room = (p for p in own if len(p) < _PACK_SIZE and all(s[-1].path != settings[-1].path for s in p))
                pack = next(has_room, [])
                if not pack:
                    own.append(pack)
                pack.append(settings)
            packs += own
        return packs

    def _meet(self, conditions: Conditions, subject: Setting | None = None) -> Settings | None:
        fixed = {subject.path: subject} if subject else {}
        found = self._solve(Call("and", conditions), True, fixed)
        if found is None:
            return None
        changed = (s for s in found.values() if s.value != value_at(self._model.values, s.path))
        return combined(changed, fixed.values())

    def _solve(self, test: Expression, wanted: bool, fixed: dict[Keys, Setting]) -> dict[Keys, Setting] | None:
        """`fixed` with the settings that give the test this outcome. A test that is not understood is left alone."""
        if isinstance(test, Value):
            return self._make(test.path, wanted, fixed)
        if isinstance(test, Literal):
            return fixed if bool(test.value) == wanted else None
        if not isinstance(test, Call) or not test.arguments:
            return fixed
        function, arguments = test.function, test.arguments
        if function in ("not", "empty", *_TRANSPARENT):
            return self._solve(arguments[0], wanted == (function in _TRANSPARENT), fixed)
        if function not in ("and", "or", "default", "coalesce", "included", "merge", "concat"):
            return self._compare(test, wanted, fixed)
        if (function == "and") != wanted:
            ways = (self._solve(argument, wanted, fixed) for argument in sorted(arguments, key=_reads_nothing))
            return min((way for way in ways if way is not None), key=self._cost, default=None)
        found: dict[Keys, Setting] | None = fixed
        for argument in arguments:
            found = None if found is None else self._solve(argument, wanted, found)
        return found

    def _make(self, path: Keys, wanted: bool, fixed: dict[Keys, Setting]) -> dict[Keys, Setting] | None:
        if ITEM in path or path in self._model.scopes:
            return fixed
        current = fixed[path].value if path in fixed else value_at(self._model.values, path)
        has_filled_key = any(other[: len(path)] == path and fixed[other].value for other in fixed if other != path)
        if has_filled_key or path in fixed:
            return fixed if bool(current or has_filled_key) == wanted else None
        if bool(current) == wanted:
            return {**fixed, path: Setting.of(path, current)}
        empty = None if isinstance(current, dict) else type(current)()
        return {**fixed, path: self.samples.filled(path) if wanted else Setting.of(path, empty, empty is not False)}

    def _compare(self, test: Call, wanted: bool, fixed: dict[Keys, Setting]) -> dict[Keys, Setting] | None:
        literals = [argument.value for argument in test.arguments if isinstance(argument, Literal)]
        paths = [path for path, _ in values_in(test) if path and ITEM not in path]
        if not literals or not paths:
            return fixed
        path, literal, function = paths[-1], literals[0], test.function
        current = fixed[path].value if path in fixed else value_at(self._model.values, path)
        if function == "hasKey":
            return self._make((*path, str(literal)), True, fixed) if wanted else fixed
        if function == "gt" and wanted and type(literal) is int:
            if type(current) is not int:
                return self._make(path, True, fixed)
            return fixed if current > literal else {**fixed, path: Setting.of(path, literal + 1)}
        if function not in ("eq", "ne", "contains") or isinstance(current, (dict, list)):
            return fixed
        is_equal = str(current).lower() in (str(choice).lower() for choice in literals)
        if is_equal == (wanted == (function != "ne")):
            return fixed
        if path in fixed:
            return None
        if isinstance(current, bool):
            return {**fixed, path: Setting.of(path, not current)}
        # A comparison that goes through a function, such as `lower` or `kindOf`, does not show the value itself.
        is_direct = Value(path) in test.arguments and literal != ""
        return {**fixed, path: Setting.of(path, MARK if is_equal else literal, is_equal or not is_direct)}

    def _cost(self, way: dict[Keys, Setting]) -> int:
        return sum(1 + s.is_guess for s in way.values() if s.value != value_at(self._model.values, s.path))


def is_for_every_object(path: Keys) -> bool:
    return bool(_EVERYWHERE.match(".".join(path)))


def _reads_nothing(test: Expression) -> bool:
    return not any(values_in(test))


def _in_order(sets: Iterable[Settings]) -> list[Settings]:
    return sorted(dict.fromkeys(sets), key=len)
