"""What a declaration means, and why a bad one is refused."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold import manifests, names, patterns
from ansible_collections.seatrial.k8s.plugins.module_utils._operator.scaffold.declaration import read_project


def project(top=None, **api):
    base = {"group": "cache", "version": "v1", "kind": "Thing"}
    return read_project({"name": "op", "domain": "example.com", "apis": [{**base, **api}], **(top or {})})


def field(**keys):
    return {"spec": {"x": keys}}


@pytest.mark.parametrize(
    ("api", "reason"),
    [
        ({"group": "Cache"}, "apis[0].group is 'Cache'"),
        ({"group": "../up"}, "apis[0].group"),
        ({"version": "1.0"}, "a version such as v1"),
        ({"kind": "thing"}, "start with a capital"),
        ({"kind": None}, "apis[0].kind is missing"),
        ({"kind": "GroupVersion"}, "needs for itself"),
        ({"webhook": []}, "Did you mean 'webhooks'?"),
        ({"webhooks": ["conversion"]}, "has one version"),
        ({"spec": {"a b": {"type": "string"}}}, "start a name with a letter"),
        ({"spec": {True: {"type": "string"}}}, "quote names"),
        ({"spec": {"a_b": {"type": "string"}, "aB": {"type": "string"}}}, "both a_b and aB"),
        ({"required": ["absent"]}, "lacks the field 'absent'"),
        (field(type="int"), "one of string, integer"),
        (field(type="integer", default="1"), "'1' is not of type integer"),
        (field(type="integer", default=True), "True is not of type integer"),
        (field(type="integer", default=10, maximum=9), "10 is above the maximum 9"),
        (field(type="integer", default=0, minimum=0, exclusiveMinimum=True), "0 is at the exclusive minimum 0"),
        (field(type="integer", minimum=5, maximum=1), "minimum 5 above maximum 1"),
        (field(type="integer", pattern="a"), "does not take 'pattern'"),
        (field(type="number", default=float("nan")), "not of type number"),
        (field(type="string", enum=["a"], default="b"), "not one of ['a']"),
        (field(type="string", enum=["a", False]), "False is not of type string"),
        (field(type="string", pattern="("), "no regular expression"),
        (field(type="string", pattern="(?!a)b"), "look-around"),
        (field(type="string", pattern="^a$", default="b"), "does not match"),
        (field(type="string", pattern="^a$", minLength=2, required=True), "give it an example"),
        (field(type="string", rules=[{"rule": "size(self > 1"}]), "close its brackets"),
        (field(type="integer", rules=[{"rule": "self = 1"}]), "compare with =="),
        (field(type="integer", rules=[{"rule": "self > 1 and self < 5"}]), "are spelt &&"),
        (field(type="integer", rules=[{"rule": "self > 1 & self < 5"}]), "join conditions"),
        (field(type="integer", rules=[{"rule": "self >"}]), "last operator"),
        (field(type="integer", rules=[{"rule": "self.x > 1"}]), "spec.x has no field x"),
        ({"spec": {"size": {"type": "integer"}}, "rules": [{"rule": "self.sise > 1"}]}, "Did you mean 'size'?"),
        (field(type="string", default="a", webhook_only=True), "add defaulting to webhooks"),
        (field(type="string", default="\x7f"), "control character"),
        (field(type="array"), "items is missing"),
        (field(type="array", items={"type": "string"}, default=[1]), "1 is not of type string"),
        (field(type="object", properties={}, default={"y": 1}), "has no field 'y'"),
        (
            field(type="array", items={"type": "object", "properties": {"y": {"type": "string", "immutable": True}}}),
            "make x immutable",
        ),
        ({"status": {"conditions": {"type": "string"}}}, "which the operator keeps"),
        ({"status": {"x": {"type": "string", "required": True}}}, "starts empty"),
        ({"workload": {}}, "workload.image is missing"),
        ({"workload": {"image": "a", "port": 0}}, "from 1 to 65535"),
        ({"workload": {"image": "a", "replicas_from": "y"}, **field(type="integer")}, "not a top-level field"),
        ({"workload": {"image": "a", "replicas_from": "x"}, **field(type="string")}, "of type integer"),
        ({"workload": {"image": "a", "resources": {"limits": {"memory": "1GB"}}}}, "give a quantity"),
        ({"owns": ["ConfigMapp"]}, "Did you mean 'ConfigMap'?"),
        ({"owns": ["ClusterRole"]}, "a namespaced kind cannot own"),
        ({"scale": True}, "needs workload.replicas_from"),
        ({"printer_columns": [{"name": "X", "jsonPath": ".spec.nope"}]}, "not a declared field"),
        ({"sample": {"nope": 1}}, "is not a valid spec"),
    ],
)
def test_a_bad_api_is_refused_with_its_place_and_reason(api, reason):
    with pytest.raises(SeatrialError, match=re.escape(reason)):
        project(**api)


@pytest.mark.parametrize(
    ("top", "reason"),
    [
        ({"name": "../out"}, "name is '../out'"),
        ({"domain": "k8s.io"}, "reserved for Kubernetes"),
        ({"repo": 'a"b'}, "a Go module path"),
        ({"apis": []}, "at least one API"),
        ({"apis": [{"group": "a", "version": "v1", "kind": "A"}] * 2}, "a second time"),
        ({"apis": [{"group": "a", "version": "v1", "kind": kind} for kind in ("A", "AList")]}, "needs the name AList"),
    ],
)
def test_a_bad_project_is_refused(top, reason):
    with pytest.raises(SeatrialError, match=re.escape(reason)):
        project(top)


junk = st.recursive(
    st.one_of(
        st.none(), st.booleans(), st.integers(), st.floats(), st.sampled_from(["string", "object", "array", "x"])
    ),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["type", "x", "default", "items", "enum", "properties", "image", "name"]), inner
        )
    ),
    max_leaves=6,
)


@given(st.sampled_from(["spec", "status", "workload", "owns", "scale", "rules", "sample", "printer_columns"]), junk)
def test_junk_is_refused_or_accepted_but_never_a_traceback(key, value):
    try:
        assert project(**{key: value}).apis[0].kind == "Thing"
    except SeatrialError as error:
        assert str(error).startswith("The declaration is invalid: apis[0]")


@pytest.mark.parametrize(
    ("kind", "plural"),
    [
        ("Memcached", "memcacheds"),
        ("Policy", "policies"),
        ("Gateway", "gateways"),
        ("Ingress", "ingresses"),
        ("SalesPerson", "salespeople"),
        ("Human", "humans"),
        ("Analysis", "analyses"),
        ("Redis", "redises"),
        ("Mailbox", "mailboxes"),
    ],
)
def test_plurals(kind, plural):
    assert names.plural_of(kind) == plural


def test_acronyms_in_names():
    assert [names.pascal_case(name) for name in ("url", "podIPs", "tls-ca", "HTTPPort")] == [
        "URL",
        "PodIPs",
        "TLSCA",
        "HTTPPort",
    ]
    assert [names.snake_case(name) for name in ("podIPs", "HTTPPort", "memoryMB")] == [
        "pod_ips",
        "http_port",
        "memory_mb",
    ]


@pytest.mark.parametrize(
    "pattern",
    [r"^[a-z]([-a-z0-9]*[a-z0-9])?$", r"^\d+(Mi|Gi)$", r"^(\S+ ){4}\S+$", r"^[[:upper:]]{3}[^a-z]\z", "^s3://.+"],
)
def test_a_required_field_with_a_pattern_gets_a_sample_that_matches(pattern):
    sample = project(**field(type="string", pattern=pattern, required=True)).apis[0].sample
    assert patterns.matches(pattern, sample["x"])


def test_numbers_that_a_template_left_as_text_are_read_as_numbers():
    (api,) = project(workload={"image": "a", "port": "80"}, **field(type="number", minimum="-1", maximum="2.5")).apis
    assert (api.workload.port, api.spec.fields[0].limits) == (80, {"minimum": -1, "maximum": 2.5})


def test_the_sample_shows_defaults_and_examples_where_no_field_is_required():
    spec = {"a": {"type": "integer", "default": 3}, "b": {"type": "string", "example": "x"}, "c": {"type": "string"}}
    assert project(spec=spec).apis[0].sample == {"a": 3, "b": "x"}


def test_the_sample_sets_the_fields_that_a_rule_cannot_do_without():
    spec = {name: {"type": "integer"} for name in ("low", "high", "asked", "optional", "unread")}
    rule = "self.low <= self.high && (!has(self.asked) || self.asked > 5) && self.?optional.orValue(9) > 5"
    assert project(spec=spec, rules=[{"rule": rule}]).apis[0].sample == {"low": 1, "high": 1}


def test_the_role_has_what_the_reconciler_needs_and_no_more():
    declared = project(workload={"image": "a"}, owns=["ConfigMap", {"group": "x.io", "version": "v1", "kind": "Proxy"}])
    allowed = {
        resource: set(rule["verbs"]) for rule in manifests.role(declared)["rules"] for resource in rule["resources"]
    }
    everything = {"get", "list", "watch", "create", "update", "patch", "delete"}
    assert allowed == {
        "things": {"get", "list", "watch"},
        "things/status": {"update", "patch"},
        "things/finalizers": {"update"},
        "deployments": {"get", "list", "watch", "create", "patch"},
        "pods": {"list", "watch"},
        "events": {"create", "patch"},
        "configmaps": everything,
        "proxies": everything,
    }
