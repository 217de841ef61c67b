# SPDX-License-Identifier: GPL-3.0-or-later
"""A copy of a chart that renders many sets of values in one run, and notes each branch that it takes.

A Go template has no global variables, so every definition gets a twin that takes the notes as a further argument. The
originals stay for the text that `tpl` runs. In the twins, `fail` and `required` make a note and do not end the run.
"""

from __future__ import annotations

import json
import re
from pathlib import PurePosixPath

from .._clients.helm.chart_files import Files
from .chart_model import ChartModel
from .syntax import Action, Group, Node, Pipeline, Term

MOST_SETS = 32
DRIVER = "templates/seatrial-explore.yaml"  # line N renders set N, so an error names its set
INPUT_KEY = "seatrialExplore"

_NOTES = "$seatrialNotes"
_HELPERS = """
{{ define "seatrial.include" }}{{ include (print "traced:" (index . 1)) . }}{{ end }}

{{ define "seatrial.context" }}
  {{ $context := omit .chart "Subcharts" }}
  {{ $_ := set $context "Values" .values }}{{ $_ := set $context "Release" .release }}
  {{ $_ := set $context "Subcharts" dict }}{{ $_ := set .into .name $context }}
  {{ $_ := set .contexts .scope $context }}
  {{ range $name, $chart := .chart.Subcharts }}
    {{ include "seatrial.context" (dict "chart" $chart "values" (get $.values $name) "release" $.release
       "into" $context.Subcharts "name" $name "contexts" $.contexts "scope" (print $.scope "/" $name)) }}
  {{ end }}
{{ end }}

{{ define "seatrial.render" }}{{ $root := first . }}{{ $number := last . }}
  {{- if not (hasKey $root "input") }}
    {{- $_ := set $root "input" $root.Values.seatrialExplore }}{{ $_ := unset $root.Values "seatrialExplore" }}
  {{- end }}
  {{- if lt $number (len $root.input.sets) }}{{ $set := index $root.input.sets $number }}
    {{- $values := deepCopy $root.Values }}
    {{- range $set.values }}{{ $parent := $values }}
      {{- range initial .path }}
        {{- if not (kindIs "map" (get $parent .)) }}{{ $_ := set $parent . dict }}{{ end }}
        {{- $parent = get $parent . }}
      {{- end }}
      {{- if kindIs "invalid" .value }}{{ $_ := unset $parent (last .path) }}
      {{- else }}{{ $_ := set $parent (last .path) .value }}{{ end }}
    {{- end }}
    {{- $contexts := dict }}{{ $texts := dict }}{{ $missing := list }}
    {{- $notes := dict "ran" dict "failed" dict "required" dict }}
    {{- $_ := include "seatrial.context" (dict "chart" (omit $root "input") "values" $values "into" dict "name" ""
        "release" (mergeOverwrite (deepCopy $root.Release) $set.release) "contexts" $contexts "scope" "") }}
    {{- range $file := $root.input.files }}{{ with get $contexts $file.scope }}
      {{- $_ := set . "Template" (dict "Name" $file.name "BasePath" $file.base) }}
      {{- $_ := set $texts $file.name (include (print "traced:" $file.name) (list $notes "" .)) }}
    {{- end }}{{ end }}
    {{- range $action, $arguments := $notes.required }}{{ $value := last $arguments }}
      {{- if or (kindIs "invalid" $value) (and (kindIs "string" $value) (empty $value)) }}
        {{- $missing = append $missing $action }}
      {{- end }}
    {{- end }}
    {{- $result := dict "texts" $texts "ran" (keys $notes.ran) "refusals" (concat $missing (keys $notes.failed)) }}
    {{- print "# set " (toJson $result | b64enc) }}
  {{- end }}
{{- end }}
"""


def traced_chart(model: ChartModel) -> Files:
    files: Files = {}
    for file, content in model.files.items():
        path = PurePosixPath(file)
        if file not in model.templates:
            if not re.search(r"(^|/)(values\.schema\.json$|crds/)", file) or "/files/" in f"/{file}":
                files[file] = content
        elif model.templates[file].definitions:  # Helm does not render a file whose name starts with _
            files[str(path.with_name(f"_{path.name}"))] = content
    twins = [
        f"{{{{ define {json.dumps(f'traced:{name}', ensure_ascii=False)} }}}}{{{{ {_NOTES} := first . }}}}"
        f"{{{{ $ = last . }}}}{{{{ range slice . 2 }}}}{_body(body)}{{{{ end }}}}{{{{ end }}}}"
        for name, body in model.definitions.items()
    ]
    files["templates/_seatrial-explore.tpl"] = "\n".join([_HELPERS, *twins]).encode()
    lines = (f'{{{{ include "seatrial.render" (list $ {number}) }}}}\n' for number in range(MOST_SETS))
    files[DRIVER] = "".join(lines).encode()
    return files


def _body(body: list[Node]) -> str:
    parts = []
    for node in body:
        if isinstance(node, str):
            parts.append(f'{node} {{{{- "" }}}}' if node.endswith("{") else node)
        elif isinstance(node, Action):
            parts.append(_action(node))
        else:
            for branch in node:
                note = f"{{{{ $seatrialUnused := set {_NOTES}.ran {_name(branch.action)} 1 }}}}"
                parts += [_action(branch.action), note, _body(branch.body)]
            parts.append("{{ end }}")
    return "".join(parts)


def _action(action: Action) -> str:
    if action.keywords == ("template",):
        (name, *first), *others = action.pipeline
        argument = f"({_pipeline([first, *others], action)})" if first else "nil"
        return f'{{{{ template "traced:{str(name)[1:-1]}" (list {_NOTES} "" {argument}) }}}}'
    return f"{{{{ {' '.join((*action.keywords, *action.declaration))} {_pipeline(action.pipeline, action)} }}}}"


def _pipeline(pipeline: Pipeline, action: Action) -> str:
    commands = []
    for function, *terms in pipeline:
        arguments = " ".join(_term(term, action) for term in terms)
        if function == "include":
            commands.append(f'list {_NOTES} {arguments} | include "seatrial.include"')
        elif function == "fail":
            commands.append(f'set {_NOTES}.failed {_name(action)} {arguments} | len | printf "%.0s"')
        elif function == "required":
            name = _name(action)
            commands.append(f"list {arguments} | set {_NOTES}.required {name} | pluck {name} | first | last")
        else:
            commands.append(f"{_term(function, action)} {arguments}")
    return " | ".join(commands)


def _term(term: Term, action: Action) -> str:
    return f"({_pipeline(term.pipeline, action)}){term.fields}" if isinstance(term, Group) else term


def _name(action: Action) -> str:
    return json.dumps(action.id, ensure_ascii=False)
