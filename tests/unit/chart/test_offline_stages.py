"""Lint and render with a real Helm and no cluster, and bad input."""

import io
import json
import tarfile

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from support.charts import MESSAGE, deployment, found, helm_verify, hook, statuses, thing, write_chart

SCHEMA = json.dumps({"properties": {"size": {"type": "integer"}}, "required": ["owner"]})
READER = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: reader
  labels: {{ toJson .Values.labels }}
data:
  tag: {{ .Values.image.tag | quote }}
  {{- with .Values.service }}
  port: {{ .port | quote }}
  {{- end }}
  {{- if .Values.ingress.enabled }}
  host: {{ .Values.ingress.host }}
  more: {{ toJson .Values.ingress.annotations }}
  {{- end }}
"""
DEFAULTS = {"image": {"tag": "1"}, "service": {"port": 80}, "ingress": {"enabled": False}, "labels": {"team": "a"}}


@pytest.fixture
def chart(tmp_path):
    return tmp_path / "my chart"


@pytest.fixture
def check(chart, helm_path):
    def run(**options):
        offline = {"stages": ["lint", "render"], "kube_version": "1.34.0", "binary_path": helm_path}
        return helm_verify(**{"chart_ref": chart, **offline, **options})

    return run


@pytest.mark.parametrize("helm", ["helm_path", "helm4_path"])
@pytest.mark.parametrize(
    ("template", "more", "expected"),
    [
        (
            'a: 1\nb: {{ required "say who" .Values.owner }}',
            {},
            [("value-required", {"file": "templates/0.yaml", "line": 2, "value_path": "owner"})],
        ),
        (
            "a: {{ .Values.db.host }}",
            {},
            [("template-error", {"file": "templates/0.yaml", "line": 1, "value_path": "db.host"})],
        ),
        ("a: 1\n b: : x", {}, [("template-error", {"file": "templates/0.yaml"})]),
        (MESSAGE, {"kubeVersion": "<1.20.0"}, [("kube-version-mismatch", {"file": "Chart.yaml"})]),
        (MESSAGE, {"files": {"values.yaml": "a: ["}}, [("chart-invalid", {"file": "values.yaml"})]),
        (MESSAGE, {"files": {"Chart.yaml": "name: ["}}, [("chart-invalid", {"file": "Chart.yaml"})]),
        (
            MESSAGE,
            {"values": {"size": "big"}, "files": {"values.schema.json": SCHEMA}},
            [("value-breaks-schema", {"file": "values.schema.json", "value_path": path}) for path in ("owner", "size")],
        ),
    ],
)
def test_a_fault_is_named_once_and_located(check, chart, request, helm, template, more, expected):
    write_chart(chart, template, **more)
    result = check(binary_path=request.getfixturevalue(helm))
    assert result["verdict"] == "failed"
    assert sorted(((item["code"], item["source"]) for item in result["findings"]), key=str) == expected


def test_lint_warns_of_an_old_api_only_where_the_target_gets_it(check, chart):
    version = '{{ ternary "v1" "v1beta1" (.Capabilities.APIVersions.Has "policy/v1/PodDisruptionBudget") }}'
    write_chart(chart, f"apiVersion: policy/{version}\nkind: PodDisruptionBudget\nmetadata: {{name: web}}")
    assert found(check()) == {("helm-lint", "demo")}
    assert found(check(api_versions=["policy/v1/PodDisruptionBudget"])) == set()


def test_a_subchart_that_chart_yaml_does_not_list_is_only_a_warning(check, chart):
    write_chart(chart, MESSAGE)
    write_chart(chart / "charts/db", thing("Secret", "db"), name="db")
    result = check()
    assert (result["verdict"], found(result)) == ("passed", {("helm-lint", "demo")})


def test_duplicates_and_incomplete_objects(check, chart):
    twice = thing("Secret", "twice")
    write_chart(chart, MESSAGE + "  text: again\n", twice, twice, "kind: Service\nmetadata: {name: bare}")
    result = check(stages=["render"])
    assert found(result, "error") == {("duplicate-object", "twice"), ("object-incomplete", "bare")}
    assert found(result, "warning") == {("duplicate-key", "message")}


def test_values_that_the_chart_never_reads(check, chart):
    write_chart(chart / "charts/db", MESSAGE, name="db")
    dependency = {"name": "db", "version": "1.0.0", "alias": "store", "condition": "store.enabled"}
    write_chart(chart, READER, values=DEFAULTS, dependencies=[dependency])
    values = {
        "image": {"tag": "2", "tga": "2"},
        "service": {"prot": 1, "port": 2},
        "ingres": {"enabled": True, "host": "x"},
        "ingress": {"host": "off", "annotations": {"any": "thing"}},
        "labels": {"teams": "b"},
        "store": {"enabled": True, "message": "hi", "unknown": 1},
    }
    result = check(stages=["render"], release_values=values)
    fixes = {item["source"]["value_path"]: item["fix"]["description"] for item in result["findings"]}
    assert set(fixes) == {"image.tga", "service.prot", "ingres", "store.unknown"}
    assert (fixes["ingres"], fixes["service.prot"]) == ("Rename it to ingress.", "Rename it to service.port.")
    assert result["verdict"] == "passed"


def test_the_result_describes_the_chart_and_hides_what_may_be_secret(check, chart):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n  url: x:{{ .Values.word }}@db\n"
    write_chart(chart, MESSAGE, secret, name="My_App", files={"templates/v.yaml": "# {{ .Values.apiToken }}"})
    values = {"message": "hi", "word": "sesame", "apiToken": "t"}
    assert check(stages=["render"], release_values=values)["overridden"] == [{"key": key} for key in values]
    result = check(stages=["render"], release_values=values, show_values=True)
    assert result["overridden"] == [{"key": "message", "value": "hi"}, {"key": "word"}, {"key": "apiToken"}]
    assert (result["release"]["name"], result["release"]["namespace"]) == ("my-app", "my-app")
    assert result["inventory"]["kinds"] == {"ConfigMap": 1, "Secret": 1}


def test_a_waiver_covers_its_code_and_object_only(check, chart):
    write_chart(chart, *[thing("Secret", name) for name in "aabb"])
    waiver = {"code": "duplicate-object", "object": {"kind": "secret", "name": "a"}, "reason": "known"}
    assert found(check(stages=["render"], waivers=[waiver])) == {("duplicate-object", "b")}
    result = check(stages=["render"], waivers=[{**waiver, "object": "Secret/*"}])
    assert (result["verdict"], [item["reason"] for item in result["waived"]]) == ("passed", ["known", "known"])


def test_manifests_and_kustomize_folders_take_a_charts_place(check, tmp_path):
    (tmp_path / "base").mkdir()
    (tmp_path / "base/web.json").write_text(json.dumps(deployment()))
    assert statuses(check(chart_ref=tmp_path / "base")) == {"lint": "skipped", "render": "passed"}
    (tmp_path / "base/kustomization.yaml").write_text("resources: [web.json]\nnamePrefix: test-")
    assert check(chart_ref=tmp_path / "base")["inventory"]["objects"][0]["name"] == "test-web"
    (tmp_path / "broken.yaml").write_text("a: 1\n---\nb: [\n")
    assert "line 4" in check(chart_ref=tmp_path / "broken.yaml")["findings"][0]["summary"]


def test_without_a_cluster_preflight_is_not_checked(check, chart):
    write_chart(chart, MESSAGE)
    result = check(stages=["render", "preflight"], kubeconfig={"apiVersion": "v1", "kind": "Config"})
    assert (result["verdict"], statuses(result)["render"]) == ("incomplete", "passed")


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"chart_ref": "no/such/chart"}, "does not exist"),
        ({"stages": ["lnit"]}, "Did you mean 'lint'"),
        ({"timeout": "soon"}, "not a duration"),
        ({"kube_version": "newest"}, "not a version"),
        ({"release_name": "Not Valid"}, "not valid"),
        ({"binary_path": "/no/such/helm"}, "cannot be run"),
        ({"values_files": ["/no/such/values.yaml"]}, "cannot be read"),
        ({"values_files": [{"name": "v.yaml", "content": "a: 1\nb: ["}]}, "v.yaml, line 3, is not valid YAML"),
        ({"values_files": [{"name": "v.yaml", "content": "- a"}]}, "must hold a YAML mapping"),
        ({"set_values": [{"value": "no-equals"}]}, "key=value is expected"),
        ({"waivers": [{"code": "x"}]}, "has no reason"),
        ({"prerequisites": [{"chart_rev": "x"}]}, "Did you mean 'chart_ref'"),
        ({"upgrade_from": "1.0.0"}, "a local chart has only one"),
        ({"stages": ["install"], "kubeconfig": {"apiVersion": "v1", "kind": "Config"}}, "no current context"),
    ],
)
def test_bad_input_gets_one_sentence(check, chart, options, said):
    write_chart(chart, MESSAGE)
    try:
        message = check(**options)["msg"]
    except SeatrialError as error:
        message = str(error)
    assert said in message and "\n" not in message


@pytest.mark.parametrize(
    ("member", "cut", "said"), [("a/Chart.yaml", 30, "not a whole"), ("a/../../x", None, "outside")]
)
def test_a_bad_archive_is_refused(check, tmp_path, member, cut, said):
    raw = io.BytesIO()
    with tarfile.open(fileobj=raw, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo(member))
    (tmp_path / "a-1.0.0.tgz").write_bytes(raw.getvalue()[:cut])
    assert said in check(chart_ref=tmp_path / "a-1.0.0.tgz")["msg"]


@pytest.mark.parametrize("helm", ["helm_path", "helm4_path"])
def test_an_object_that_helm_drops_for_its_hook_annotation_is_named(check, chart, request, helm):
    dropped = [hook("post-instal", "migrate"), hook("pre-install, tests", "probe"), hook("crd-install", "legacy")]
    write_chart(chart, MESSAGE, hook("test-success", "sound"), *dropped)
    result = check(stages=["render"], binary_path=request.getfixturevalue(helm))
    assert found(result, "error") == {("hook-unknown", "migrate"), ("hook-unknown", "probe")}
    assert found(result, "warning") == {("hook-unknown", "legacy")}
    first = result["findings"][0]
    assert first["source"] == {"file": "templates/2.yaml"} and "post-install" in first["fix"]["description"][-20:]


def test_a_hook_annotation_from_the_values_is_reported_on_the_chart(check, chart):
    write_chart(chart, MESSAGE, "{{ toYaml .Values.extra }}")
    result = check(stages=["render"], release_values={"extra": hook("tset", "probe")})
    assert found(result) == {("hook-unknown", "demo")}


def test_a_chart_that_renders_nothing_and_a_value_that_it_never_reads_draw_warnings(check, chart):
    write_chart(chart, "{{ if .Values.enabled }}{{ end }}")
    result = check(stages=["render"], release_values={"enabeld": True})
    assert found(result, "warning") == {("nothing-rendered", "demo"), ("value-unread", "demo")}
