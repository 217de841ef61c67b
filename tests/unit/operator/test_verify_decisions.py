"""What operator_verify decides without a cluster."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.crd_schemas import check_value
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.log_lines import Line
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.operators import (
    activity,
    permissions,
    samples,
    variants,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.operators.family import family_of
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.task import resources_of, verify_operator
from support.toy_operator import request_for


def thing(kind, name, owner="", created="2026-01-02T00:00:00Z", **body):
    owners = [{"uid": owner}] if owner else []
    metadata = {"name": name, "uid": f"uid-of-{kind}-{name}", "creationTimestamp": created, "ownerReferences": owners}
    return {"apiVersion": "db.example.com/v1" if kind == "Store" else "v1", "kind": kind, "metadata": metadata, **body}


@pytest.mark.parametrize(("period", "is_loop"), [(0.02, True), (1, True), (2, True), (3.5, False), (10, False)])
def test_a_slow_heartbeat_is_no_loop(period, is_loop):
    times = [period * step for step in range(1, int(activity.QUIET_SECONDS / period) + 1)]
    assert activity.goes_on(times) is is_loop


def test_only_an_error_that_is_new_and_goes_on_is_repeated():
    def log(text, times):
        return [
            Line(time, f'ERROR Reconciler error {{"reconcileID": "a{time}f", "error": "{text}"}}') for time in times
        ]

    assert activity.repeated_error(log("no route", range(10, 20)), began=5, since=15)[1] == 10
    assert activity.repeated_error(log("no route", range(10, 14)), began=5, since=15) == ("", 0)
    assert activity.repeated_error(log("no route", range(1, 20)), began=5, since=15) == ("", 0)
    assert activity.repeated_error(log("the object has been modified", range(10, 20)), began=5, since=15) == ("", 0)


LEAVES = st.one_of(
    st.just(({"type": "boolean"}, True)),
    st.just(({"type": "string", "enum": ["a", "b"]}, "a")),
    st.integers(0, 9).map(lambda value: ({"type": "integer", "minimum": 0, "maximum": 9}, value)),
    st.sampled_from(["1Gi", "v1.2", "", "word"]).map(lambda value: ({"type": "string", "maxLength": 5}, value)),
    st.just(({"type": "object", "additionalProperties": {"type": "string"}}, {"key": "value"})),
)


@given(st.dictionaries(st.sampled_from(["size", "mode", "disk", "labels"]), st.tuples(LEAVES, st.booleans())))
def test_every_change_changes_something_and_fits_the_schema(fields):
    schema = {"type": "object", "properties": {name: leaf[0] for name, (leaf, _) in fields.items()}}
    spec = {name: leaf[1] for name, (leaf, is_set) in fields.items() if is_set}
    found = variants.changes(spec, schema)
    assert {change.path[1] for change in found} >= {name for name in spec if fields[name][0][0]["type"] != "string"}
    for change in found:
        changed = samples.with_value({"spec": spec}, *change)["spec"]
        assert changed != spec and not check_value(changed, schema).problems


def test_fields_that_lead_elsewhere_or_are_set_once_are_not_changed():
    names = ("targetNamespace", "secretName", "url", "hostPath", "greeting")
    properties = {name: {"type": "string"} for name in names}
    properties["engine"] = {"type": "string", "description": "It cannot be changed."}
    found = variants.changes(dict.fromkeys(properties, "x"), {"properties": properties})
    assert [change.path for change in found] == [("spec", "greeting")]


def test_a_copy_refers_to_its_own_copy_of_a_secret():
    store, secret = thing("Store", "shop", spec={"secretName": "login", "image": "login"}), thing("Secret", "login")
    copies = samples.renamed(
        [store, *samples.needed_by(store, [store, secret, thing("Secret", "other")])], "-xxxxx", ()
    )
    assert [obj["metadata"]["name"] for obj in copies] == ["shop-xxxxx", "login-xxxxx"]
    assert copies[0]["spec"] == {"secretName": "login-xxxxx", "image": "login"}


def test_what_was_there_before_or_is_another_copys_is_no_child():
    store = thing("Store", "shop-xxxxx")
    earlier = thing("Secret", "theirs", store["metadata"]["uid"], "2026-01-01T00:00:00Z")
    objects = [store, earlier, thing("Service", "shop-xxxxx-peers"), thing("Service", "shop-zzzzz")]
    family = family_of(store, "xxxxx", [], objects)
    assert (family.descendants, family.adopted) == ([objects[2]], [earlier])


def test_verbs_that_no_request_shows_are_not_called_unused():
    rule = {"apiGroups": ["apps"], "resources": ["deployments", "deployments/finalizers"], "verbs": ["*", "bind"]}
    ref = {"apiGroup": "apps", "resource": "deployments"}
    events = [{"verb": "watch", "objectRef": ref}, {"verb": "patch", "objectRef": ref, "responseStatus": {"code": 201}}]
    assert permissions.unused_verbs({"rules": [rule]}, permissions.uses_in(events)) == {
        "deployments.apps": ["get", "update", "delete", "deletecollection"]
    }


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"resources": [thing("Secret", "a")]}, "holds no custom resource"),
        ({"resources": ["/no/such/samples"]}, "does not exist"),
        ({"resources": [{"kind": "Store"}]}, "not a Kubernetes object"),
        ({"resources": [thing("Store", f"s{number}") for number in range(51)]}, "the limit is 50"),
        ({"resources": [thing("Store", "a")], "timeout": "0"}, "timeout is 0"),
        ({"resources": [thing("Store", "a")], "namespace": "No"}, "namespace 'No' is not valid"),
    ],
)
def test_bad_input_is_refused_without_a_cluster(options, said):
    with pytest.raises(SeatrialError, match=said):
        resources_of(request_for(**options))


def test_check_mode_reads_a_file_from_windows_and_proves_nothing(tmp_path):
    (tmp_path / "store.YML").write_bytes(f"\ufeff---\r\n{json.dumps(thing('Store', 'a'))}\r\n---\r\n".encode())
    request = request_for(resources=[str(tmp_path)])
    request.check_mode = True
    assert verify_operator(request)["verdict"] == "incomplete"
