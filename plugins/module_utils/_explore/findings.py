# SPDX-License-Identifier: GPL-3.0-or-later
"""Proven faults as findings, each with its place in the chart and a command that shows it."""

from __future__ import annotations

import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from .._base.errors import present
from .._base.fields import FieldPath
from .._base.findings import Finding, Fix, ObjectRef, Severity, Source
from .._clients.helm.locate import Locator, field_holding
from .._clients.helm.render import RenderOptions
from .._clients.helm.set_syntax import format_path
from .._judge.wording import cut, listed
from .chart_model import ChartModel
from .faults import INVALID_YAML, LEFT_OUT, REFERENCES, TEMPLATE_ERROR, UNKNOWN_FIELD, Fault
from .patches import places_in, uses_behind
from .probes import LONG_NAME, is_for_every_object
from .proof import ProvenFault
from .reads import Reads
from .settings import RELEASE_NAME, Setting, Settings, applied, as_values

CODES = {
    "value-breaks-render": "With values that the chart offers, a template fails or renders invalid YAML.",
    "value-breaks-object": "With values that the chart offers, it renders an object that is invalid.",
    "value-breaks-reference": "With values that the chart offers, a name, selector or port leads to nothing.",
    "value-partly-applied": "A value that is meant for every object reaches only some of them.",
    "value-without-effect": "A key of the chart's values.yaml is read by no template.",
}

_PATCH = "explore.patch, in the task's result and beside any report"
_NEARBY_LINES = 3
_CODE_OF_KIND = {
    **dict.fromkeys((TEMPLATE_ERROR, INVALID_YAML), "value-breaks-render"),
    **dict.fromkeys(REFERENCES, "value-breaks-reference"),
    LEFT_OUT: "value-partly-applied",
}


@dataclass
class Reporter:
    model: ChartModel
    reads: Reads
    locator: Locator
    options: RenderOptions
    chart_arguments: Sequence[str]  # how the user names the chart and their own values to Helm
    severity: Severity

    def findings(self, proven: list[ProvenFault], without_effect: list[Setting]) -> list[Finding]:
        """Several values can lead to one faulty line. The smallest set stands for them."""
        by_place: dict[object, Finding] = {}
        mended: set[object] = set()
        for item in sorted(proven, key=lambda item: len(item.settings)):
            lines = {(item.settings[-1].path, edit.file, edit.line) for edit in item.edits}
            is_repeated = not mended.isdisjoint(lines)  # a switch has brought one more object with that line
            mended |= lines
            if is_repeated:
                continue
            source = self._source(item)
            subject, kind = item.settings[-1], item.faults[0].kind
            # A value that goes into every object has one fault, in however many templates.
            is_one = subject == LONG_NAME or (kind == "duplicate-key" and is_for_every_object(subject.path))
            finding = self._finding(item, source)
            if not any(_is_same_fault(finding, other) for other in by_place.values()):
                by_place.setdefault(subject.path if is_one else (source.file, source.line), finding)
        return [*by_place.values(), *map(self._without_effect, without_effect)]

    def _finding(self, proven: ProvenFault, source: Source) -> Finding:
        fault, settings = proven.faults[0], proven.settings
        said = f"{source.file} does not render: {fault.detail}." if fault.kind == TEMPLATE_ERROR else fault.message
        said = said[0].lower() + said[1:] if said.startswith(("The ", "A ", "Image ")) else said
        summary = f"With {listed(map(_described, settings))}, {cut(said, 500)}"
        if others := sorted({other.template for other in proven.faults} - {fault.template}):
            summary += f" The same holds for {listed(others)}."
        advice = f"Correct {source.file}, or have the chart refuse these values with a message."
        if fault.kind == LEFT_OUT:
            advice = f"Use {fault.detail} there too."
        elif proven.edits:
            advice = f"Write the line as `{proven.edits[0].text.strip()}`. This was tried, and is in {_PATCH}."
        code, fix = _CODE_OF_KIND.get(fault.kind, "value-breaks-object"), Fix(advice, (self._command(settings),))
        return Finding(code, self.severity, self._chart, summary, fix, source=source, values=as_values(settings))

    def _without_effect(self, setting: Setting) -> Finding:
        name = format_path(setting.path)
        return Finding(
            "value-without-effect",
            self.severity,
            self._chart,
            f"values.yaml offers {name}, but no template reads it, so setting it changes nothing.",
            Fix(f"Use {name} in the templates, or remove it from values.yaml.", (self._command((setting,)),)),
            source=Source("values.yaml", self.model.own_key_lines.get(setting.path), name),
            values=as_values([setting]),
        )

    @property
    def _chart(self) -> ObjectRef:
        return ObjectRef("Chart", self.model.name)

    def _source(self, proven: ProvenFault) -> Source:
        values = [setting.path for setting in proven.settings if setting.is_value]
        file, line = self._place(proven)
        return Source(self.model.template_of(file), line, format_path(values[-1]) if values else "")

    def _place(self, proven: ProvenFault) -> tuple[str, int | None]:
        fault, subject = proven.faults[0], proven.settings[-1]
        if proven.edits:
            return proven.edits[0].file, proven.edits[0].line
        if fault.kind == TEMPLATE_ERROR:
            return ([("Chart.yaml", None), *places_in(fault.message, self.model)])[-1]
        uses = uses_behind(fault, proven.settings, self.model, self.reads)
        is_printed = bool(uses) and uses[0].path[: len(subject.path)] == subject.path
        if fault.kind == UNKNOWN_FIELD and isinstance(subject.value, bool):  # printing a switch brings no field
            is_printed = False
        if uses and ((is_printed and fault.kind not in REFERENCES) or not fault.item):
            actions = uses[0].actions
            action = next((a for a in actions if self.model.open_keys(a.file, a.line)), actions[-1])
            return action.file, action.line
        line = self.locator.locate(fault.item, _field_of(fault)).line if fault.item else None
        return fault.template, line or 1

    def _command(self, settings: Settings) -> str:
        options = applied(self.options, settings)
        words = ["helm", "template", options.name, *self.chart_arguments, "--namespace", options.namespace]
        for setting in (setting for setting in settings if setting.is_value):
            words += ["--set-json", f"{format_path(setting.path)}={json.dumps(setting.value, separators=(',', ':'))}"]
        return shlex.join(words)


def _is_same_fault(one: Finding, other: Finding) -> bool:
    """The server may have several complaints about one block, such as an Ingress backend in an old form."""
    first, second = present(one.source), present(other.source)
    is_near = first.file == second.file and abs((first.line or 0) - (second.line or 0)) <= _NEARBY_LINES
    return is_near and one.values == other.values


def _field_of(fault: Fault) -> FieldPath:
    if fault.item and fault.missing:
        return field_holding(fault.item.obj, fault.missing)
    usual = {"service-selects-nothing": ("spec", "selector"), "service-port-mismatch": ("spec", "ports")}
    return fault.path or usual.get(fault.kind, ("metadata",))


def _described(setting: Setting) -> str:
    if setting.path == RELEASE_NAME:
        return f"a release name of {len(setting.value)} characters"
    if not setting.is_value:
        return "another namespace"
    name = format_path(setting.path)
    return f"{name}={setting.as_json}" if len(setting.as_json) <= 60 else f"{name} filled"
