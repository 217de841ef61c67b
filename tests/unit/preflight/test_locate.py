# SPDX-License-Identifier: GPL-3.0-or-later
"""From a rendered field back to its template's line and its value."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.fields import parse_field
from ansible_collections.seatrial.k8s.plugins.module_utils._base.findings import Source
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.locate import (
    Locator,
    field_holding,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.rendered import RenderedObject, RenderedRelease
from support.preflight import deployment, write_chart

TEMPLATE = """kind: Deployment
metadata:
  name: {{ .Release.Name }}-worker
---
{{- if .Values.web.enabled }}
kind: Deployment
metadata:
  name: {{ .Release.Name }}-web
spec:
  template:
    spec:
      serviceAccountName: {{ include "account" . }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
      {{- if .Values.proxy }}
      - name: proxy
        image: proxy
      {{- end }}
      - name: main
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
{{- end }}
"""
WEB = deployment(name="demo-web", serviceAccountName="robot")


def locator(folder, files):
    return Locator(RenderedRelease("demo", "shop", chart_dir=str(write_chart(folder, files))))


@pytest.mark.parametrize(
    ("field", "line", "value"),
    [
        ("", 6, "web.enabled"),
        ("spec.template.spec.serviceAccountName", 12, "account.name"),
        ("spec.template.spec.nodeSelector", 14, "nodeSelector"),
        ("spec.template.spec.containers[0].image", 23, "image.tag"),
        ("spec.template.spec.containers[0].resources.limits.cpu", 24, "resources"),
        ("spec.replicas", 9, ""),
    ],
)
def test_a_field_leads_to_its_line_and_value(tmp_path, field, line, value):
    found = locator(tmp_path, {"templates/a.yaml": TEMPLATE, "values.yaml": "account: {name: robot}"})

    source = found.locate(RenderedObject(WEB, "templates/a.yaml"), parse_field(field), prefer="tag")

    assert source == Source("templates/a.yaml", line, value)


def test_a_subcharts_value_goes_under_its_alias(tmp_path):
    files = {
        "Chart.yaml": "name: top\ndependencies: [{name: db, alias: cache}]",
        "charts/db/Chart.yaml": "name: db",
        "charts/db/templates/a.yaml": TEMPLATE,
    }

    source = locator(tmp_path, files).locate(RenderedObject(WEB, "charts/cache/templates/a.yaml"))

    assert (source.line, source.value_path) == (6, "cache.web.enabled")


def test_a_reference_is_found_before_a_namesake():
    workload = deployment(name="main", serviceAccountName="main")

    assert field_holding(workload, "main")[-1] == "serviceAccountName"


@given(st.lists(st.sampled_from(TEMPLATE.splitlines()), max_size=20), st.text("spec.[0]", max_size=12))
def test_any_template_gives_a_line_within_it(lines, field):
    found = Locator(RenderedRelease("demo", "shop"))
    found.files = {"a.yaml": "\n".join(lines).encode()}

    assert (found.locate(RenderedObject(WEB, "a.yaml"), parse_field(field)).line or 0) <= len(lines)
