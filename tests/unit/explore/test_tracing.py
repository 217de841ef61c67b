"""The traced copy of a chart must print what the chart itself prints."""

import random

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.chart_files import read_chart
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.render import RenderOptions
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.runner import Helm
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.batch import Budget, Renderer
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.chart_model import ChartModel
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.settings import Setting
from support.charts import write_chart

HELPERS = """\
{{- define "name" }} {{- .name | default "none" -}} {{ end }}
{{ define "plain" }}é{{ end }}
"""
PIECES = (
    "word",
    "{{ with.Values.name }}{{ . }}{{ end }}",
    " ",
    "{ {{- .Values.name }}",
    '{{/* }} " */}}',
    "{{- /* trimmed */ -}}",
    '{{ "}}" }}{{ `"{{` }}',
    "{{ -1 }}{{- 2 -}}",
    '{{ include "name" .Values | upper }}',
    '{{ .Values | include "name" | len }}',
    '{{ template "name" dict "name" (include "plain" .) }}{{ template "plain" }}',
    '{{ (required "needed" .Values.map).key }}{{ .Values.name | required "needed" }}',
    '{{ tpl "{{ include \\"name\\" .Values }}" $ }}',
    "{{ $a := 1 }}{{ if .Values.on }}{{ $a = 2 }}{{ else if .Values.name -}} b {{- else }}c{{ end }}{{ $a }}",
    "{{ range $key, $value := .Values.map }}{{ $key }}={{ . }}{{ $.Release.Name }}{{ break }}{{ end }}",
    "{{ with .Values.absent }}a{{ else }}{{ .Template.Name }}{{ .Chart.Name }}{{ .Values.absent }}{{ end }}",
)


def renderer_for(tmp_path, helm, *templates):
    values = {"name": "a", "on": False, "map": {"key": 1}}
    chart = write_chart(tmp_path / "chart", *templates, values=values, files={"templates/_helpers.tpl": HELPERS})
    return Renderer(Helm(helm), ChartModel(read_chart(chart), {}), RenderOptions("demo", "demo"), tmp_path, Budget())


@pytest.mark.parametrize("helm", ["helm_path", "helm4_path"])
def test_random_templates_print_the_same_when_traced(tmp_path, request, helm):
    pick = random.Random(7).choices
    templates = [f"text: |\n  <{''.join(pick(PIECES, k=6))}>" for _ in range(40)]
    renderer = renderer_for(tmp_path, request.getfixturevalue(helm), *templates)
    sets = [(Setting.of(("on",), True), Setting.of(("map",), {"added": "b"})), ()]

    for traced in renderer.traced(sets):
        assert len(traced.texts) == 40, traced.error
        assert traced.texts == {name: text.strip() for name, text in renderer.plain(traced.settings).texts.items()}


def test_a_set_that_fails_or_is_refused_does_not_cost_the_others(tmp_path, helm_path):
    template = 'name: {{ required "needed" .Values.name | upper }}{{ if .Values.on }}{{ fail "no" }}{{ end }}'
    sets = [(Setting.of(("name",), name),) for name in ("b", 1, "", "c")] + [(Setting.of(("on",), True),)]

    b, number, empty, c, failed = renderer_for(tmp_path, helm_path, template).traced(sets)

    assert [b.texts, c.texts] == [{"templates/0.yaml": "name: B"}, {"templates/0.yaml": "name: C"}]
    assert "wrong type for value" in number.error
    assert [bool(item.refusals) for item in (b, number, empty, c, failed)] == [False, False, True, False, True]
