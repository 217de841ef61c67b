# SPDX-License-Identifier: GPL-3.0-or-later
"""The parser of the API server's refusals."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.refusals import (
    Reason,
    find_refusals,
    parse_refusal,
)

POLICY = "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: "
SELECTOR = 'Deployment.apps "web" is invalid: spec.selector: Invalid value: {"a":"b"}: field is immutable'
MESSAGES = [
    ('Internal error occurred: failed calling webhook "a.io": no endpoints', "WEBHOOK_FAILED", {"by": "a.io"}),
    ('admission webhook "a.io" denied the request: exceeded quota: q, x', "WEBHOOK_DENIED", {"by": "a.io"}),
    (POLICY + "size is immutable", "POLICY_DENIED", {"by": "p", "why": "size is immutable"}),
    (POLICY + "failed to configure binding: no params", "POLICY_BROKEN", {"binding": "b", "part": "binding"}),
    (
        'pods "a" is forbidden: User "u" cannot get resource "pods/log" in API group "" in the namespace "n"',
        "FORBIDDEN",
        {"user": "u", "verb": "get", "resource": "pods/log", "in_namespace": "n", "name": "a"},
    ),
    ('pods "a" is forbidden: exceeded quota: q, requested: pods=1', "QUOTA_EXCEEDED", {"by": "q"}),
    ('pods "a" is forbidden: violates PodSecurity "baseline:latest": x', "POD_SECURITY", {"by": "baseline:latest"}),
    ('pods "a" is forbidden: maximum memory usage per Container is 32Mi, but limit is 1Gi', "LIMIT_RANGE", {}),
    (SELECTOR, "IMMUTABLE", {"kind": "Deployment", "name": "web", "field": "spec.selector"}),
    (
        'Job.batch "a" is invalid: [spec.parallelism: Invalid value: -1: too low, spec.template: Invalid value: {}: '
        "field is immutable]",
        "IMMUTABLE",
        {"field": "spec.template"},
    ),
    (
        'Service "a" is invalid: spec.ports[0].port: Invalid value: 0: too low',
        "INVALID",
        {"field": "spec.ports[0].port"},
    ),
    ('Service "a" is invalid: metadata.labels: Too long: may not be more than 63 bytes', "INVALID", {}),
    ('ConfigMap "a" is invalid: []: Too long: may not be more than 1048576 bytes', "TOO_LARGE", {}),
    ('strict decoding error: unknown field "spec.colour"', "UNKNOWN_FIELD", {"field": "spec.colour"}),
    (
        "failed to create typed patch object (n/a; apps/v1, Kind=Deployment): .spec.x: field not declared in schema",
        "UNKNOWN_FIELD",
        {"field": "spec.x"},
    ),
    (
        "cannot unmarshal number into Go struct field EnvVar.spec.env of type string",
        "WRONG_TYPE",
        {"field": "spec.env"},
    ),
    ("etcdserver: leader changed", "OTHER", {}),
]


@pytest.mark.parametrize(("message", "reason", "parts"), MESSAGES)
def test_reasons_and_parts(message, reason, parts):
    refusal = parse_refusal(message)

    assert refusal.reason.name == reason
    assert {part: refusal[part] for part in parts} == parts


def test_helm_joins_the_refusals_of_several_objects():
    other = 'Service "a" is invalid: spec.type: Invalid value: "x": unknown'
    text = " && ".join([other, SELECTOR, SELECTOR.replace('"web"', '"api"')])

    assert [refusal["name"] for refusal in find_refusals(text, Reason.IMMUTABLE)] == ["web", "api"]


@given(st.sampled_from([message for message, _, _ in MESSAGES[2:]]), st.text(max_size=20))
def test_what_a_webhook_says_never_changes_the_reason(quoted, more):
    assert parse_refusal(f'admission webhook "a" denied the request: {quoted}{more}').reason is Reason.WEBHOOK_DENIED
