"""Stateful workloads, references and versions: what is refused, and what is written."""

import ast
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold import compatibility, python_code
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.declaration import read_project
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.loading import load_scenarios
from support import declarations
from support.operators import edit, files_in, memcached, scaffold, stateful, write_format_1

TEXT = {"type": "string"}


def api(version="v1", kind="Thing", **keys):
    return {"group": "db", "version": version, "kind": kind, **keys}


def pods(**keys):
    return api(spec={"text": TEXT}, workload={"image": "busybox", **keys})


def renamed(kind, stored):
    specs = {"v1": {"a": TEXT}, "v2": {"b": {**TEXT, "renamed_from": "a"}}}
    return [api(version, kind, spec=spec, storage=version == stored) for version, spec in specs.items()]


@pytest.mark.parametrize(
    ("apis", "reason"),
    [
        ([pods(volumes=[{"name": "data", "mount": "/data"}])], "set kind: StatefulSet"),
        ([pods(kind="Job", port=80)], "is for a Deployment or a StatefulSet"),
        ([pods(kind="Job", volumes=[{"name": "a", "mount": "/a", "size_from": "text"}])], "of type quantity"),
        ([pods(secrets=[{"name": "a", "env": "A"}], env={"A": "1"})], "environment variable A twice"),
        ([pods(env={"A": {"from_spec": ""}})], "from_spec is empty"),
        ([pods(config=[{"name": "a", "mount": "/a", "files": {"../b": ""}}])], "names of files"),
        ([api(spec={"x": {"type": "quantity", "default": "1GB"}})], "not of type quantity"),
        ([api(spec={"x": {"type": "duration", "default": "1d"}})], "not of type duration"),
        ([api(spec={"x": {"type": "array", "items": {"type": "quantity", "description": "a"}}})], "put them on x"),
        ([api(spec={"x": {"type": "reference", "kind": "Thnig"}})], "Did you mean 'Thing'?"),
        ([api(spec={"x": {"type": "reference", "kind": "Thing", "required": True}})], "wait for each other"),
        ([api(spec={"b": {**TEXT, "renamed_from": "a"}})], "the version before lacks"),
        ([api(spec={"a": TEXT}), api("v2", spec={"b": {"type": "integer", "renamed_from": "a"}})], "another type"),
        ([*renamed("Thing", stored="v1"), *renamed("Other", stored="v2")], "convert in a circle"),
    ],
)
def test_a_bad_declaration_is_refused_with_its_reason(apis, reason):
    with pytest.raises(SeatrialError, match=re.escape(reason)):
        read_project({"name": "op", "domain": "example.com", "apis": apis})


@given(st.lists(declarations.text).map("\n".join))
def test_a_script_keeps_its_text_in_python(script):
    assert ast.literal_eval(python_code.exploded([script], " " * 80)) == [script]


def test_a_field_is_followed_through_every_rename():
    assert read_project(stateful()).apis[0].conversion.to_stored == {
        "spec.size": "replicas",
        "spec.legacy": "",
        "spec.timeout": "",
        "spec.users": "accounts",
        "spec.users[*].login": "name",
        "spec.users[*].shell": "",
    }


@pytest.mark.parametrize("language", ["go", "python"])
def test_an_immutable_field_cannot_be_changed_under_its_old_name(tmp_path, language):
    old = {"name": TEXT, "disk": {"type": "object", "properties": {"kind": TEXT, "note": TEXT}}}
    inner = {"class": {**TEXT, "immutable": True, "renamed_from": "kind"}, "note": TEXT}
    new = {
        "id": {**TEXT, "immutable": True, "renamed_from": "name"},
        "storage": {"type": "object", "renamed_from": "disk", "properties": inner},
    }
    apis = [api(spec=old), api("v2", storage=True, spec=new)]
    scaffold(tmp_path, {"language": language, "name": "op", "domain": "example.com", "apis": apis})

    crd = yaml.safe_load((tmp_path / "config/crd/bases/db.example.com_things.yaml").read_text())
    fields = crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
    rules = {
        name: [rule["rule"] for rule in schema.get("x-kubernetes-validations", ())]
        for name, schema in {**fields, **fields["disk"]["properties"]}.items()
    }
    assert rules == {
        "name": ["self == oldSelf"],
        "disk": ["!has(oldSelf.kind) || has(self.kind)"],
        "kind": ["self == oldSelf"],
        "note": [],
    }


def test_a_renamed_field_is_lost_only_without_its_old_version():
    def served(apis):
        return compatibility.served_fields(read_project({"name": "op", "domain": "example.com", "apis": apis}))

    def lost(apis):
        before = served([api(spec={"a": TEXT})])
        return list(compatibility.lost_with_stored_version(before, served(apis), "things.db.example.com", "v1", "v2"))

    assert lost(renamed("Thing", stored="v2")) == []
    assert "lacks spec.a" in lost([api("v2", spec={"b": TEXT})])[0]


def test_a_required_field_that_no_conversion_fills_draws_a_warning():
    apis = [api(), api("v2", storage=True, spec={"b": {**TEXT, "required": True}})]
    (warning,) = compatibility.unfilled_by_conversion(read_project({"name": "op", "domain": "a.example", "apis": apis}))
    assert warning.startswith("spec.b is required in Thing v2")


def test_a_scenario_creates_what_its_sample_refers_to_first(tmp_path):
    declaration = stateful()
    declaration["apis"][2]["sample"] = {"token": {"name": "given", "key": "token"}}
    scaffold(tmp_path, declaration)
    steps = yaml.safe_load((tmp_path / "scenarios/db_v1_audit_lifecycle.yaml").read_text())["steps"]
    secret, *samples = (step["apply"] for step in steps if "apply" in step)

    assert (secret["metadata"]["name"], list(secret["stringData"])) == ("given", ["token"])
    assert samples == [f"../config/samples/db_v1_{kind}.yaml" for kind in ("store", "backup", "audit")]
    names = [scenario.name for scenario in load_scenarios([str(tmp_path / "scenarios")], {})]
    assert "Store conversion (db.example.com/v1alpha1)" in names


def test_a_go_project_of_format_1_updates_with_its_edits(tmp_path):
    old, fresh = tmp_path / "old", tmp_path / "fresh"
    write_format_1(old, "go")
    scaffold(fresh, memcached())
    controller = "internal/controller/memcached_controller.go"
    for project in (old, fresh):
        edit(project / controller, '\t"time"\n', '\t"strings"\n\t"time"\n')
        edit(project / controller, "// YOUR LOGIC GOES HERE, if a Memcached needs more than its pods.", "mine()")
        edit(project / controller, "resources=pods", "resources=pods;nodes")
        edit(project / controller, "\treturn desired\n", '\tcontainer.WorkingDir = "/"\n\treturn desired\n')
        edit(project / controller, "\t\tComplete(r)", "\t\tOwns(&corev1.ConfigMap{}).\n\t\tComplete(r)")
        edit(project / "api/v1alpha1/memcached_types.go", "later merges.\n", "later merges.\n\tMine string\n")
        edit(project / "internal/workload/workload.go", "corev1.PullIfNotPresent", "corev1.PullAlways")
        edit(project / "charts/memcached-operator/values.yaml", "replicaCount: 1", "replicaCount: 2")

    assert not scaffold(old, memcached()).conflicts
    assert files_in(old) == files_in(fresh)
