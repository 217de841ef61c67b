"""The explore stage against a real API server, and the playbooks that run it."""

import json
import shlex
import subprocess

import pytest

from support.charts import helm_verify, write_chart
from support.explored_chart import FAULTS, chart_with_incomplete_values, explored_chart


@pytest.fixture
def explore(kubeconfig, helm_path):
    def run(chart, **more):
        options = {"kubeconfig": kubeconfig, "binary_path": helm_path, "explore_timeout": 0, **more}
        return helm_verify(chart_ref=chart, stages=["explore"], **options)

    return run


def by_value(result):
    found = {finding["source"]["value_path"]: finding for finding in result["findings"]}
    assert len(found) == len(result["findings"]), result["text"]
    return found


@pytest.mark.parametrize("helm", ["helm_path", "helm4_path"])
def test_a_sound_chart_has_no_finding_although_it_refuses_or_cannot_use_some_values(explore, tmp_path, request, helm):
    result = explore(explored_chart(tmp_path / "chart"), binary_path=request.getfixturevalue(helm))

    assert (result["verdict"], result["findings"]) == ("passed", [])
    coverage = result["explore"]["coverage"]
    assert (coverage["branches"], coverage["own_values"], coverage["reached"]) == (11, 2, 10)
    assert [(file["file"], file["never_run"]) for file in coverage["files"] if file["never_run"]] == [
        ("templates/deployment.yaml", [[1, 1]])
    ]


def test_each_planted_fault_is_one_finding_and_the_patch_cures_the_mechanical_ones(explore, tmp_path, helm_path):
    chart = explored_chart(tmp_path / "repository/my chart", *FAULTS, more_values="replicas: 1\n")
    before = {path: path.read_bytes() for path in chart.rglob("*") if path.is_file()}

    result = explore(chart)

    found = by_value(result)
    assert {value: (f["code"], f["source"]["file"], f["source"]["line"]) for value, f in found.items()} == {
        "service.annotations": ("value-breaks-render", "templates/service.yaml", 9),
        "ingress.enabled": ("value-breaks-render", "templates/ingress.yaml", 7),
        "image.tag": ("value-breaks-render", "templates/deployment.yaml", 21),
        "resources": ("value-breaks-object", "templates/deployment.yaml", 32),
        "podLabels": ("value-breaks-object", "templates/deployment.yaml", 15),
        "cache.enabled": ("value-breaks-object", "templates/deployment.yaml", 36),
        "existingSecret": ("value-breaks-reference", "templates/deployment.yaml", 26),
        "commonLabels": ("value-partly-applied", "templates/claim.yaml", 4),
        "replicas": ("value-without-effect", "values.yaml", 23),
    }
    assert result["verdict"] == "passed"
    assert found["cache.enabled"]["values"] == {"cache": {"enabled": True}}
    assert list(found["podLabels"]["values"]["podLabels"].values()) == ["true"]
    _, *arguments = shlex.split(found["service.annotations"]["fix"]["commands"][0])
    assert (
        "YAML parse error"
        in subprocess.run([helm_path, *arguments], capture_output=True, text=True, check=False).stderr
    )
    assert before == {path: path.read_bytes() for path in chart.rglob("*") if path.is_file()}

    subprocess.run(["git", "init", "-q", chart.parent], check=True)
    subprocess.run(["git", "apply"], input=result["explore"]["patch"], text=True, cwd=chart, check=True)
    assert set(by_value(explore(chart))) == {"cache.enabled", "existingSecret", "commonLabels", "replicas"}


def test_a_subchart_that_is_off_is_explored_under_its_alias_and_secrets_stay_masked(explore, tmp_path):
    dependency = {"name": "inner", "alias": "store", "version": "1.0.0", "condition": "store.enabled"}
    parent = tmp_path / "parent"
    explored_chart(parent / "charts/inner", "resources", name="inner")
    (parent / "Chart.yaml").write_text(
        json.dumps({"apiVersion": "v2", "name": "parent", "version": "1.0.0", "dependencies": [dependency]})
    )
    (parent / "values.yaml").write_text("store: {enabled: false}\n")

    result = explore(parent, release_values={"store": {"password": "x7Kp2mQ9-zebra"}})

    (finding,) = result["findings"]
    assert finding["source"]["value_path"] == "store.resources"
    assert finding["values"] == {"store": {"enabled": True, "resources": {"limits": {"memory": "8Gi"}}}}
    assert "charts/inner/templates/deployment.yaml" in result["explore"]["patch"]
    assert "x7Kp2mQ9" not in json.dumps(result)


def test_what_the_time_leaves_untried_is_counted(explore, tmp_path):
    result = explore(explored_chart(tmp_path / "chart", "resources"), explore_timeout="1ms")

    assert result["explore"]["untried"] > 10
    assert not result["explore"]["complete"]
    assert result["verdict"] == "incomplete" and "sets of values" in result["not_checked"][0]["what"]


@pytest.mark.slow
def test_the_playbook_fails_on_a_finding_and_says_that_it_had_no_cluster(run_playbook, tmp_path):
    chart = explored_chart(tmp_path / "chart", "service.annotations")
    variables = {"explore_chart": str(chart), "explore_cluster": "false"}

    done = run_playbook("seatrial.k8s.explore", variables=variables)

    assert done.returncode, done.stdout
    report = json.loads((tmp_path / "reports/report.json").read_text())
    assert [(f["severity"], f["source"]["value_path"]) for f in report["findings"]] == [
        ("error", "service.annotations")
    ]
    assert "only rendered" in report["not_checked"][0]["reason"]
    assert "legacy is no longer supported" in (tmp_path / "reports/report.html").read_text()

    subprocess.run(["git", "apply", tmp_path / "reports/explore.patch"], cwd=chart, check=True)
    done = run_playbook("seatrial.k8s.explore", variables=variables)
    assert done.returncode == 0, done.stdout
    assert not (tmp_path / "reports/explore.patch").exists()


@pytest.mark.slow
def test_the_charts_playbook_explores_each_case_beside_its_install(run_playbook, kubeconfig, tmp_path):
    explored_chart(tmp_path / "charts/sound", name="sound")
    shop = explored_chart(tmp_path / "charts/shop", "service.annotations", "commonLabels", name="shop")
    (shop / "ci").mkdir()
    (shop / "ci/seatrial.yaml").write_text("waivers: [{code: value-partly-applied, reason: It is known.}]\n")
    variables = {
        "charts_all": True,
        "charts_stages": "explore,install,health,uninstall",
        "chart_install_explore_severity": "error",
        "cluster_setup_provider": "existing",
        "cluster_setup_kubeconfig": kubeconfig,
    }

    done = run_playbook("seatrial.k8s.charts", variables=variables)

    cases = json.loads((tmp_path / "reports/report.json").read_text())["cases"]
    assert {case["name"]: case["verdict"] for case in cases} == {"charts/shop": "failed", "charts/sound": "passed"}
    assert done.returncode and "value-breaks-render" in done.stdout, done.stdout
    (patch,) = tmp_path.glob("reports/cases/*/explore.patch")
    report = json.loads(patch.with_name("report.json").read_text())
    assert [finding["code"] for finding in report["findings"]] == ["value-breaks-render"]
    subprocess.run(["git", "apply", patch], cwd=shop, check=True)


@pytest.mark.slow
def test_the_role_chart_install_explores_and_returns_the_patch(run_playbook, kubeconfig, namespace, kubectl, tmp_path):
    chart = explored_chart(tmp_path / "chart", "service.annotations")
    variables = {
        "chart_install_chart_ref": str(chart),
        "chart_install_stages": ["explore", "install", "health"],
        "chart_install_release_namespace": namespace,
        "chart_install_kubeconfig": kubeconfig,
    }
    save = {"copy": {"content": "{{ chart_install_result.explore.patch }}", "dest": str(tmp_path / "saved.patch")}}
    play = {"hosts": "localhost", "gather_facts": False, "roles": ["seatrial.k8s.chart_install"], "tasks": [save]}

    done = run_playbook([play], variables=variables)

    assert done.returncode == 0 and "WARNING Chart demo (value-breaks-render)" in done.stdout, done.stdout
    assert kubectl("get", "-n", namespace, "-o", "name", "deployments") == "deployment.apps/demo\n"
    subprocess.run(["git", "apply", tmp_path / "saved.patch"], cwd=chart, check=True)


def test_beside_an_install_the_findings_are_warnings(kubeconfig, helm_path, namespace, tmp_path):
    result = helm_verify(
        chart_ref=explored_chart(tmp_path / "chart", "cache.enabled"),
        stages=["explore", "install", "health", "uninstall"],
        kubeconfig=kubeconfig,
        binary_path=helm_path,
        release_namespace=namespace,
    )

    assert [(stage["name"], stage["status"]) for stage in result["stages"]] == [
        (name, "passed") for name in ("explore", "install", "health", "uninstall")
    ]
    assert [(f["severity"], f["source"]["value_path"]) for f in result["findings"] if f["stage"] == "explore"] == [
        ("warning", "cache.enabled")
    ]


def test_a_wrong_reference_is_found_when_it_is_the_only_fault(explore, tmp_path):
    (finding,) = explore(explored_chart(tmp_path / "chart", "existingSecret"))["findings"]

    assert list(finding["values"]) == ["existingSecret"]


def test_a_field_that_a_switch_brings_is_placed_at_its_own_line(explore, tmp_path):
    template = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: demo}
data:
  debug: {{ .Values.debug | quote }}
{{- if .Values.debug }}
items: [a]
{{- end }}
"""
    (finding,) = explore(write_chart(tmp_path / "chart", template, values={"debug": False}))["findings"]

    assert finding["source"]["line"] == 7


def test_ci_values_that_add_another_kind_of_that_name_do_not_excuse_a_missing_object(explore, tmp_path):
    pod = """\
apiVersion: v1
kind: Pod
metadata: {name: demo}
spec:
  containers: [{name: main, image: "busybox:1.36"}]
  {{- if .Values.account }}
  serviceAccountName: demo
  {{- end }}
"""
    secret = "{{ if .Values.data.user }}{apiVersion: v1, kind: Secret, metadata: {name: demo}}{{ end }}"
    values, files = {"account": False, "data": {}}, {"ci/a-values.yaml": {"data": {"user": "a"}}}

    (finding,) = explore(write_chart(tmp_path / "chart", pod, secret, values=values, files=files))["findings"]

    assert finding["values"] == {"account": True}


def test_no_value_is_shaped_after_a_wrong_scope_or_the_list_around_its_entry(explore, tmp_path):
    pod = """\
apiVersion: v1
kind: Pod
metadata:
  name: demo
  {{- with .Values.podAnnotations }}
  annotations:
    checksum: {{ include "checksum" . }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  containers: [{name: main, image: "busybox:1.36"}]
  {{- if .Values.disk }}
  volumes:
    - name: data
      {{- toYaml .Values.disk | nindent 6 }}
  {{- end }}
"""
    helper = '{{ define "checksum" }}{{ if .Values.config.on }}{{ .Chart.Name }}{{ end }}{{ end }}'
    files = {"templates/_helpers.tpl": helper}
    chart = write_chart(tmp_path / "chart", pod, values={"podAnnotations": {}, "config": {"on": False}}, files=files)

    (finding,) = explore(chart)["findings"]

    assert finding["source"]["value_path"] == "podAnnotations" and "Values" not in json.dumps(finding["values"])


def test_a_mount_that_lacks_the_condition_of_its_volume_is_a_finding(explore, tmp_path):
    pod = """\
apiVersion: v1
kind: Pod
metadata: {name: demo}
spec:
  containers:
    - name: main
      image: busybox:1.36
      {{- if .Values.proxy }}
      volumeMounts: [{name: rules, mountPath: /rules}]
      {{- end }}
  {{- if and .Values.proxy .Values.rules }}
  volumes: [{name: rules, emptyDir: {}}]
  {{- end }}
"""
    (finding,) = explore(write_chart(tmp_path / "chart", pod, values={"proxy": False, "rules": {}}))["findings"]

    assert finding["values"] == {"proxy": True}


def test_values_that_need_more_or_that_we_guessed_are_no_findings(explore, tmp_path):
    result = explore(chart_with_incomplete_values(tmp_path / "chart"))

    assert (result["findings"], result["explore"]["complete"]) == ([], True), result["text"]


def test_an_object_without_a_name_is_one_finding(explore, tmp_path):
    template = """\
{apiVersion: v1, kind: ConfigMap, metadata: {name: demo}}
{{- if .Values.more }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .name }}
{{- end }}
"""
    (finding,) = explore(write_chart(tmp_path / "chart", template, values={"more": False}))["findings"]

    assert (finding["values"], finding["source"]["line"]) == ({"more": True}, 6)
