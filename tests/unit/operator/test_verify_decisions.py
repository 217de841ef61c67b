"""What operator_verify decides without a cluster."""

import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.errors import ApiError
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.crd_schemas import check_value
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.health.assess import assess
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.log_lines import Line
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.operators import (
    activity,
    content,
    permissions,
    reach,
    readiness,
    samples,
    variants,
    writers,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.operators.family import Family, family_of
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.copies import Copy, is_refusal
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.steps import Steps
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.verify.task import resources_of, verify_operator
from support.toy_operator import request_for


def never(_text):
    return False


# The reach of a resource with a workload, in whose children the texts of these tests show.
APP = reach.Reach(False, True, "a x hello word value 1Gi v1.2 b sunflower1 sunflower2 sunflower3 sunflower4 fast")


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


@given(st.dictionaries(st.sampled_from(["size", "debug", "storage", "logLevel"]), st.tuples(LEAVES, st.booleans())))
def test_every_change_changes_something_and_fits_the_schema(fields):
    schema = {"type": "object", "properties": {name: leaf[0] for name, (leaf, _) in fields.items()}}
    spec = {name: leaf[1] for name, (leaf, is_set) in fields.items() if is_set}
    found = variants.changes(spec, schema, APP, never)
    assert {change.path[1] for change in found} >= {name for name in spec if fields[name][0][0]["type"] != "string"}
    for change in found:
        changed = samples.with_value({"spec": spec}, *change)["spec"]
        assert changed != spec and not check_value(changed, schema).problems


def test_fields_that_lead_elsewhere_or_are_set_once_are_not_changed():
    names = ("targetNamespace", "secretName", "url", "hostPath", "greeting")
    properties = {name: {"type": "string"} for name in names}
    properties["engine"] = {"type": "string", "description": "It cannot be changed."}
    found = variants.changes(dict.fromkeys(properties, "x"), {"properties": properties}, APP, never)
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


def test_what_is_named_after_a_resource_that_the_copy_refers_to_is_removed_but_is_no_child():
    backup, store = thing("Store", "nightly-xxxxx"), thing("Store", "shop-xxxxx")
    disk, dump = (thing("PersistentVolumeClaim", name) for name in ("data-shop-xxxxx-0", "nightly-xxxxx-shop-xxxxx"))
    family = family_of(backup, "xxxxx", [store], [backup, disk, dump])
    assert (family.descendants, family.children) == ([disk, dump], [dump])


def schema_of(value):
    if isinstance(value, dict):
        return {"type": "object", "properties": {key: schema_of(item) for key, item in value.items()}}
    if isinstance(value, list):
        return {"type": "array", "items": schema_of(value[0])}
    return {"type": {bool: "boolean", int: "integer", str: "string"}[type(value)]}


def test_no_variant_touches_what_limits_a_samples_reach():
    guards = {
        "selector": {"matchLabels": {"app": "old"}},
        "namespaces": ["scratch"],
        "dryRun": True,
        "prune": {"enabled": False, "batch": 3},
        "rules": [{"exclude": {"kinds": ["Secret"]}}, {"exclude": {"kinds": ["Pod"]}}],
        "action": "Report",
    }
    spec = {**guards, "greeting": "hello", "targetPort": 80}
    schema = schema_of(spec)
    schema["properties"]["action"]["enum"] = ["Report", "Delete"]

    assert variants.least(spec, schema, APP) == guards
    for found in (variants.changes(spec, schema, APP, never), variants.bad_values(spec, schema, APP, (), never)):
        assert {change.path[1] for change in found} == {"greeting", "targetPort"}


@pytest.mark.parametrize(
    ("spec", "children", "acts"),
    [
        ({"target": {"kind": "Pod"}}, [], True),
        ({"maxAge": "30d"}, ["Job"], True),
        ({"selector": {}, "dryRun": True}, ["CronJob"], True),
        ({"selector": {}, "dryRun": True}, ["Deployment"], False),
        ({"targetNamespaces": ["a"]}, ["ConfigMap"], False),
        ({"greeting": "hello"}, [], True),
    ],
)
def test_a_resource_that_acts_on_others_is_told_from_one_with_children(spec, children, acts):
    made = [thing(kind, "child") for kind in children]
    assert reach.Reach.of(Family(thing("Store", "shop"), made, made), schema_of(spec)).may_act_on_others is acts


@pytest.mark.parametrize(
    ("kind", "varied"),
    [
        ("Deployment", {"greeting", "metrics", "days"}),
        ("ConfigMap", {"greeting", "metrics"}),
        ("CronJob", {"metrics"}),
    ],
)
def test_a_field_of_any_name_stays_unless_it_is_seen_to_be_a_setting(kind, varied):
    odd = {"tidy": False, "armed": True, "only": "team-a", "spare": ["prod"], "where": {"tier": "test"}, "how": "Mild"}
    spec = {**odd, "vacuum": {"enabled": False}, "days": 30, "greeting": "hello", "metrics": {"enabled": True}}
    schema = schema_of(spec)
    schema["properties"]["how"]["enum"] = ["Mild", "Harsh"]
    schema["properties"]["sweep"] = {"type": "boolean"}
    child = thing(kind, "shop", data={"text": "say hello", "motto": "latest production"}, status={"for": "team-a"})
    seen = reach.Reach.of(Family(thing("Store", "shop"), [child], [child]), schema)

    assert set(spec) - set(variants.least(spec, schema, seen)) == varied
    assert {change.path[1] for change in variants.changes(spec, schema, seen, never)} == varied
    assert {change.path[1] for change in variants.bad_values(spec, schema, seen, (), never)} <= varied


def test_a_number_with_a_minimum_is_tried_at_an_edge():
    properties = {name: {"type": "integer", "minimum": 0} for name in ("size", "port")}
    found = variants.bad_values({"size": 1, "port": 80}, {"properties": properties}, APP, (), never)
    assert list(map(str, found)) == ["spec.size set to 0", "spec.port set to 70000"]


def test_no_value_is_derived_from_a_secret():
    env = [{"name": "DB_PASSWORD", "value": "sunflower2"}, {"name": "MODE", "value": "fast"}]
    spec = {"password": "sunflower1", "env": env, "motto": "sunflower3", "settings": {"a": "b", "apiKey": "sunflower4"}}
    schema = schema_of(spec)
    schema["properties"]["settings"] = {"type": "object", "additionalProperties": {"type": "string"}}

    found = variants.changes(spec, schema, APP, lambda text: text == "sunflower3")

    assert [str(change) for change in found] == ["spec.settings.verify set to changed"]
    assert variants.credentials_of({"spec": spec}) == ["sunflower1", "sunflower2", "sunflower4"]


def test_a_scenario_holds_no_password_of_the_spec():
    steps, store = Steps("shop", False, ["redis"]), thing("Store", "a", spec={"password": "redis", "image": "redis:7"})
    steps.taken = [steps.apply([store]), steps.on("expect", store, match={"data": {"conf": "requirepass redis"}})]
    applied, expected = steps.scenario("", "", 1, [])["steps"]
    assert applied["apply"][0]["spec"] == {"password": "replace-me", "image": "redis:7"}
    assert expected["expect"]["match"] == {"data": {"conf": "requirepass replace-me"}}


def test_a_copy_names_other_objects_than_those_that_are_there():
    def placed(kind, name, namespace):
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}}

    store = thing("Store", "shop", spec={"service": "web", "host": "my-db", "output": "app-config", "tlsName": "far"})
    there = [placed("Service", "web", "a"), placed("ConfigMap", "app-config", "a")]
    store["metadata"]["labels"] = {"class": "my-db"}
    found = reach.named_by(store, [*there, placed("Service", "my-db", "a"), placed("Secret", "far", "b")], "a")

    assert found == there
    (copy,) = samples.renamed([store], "-xxxxx", found)
    assert copy["spec"] == {**store["spec"], "service": "web-xxxxx", "output": "app-config-xxxxx"}


def test_an_older_object_that_a_child_owns_is_adopted():
    store = thing("Store", "shop-xxxxx")
    child = thing("StatefulSet", "shop-xxxxx", store["metadata"]["uid"])
    disk = thing("PersistentVolumeClaim", "data", child["metadata"]["uid"])
    family = family_of(store, "xxxxx", [], [store, child, disk], existing=[disk["metadata"]["uid"]])
    assert (family.descendants, family.adopted) == ([child], [disk])


def test_only_the_operators_finalizers_are_its_own():
    setters = {"example.com/a": "other", "cleanup": "toy", "service.k8s.aws/resources": "controller"}
    child = thing("Service", "shop")
    child["metadata"]["finalizers"] = list(setters)
    child["metadata"]["managedFields"] = [
        *(
            {"manager": one, "fieldsV1": {"f:metadata": {"f:finalizers": {f'v:"{name}"': {}}}}}
            for name, one in setters.items()
        ),
        {"manager": "toy", "fieldsV1": {"f:spec": {}}},
    ]
    managers = writers.operator_managers(Family(thing("Store", "shop"), [child]))
    assert writers.operator_finalizers(child, managers, ["db.example.com"]) == ["example.com/a", "cleanup"]


def conditions(**states):
    return {"conditions": [{"type": name, "status": str(state)} for name, state in states.items()]}


@pytest.mark.parametrize(
    ("status", "claim"),
    [
        (conditions(Ready=False, Available=True), conditions(Available=True)),
        (conditions(ClusterReady=True), conditions(ClusterReady=True)),
        (conditions(Ready=False, ConfigReady=True), {}),
        (conditions(Reconciled=True), {}),
        ({"phase": "Active"}, {"phase": "Active"}),
        ({"phase": "ClusterReady"}, {"phase": "ClusterReady"}),
        ({"phase": "Deployed"}, {}),
        ({"phase": "NotReady", "readyReplicas": 0}, {}),
        ({"phase": "Running", **conditions(Ready=False)}, {}),
        ({"phase": "Ready", **conditions(Ready=False)}, {"phase": "Ready"}),
        ({"ready": True, "availableBytes": 5}, {"ready": True}),
    ],
)
def test_each_part_of_a_status_that_says_ready_is_a_claim(status, claim):
    store = thing("Store", "shop", status=status)
    assert readiness.claim_of_readiness(store, assess(store)) == claim


@pytest.mark.parametrize(
    ("after", "wrong"),
    [({"a": "2", "b": "x"}, []), (None, [""]), ({"a": "3", "b": "x"}, ["data.a"]), ({"a": "2"}, ["data.b"])],
)
def test_an_update_that_loses_something_or_gives_a_third_value_has_gone_wrong(after, wrong):
    def of(data):
        return content.content_of(Family({}, [thing("ConfigMap", "shop", data=data)] if data else []), "")

    found = content.gone_wrong(of({"a": "1", "b": "x"}), of(after), of({"a": "2", "b": "x"}), [])
    assert [place.field for place in found] == wrong


def test_a_server_error_is_no_answer_of_admission():
    def error(status, message):
        return ApiError("patch", status, {"message": message})

    def take_back(*errors):
        answers = iter(errors)

        def patch(_change):
            if answer := next(answers):
                raise answer

        copy = SimpleNamespace(patch=patch, wait=lambda _what, problem: all(problem() for _ in errors))
        return Copy.patch_when_answered(copy, None)

    down, denied = error(500, 'failed calling webhook "v"'), error(500, 'admission webhook "v" denied the request: no')
    assert (is_refusal(down), is_refusal(denied), is_refusal(error(404, "not found"))) == (False, True, False)
    assert (take_back(down, None), take_back(down, down), take_back(denied, None)) == (None, down, denied)
    with pytest.raises(ApiError, match="etcd"):
        take_back(error(500, "etcdserver: request timed out"))


def test_a_rule_for_the_subresource_of_every_kind_is_used_by_any():
    rule = {"apiGroups": ["*"], "resources": ["*/scale"], "verbs": ["get", "patch"]}
    uses = {permissions.Use("apps", "deployments/scale", "patch")}
    assert permissions.unused_verbs({"rules": [rule]}, uses) == {"*.*/scale": ["get"]}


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
