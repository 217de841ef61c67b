"""The OLM bundle and the kept declaration, without Ansible."""

import json
import re

import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._base.module import Request
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.build.bundle import ARGUMENT_SPEC, write_bundle
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.declaration_file import (
    declaration_text,
    read_declaration,
)
from support.declarations import declaration, many_apis
from support.operators import awkward, edit, files_in, memcached, redis, scaffold

CSV = "bundle/manifests/memcached-operator.clusterserviceversion.yaml"
BASE = "config/manifests/bases/memcached-operator.clusterserviceversion.yaml"
CHORE = {"group": "cache", "version": "v1alpha1", "kind": "Chore"}


@pytest.fixture
def dest(tmp_path):
    scaffold(tmp_path, memcached())
    return tmp_path


def bundle(dest, check_mode=False, **options):
    defaults = {name: option.get("default") for name, option in ARGUMENT_SPEC.items()}
    return write_bundle(Request({**defaults, "dest": str(dest), "version": "0.1.0", **options}, check_mode))


def csv_in(dest):
    (path,) = dest.glob("bundle/manifests/*.clusterserviceversion.yaml")
    return yaml.safe_load(path.read_text())


def modes(csv):
    return [mode["type"] for mode in csv["spec"]["installModes"] if mode["supported"]]


def resources(csv, key):
    granted = csv["spec"]["install"]["spec"][key]
    return {resource for entry in granted for rule in entry["rules"] for resource in rule["resources"]}


def with_apis(*more):
    return {**memcached(), "apis": [*memcached()["apis"], *more]}


def test_make_bundle_agrees_with_the_scaffold_and_check_mode_writes_nothing(dest):
    before = files_in(dest)
    assert not bundle(dest)["changed"]
    assert bundle(dest, check_mode=True, version="1.0.0")["changed"] and files_in(dest) == before


def test_a_release_has_its_version_image_and_channels(dest):
    image = f"registry.example.com:5000/op@sha256:{'a' * 64}"
    bundle(dest, version="1.2.0-rc.1", image=image, channels=["fast", "stable"], default_channel="stable")
    csv = csv_in(dest)
    assert (csv["metadata"]["name"], csv["spec"]["version"]) == ("memcached-operator.v1.2.0-rc.1", "1.2.0-rc.1")
    (manager,) = csv["spec"]["install"]["spec"]["deployments"][0]["spec"]["template"]["spec"]["containers"]
    assert manager["image"] == csv["metadata"]["annotations"]["containerImage"] == image
    annotations = yaml.safe_load((dest / "bundle/metadata/annotations.yaml").read_text())["annotations"]
    assert dict(re.findall("LABEL (.*)=(.*)", (dest / "bundle.Dockerfile").read_text())) == annotations
    assert annotations["operators.operatorframework.io.bundle.channels.v1"] == "fast,stable"
    assert annotations["operators.operatorframework.io.bundle.channel.default.v1"] == "stable"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        *(({"version": version}, "such as 1.2.0") for version in ("v1.0.0", "1.0", "01.0.0", "1.0.0+a", "1.0.0-RC")),
        ({"version": f"1.0.0-{'a' * 40}"}, "63 characters"),
        ({"channels": []}, "channel's name"),
        ({"channels": ["a b"]}, "channel's name"),
        ({"default_channel": "a\nRUN b"}, "channel's name"),
        ({"image": "Op:1"}, "upper-case"),
    ],
)
def test_a_bad_release_is_refused(dest, options, reason):
    with pytest.raises(SeatrialError, match=reason):
        bundle(dest, **options)


def test_a_namespaced_operator_takes_every_install_mode_and_no_cluster_role(dest):
    csv = csv_in(dest)
    assert modes(csv) == ["OwnNamespace", "SingleNamespace", "MultiNamespace", "AllNamespaces"]
    assert {"leases", "memcacheds/status", "deployments"} <= resources(csv, "permissions")
    assert resources(csv, "clusterPermissions") == set()
    assert {hook["type"]: hook["webhookPath"] for hook in csv["spec"]["webhookdefinitions"]} == {
        "MutatingAdmissionWebhook": "/mutate-cache-example-com-v1alpha1-memcached",
        "ValidatingAdmissionWebhook": "/validate-cache-example-com-v1alpha1-memcached",
    }


def test_a_cluster_scoped_kind_needs_all_namespaces_and_a_cluster_role(dest):
    scaffold(dest, with_apis({**CHORE, "scope": "Cluster"}))
    assert modes(csv_in(dest)) == ["AllNamespaces"] and "chores" in resources(csv_in(dest), "clusterPermissions")


def test_a_renamed_field_gives_a_conversion_webhook_and_an_example_of_each_version(tmp_path):
    scaffold(tmp_path, redis())
    csv = csv_in(tmp_path)
    (hook,) = csv["spec"]["webhookdefinitions"]
    assert (modes(csv), hook["conversionCRDs"]) == (["AllNamespaces"], ["redises.db.example.com"])
    crds = [yaml.safe_load(path.read_text())["spec"] for path in sorted(tmp_path.glob("bundle/manifests/db.*"))]
    assert [crd.get("conversion", {}).get("strategy") for crd in crds] == [None, "Webhook"]
    examples = json.loads(csv["metadata"]["annotations"]["alm-examples"])
    owned = csv["spec"]["customresourcedefinitions"]["owned"]
    assert sorted((one["kind"], one["apiVersion"].partition("/")[2]) for one in examples) == sorted(
        (one["kind"], one["version"]) for one in owned
    )
    assert len(owned) == 3


def test_the_examples_read_the_same_as_json_and_as_yaml(dest):
    text = "\u00e9 \U0001f680"
    scaffold(dest, with_apis({**CHORE, "spec": {"note": {"type": "string", "example": text}}}))
    examples = csv_in(dest)["metadata"]["annotations"]["alm-examples"]
    assert json.loads(examples)[0]["spec"] == yaml.safe_load(examples)[0]["spec"] == {"note": text}


def test_edits_to_the_base_and_the_rules_reach_the_bundle(dest):
    edit(dest / BASE, "  maturity: alpha\n", "  maturity: stable\n  replaces: memcached-operator.v0.0.9\n")
    edit(dest / "config/rbac/role.yaml", "- pods\n", "- nodes\n")
    bundle(dest)
    assert csv_in(dest)["spec"]["replaces"] == "memcached-operator.v0.0.9"
    assert resources(csv_in(dest), "clusterPermissions") == {"nodes"}


def test_a_released_bundle_never_stops_an_update_and_keeps_the_users_manifests(dest):
    scaffold(dest, with_apis(CHORE))
    (dest / "bundle/manifests/mine.yaml").write_text("kind: Service\n")
    edit(dest / "config/samples/cache_v1alpha1_memcached.yaml", "size: 1", "size: 2")
    bundle(dest, version="2.0.0")
    edit(dest / "bundle/manifests/cache.example.com_chores.yaml", "kind: Chore", "kind: Chore # edited")
    assert not scaffold(dest, memcached()).conflicts
    assert csv_in(dest)["spec"]["version"] == "2.0.0"
    bundle(dest, version="2.0.1")
    names = [path.name for path in sorted(dest.glob("bundle/manifests/*"))]
    assert names == ["cache.example.com_memcacheds.yaml", CSV.rpartition("/")[2], "mine.yaml"]


@pytest.mark.parametrize("path", ["operator.yml", ".github/workflows/prove.yml", CSV, BASE, "bundle.Dockerfile"])
def test_a_file_of_the_users_own_stays_and_does_not_stop_the_scaffold(tmp_path, path):
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text("- mine\n")
    for declared in (memcached(), with_apis(CHORE)):
        plan = scaffold(tmp_path, declared)
        assert (plan.foreign, plan.conflicts) == ([], {}) and f"{path} is your own" in plan.warnings[0]
    assert (tmp_path / path).read_text() == "- mine\n" and scaffold(tmp_path, with_apis(CHORE)).changes == []


def test_the_file_follows_the_playbook_and_keeps_its_comments(dest):
    edit(dest / "operator.yml", "operator_build_name", "# Mine.\noperator_build_name")
    scaffold(dest, with_apis(CHORE))
    text = (dest / "operator.yml").read_text()
    assert "# Mine." in text and read_declaration(text, "file", "go") == (with_apis(CHORE), [])


def test_a_playbook_does_not_undo_an_edit_of_the_file(dest):
    edit(dest / "operator.yml", "maximum: 9", "maximum: 20")
    before = files_in(dest)
    for declared in (memcached(), with_apis(CHORE)):
        with pytest.raises(SeatrialError, match="was edited, and the playbook declares something else"):
            scaffold(dest, declared)
    assert files_in(dest) == before


@pytest.mark.parametrize(
    "declared", [awkward(), redis(), declaration(many_apis(20))], ids=["awkward", "redis", "drawn"]
)
def test_a_declaration_is_read_back_as_it_was_given(declared):
    options, _ = read_declaration(declaration_text(declared), "file", "go")
    assert {name: value for name, value in options.items() if value} == declared


def test_a_field_may_be_called_y_but_not_be_given_twice():
    assert read_declaration("operator_build_apis: {x: 1, y: 2}", "file", "go")[0]["apis"] == {"x": 1, "y": 2}
    with pytest.raises(SeatrialError, match=r"line 3.*the key x is given twice"):
        read_declaration("operator_build_apis:\n  x: 1\n  x: 2", "file", "go")
