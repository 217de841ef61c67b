"""Each pair of cases differs in whose fault it is: the chart's, or that of the values we made up or left out."""

import shutil

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.chart_files import read_chart
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.render import RenderOptions
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.runner import Helm
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.api import Exploration, explore
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.batch import Budget
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.blame import Blame, blame
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.chart_model import ChartModel
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.faults import (
    TEMPLATE_ERROR,
    UNKNOWN_FIELD,
    WRONG_TYPE,
    Fault,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._explore.settings import Setting
from support.charts import write_chart

POD = """\
apiVersion: v1
kind: Pod
metadata: {name: demo}
spec:
  containers:
    - name: main
      image: busybox:1.36
      {{- if .Values.feature }}
      envFrom: [{REFERENCE: {name: extra}}]
      {{- end }}
"""


@pytest.fixture
def faulty_values(tmp_path, helm_path):
    def run(*templates, **values):
        chart = write_chart(tmp_path / "chart", *templates, values=values)
        job = Exploration(chart, RenderOptions("demo", "demo"), [], Helm(helm_path), None, Redactor(()), tmp_path)
        report, _ = explore(job, Budget())
        return [finding.values for finding in report.findings]

    return run


def unknown(*path):
    return Fault(UNKNOWN_FIELD, "templates/0.yaml", "", "", path=path)


def wrong_type(given, wanted):
    return Fault(WRONG_TYPE, "templates/0.yaml", "", f"cannot unmarshal {given} into Go struct field of type {wanted}")


@pytest.mark.parametrize(
    ("fault", "name", "value", "verdict"),
    [
        (unknown("nodeAffinity", "nodeAffinity"), "nodeAffinity", {"nodeAffinity": {}}, Blame.CHART_IF_PATCHED),
        (unknown("spec", "nodeAffinity"), "affinity", {"nodeAffinity": {}}, Blame.CHART),
        (unknown("template", "securityContext"), "podSecurityContext", {"runAsUser": 1}, Blame.CHART),
        (unknown("metadata", "sample1-a"), "podLabels", {"sample1-a": "one"}, Blame.CHART),
        (wrong_type("array", "string"), "volume", [{"name": "sample1-a"}], Blame.CHART_IF_PATCHED),
        (wrong_type("string", "int32"), "portName", "sample1", Blame.CHART_IF_PATCHED),
        (wrong_type("bool", "string"), "podLabels", {"sample1-a": "true"}, Blame.CHART),
        (Fault(TEMPLATE_ERROR, "", "error calling semver", ""), "className", "sample1", Blame.CHART_IF_PATCHED),
    ],
)
def test_a_complaint_about_the_shape_of_our_sample_counts_only_with_a_patch(tmp_path, fault, name, value, verdict):
    model = ChartModel(read_chart(write_chart(tmp_path / "chart", "")), {})

    assert blame(fault, (Setting.of((name,), value),), model) is verdict


@pytest.mark.parametrize(("name", "found"), [("extra", []), ("other", [{"feature": True}])])
def test_an_absent_object_is_no_fault_if_another_branch_brings_it(faulty_values, name, found):
    supplier = '{{ if eq .Values.mode "full" }}{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}}{{ end }}'
    pod = POD.replace("REFERENCE", "configMapRef")

    assert faulty_values(pod, supplier.replace("NAME", name), feature=False, mode="small") == found


def test_a_branch_that_only_drops_the_reference_is_no_excuse(faulty_values):
    pod = POD.replace("REFERENCE", "configMapRef").replace(
        ".Values.feature", 'and .Values.feature (ne .Values.mode "full")'
    )
    other = '{{ if eq .Values.mode "full" }}{apiVersion: v1, kind: Secret, metadata: {name: extra-extra}}{{ end }}'

    assert faulty_values(pod, other, feature=False, mode="small") == [{"feature": True}]


@pytest.mark.parametrize(("kind", "found"), [("ConfigMap", []), ("Secret", [{"feature": True}])])
def test_a_secret_is_left_to_the_user_if_the_chart_makes_none(faulty_values, kind, found):
    pod = POD.replace("REFERENCE", "secretRef")

    assert faulty_values(pod, {"apiVersion": "v1", "kind": kind, "metadata": {"name": "own"}}, feature=False) == found


@pytest.mark.parametrize(("key", "found"), [("name", []), ("nmae", [{"feature": True}])])
def test_a_blank_in_a_list_entry_is_for_the_user_to_fill(faulty_values, key, found):
    template = """\
{{- if .Values.feature }}{{ range .Values.policies }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .KEY }}
{{- end }}{{ end }}
"""
    assert faulty_values(template.replace("KEY", key), feature=False, policies=[{"name": ""}]) == found


def test_a_line_is_one_finding_although_a_switch_brings_another_object_with_it(faulty_values):
    widget = """\
apiVersion: example.com/v1
kind: Widget
metadata:
  name: NAME
  labels:
    {{- include "labels" . | nindent 4 }}
"""
    own_line = "    image: {{ .Values.image.tag }}\n"
    helper = '{{ define "labels" }}\nversion: {{ .Values.image.tag }}\n{{ end }}'
    templates = (widget + own_line + helper, "{{ if .Values.feature }}\n" + widget.replace("NAME", "b") + "{{ end }}")

    assert faulty_values(*templates, feature=False, image={"tag": "v1"}) == [{"image": {"tag": 12}}]


@pytest.mark.parametrize(("port", "found"), [("metrics", []), ("other", [{"feature": True}])])
def test_an_absent_port_is_no_fault_if_another_branch_brings_it(faulty_values, port, found):
    template = """\
apiVersion: v1
kind: Service
metadata: {name: demo, labels: {app: demo}}
spec:
  ports:
    - {name: http, port: 80}
    {{- if eq .Values.mode "full" }}
    - {name: PORT, port: 9100}
    {{- end }}
{{- if .Values.feature }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: demo}
spec: {selector: {matchLabels: {app: demo}}, endpoints: [{port: metrics}]}
{{- end }}
"""
    assert faulty_values(template.replace("PORT", port), feature=False, mode="small") == found


@pytest.mark.parametrize(
    ("kind", "api", "found"), [("Database", "example.com/v1", []), ("ConfigMap", "v1", [{"feature": True}])]
)
def test_an_account_that_an_operator_may_create_is_no_fault(faulty_values, kind, api, found):
    pod = POD.replace("      envFrom: [{REFERENCE: {name: extra}}]", "  serviceAccountName: extra")

    assert faulty_values(pod, {"apiVersion": api, "kind": kind, "metadata": {"name": "own"}}, feature=False) == found


@pytest.mark.parametrize(("subject", "found"), [("{{ .Release.Namespace }}", []), ("other", [{"feature": True}])])
def test_a_binding_may_expect_the_release_in_the_namespace_that_the_values_name(faulty_values, subject, found):
    template = """\
{{- if .Values.feature }}
apiVersion: v1
kind: ServiceAccount
metadata: {name: demo, namespace: {{ .Values.namespace }} }
---
apiVersion: v1
kind: Pod
metadata: {name: demo, namespace: {{ .Values.namespace }} }
spec: {serviceAccountName: demo, containers: [{name: main, image: "busybox:1.36"}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: demo}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: demo}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: demo}
subjects: [{kind: ServiceAccount, name: demo, namespace: "SUBJECT"}]
{{- end }}
"""
    assert faulty_values(template.replace("SUBJECT", subject), feature=False, namespace="home") == found


def test_a_fault_that_only_a_patch_proves_is_found_in_a_packaged_subchart_too(tmp_path, helm_path):
    template = """\
apiVersion: example.com/v1
kind: Widget
metadata: {name: demo}
spec:
  {{- with .Values.options }}
  options:
    {{ toYaml . | indent 4 }}
  {{- end }}
"""
    write_chart(tmp_path / "inner", template, name="inner", values={"options": {}})
    chart = write_chart(tmp_path / "chart", dependencies=[{"name": "inner", "version": "1.0.0"}])
    shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "inner")
    (chart / "charts").mkdir()
    (tmp_path / "packed.tar.gz").rename(chart / "charts/inner-1.0.0.tgz")
    job = Exploration(chart, RenderOptions("demo", "demo"), [], Helm(helm_path), None, Redactor(()), tmp_path)

    report, result = explore(job, Budget())

    assert ([finding.source.value_path for finding in report.findings], result["patch"]) == (["inner.options"], "")
