# SPDX-License-Identifier: GPL-3.0-or-later
"""Checks that involve other projects' kinds or pods that write objects, and the pure parts of the rest."""

import copy

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.fields import differences
from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.helmignore import is_ignored
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.values import leaves
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.handshakes import why_refused
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.crd_schemas import check_value
from ansible_collections.seatrial.k8s.plugins.module_utils._release.next_upgrade import rewrite
from ansible_collections.seatrial.k8s.plugins.module_utils._release.preflight import InstallContext, preflight
from support.preflight import deployment, predict, release_of
from support.registry import self_signed

SHOP = """
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        serviceAccountName: web
        containers:
          - name: main
            image: web:1.2.3
            ports: [{name: https, containerPort: 8443}]
            env: [{name: A, valueFrom: {secretKeyRef: {name: tls, key: tls.key}}}]
            resources: {requests: {cpu: 1}}
            volumeMounts: [{name: tls, mountPath: /tls}]
        volumes: [{name: tls, secret: {secretName: tls}}]
- apiVersion: v1
  kind: Service
  metadata: {name: web, labels: {app: web}}
  spec: {selector: {app: web}, ports: [{name: https, port: 443, targetPort: https}]}
- apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: web, annotations: {cert-manager.io/inject-ca-from: shop/web}}
  webhooks:
    - name: a.example.com
      clientConfig: {service: {name: web, namespace: shop}}
      rules: [{apiGroups: [batch], operations: [CREATE], resources: [cronjobs]}]
- apiVersion: cert-manager.io/v1
  kind: Certificate
  metadata: {name: web}
  spec: {secretName: tls, dnsNames: [web.shop.svc], issuerRef: {name: own}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
- {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}}
- apiVersion: monitoring.coreos.com/v1
  kind: ServiceMonitor
  metadata: {name: web}
  spec: {selector: {matchLabels: {app: web}}, endpoints: [{port: https}]}
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata: {name: web}
  spec: {rules: [{backendRefs: [{name: web, port: 443}]}]}
- apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: {name: web}
  spec: {podSelector: {}, ingress: [{ports: [{port: 8443}]}]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: web}
  roleRef: {kind: ClusterRole, name: web}
  subjects: [{kind: ServiceAccount, name: web, namespace: shop}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: web}
  rules: [{apiGroups: [admissionregistration.k8s.io], resources: ["*"], verbs: [get]}]
"""
SHOP_OBJECTS = yaml.safe_load(SHOP)
CERT_MANAGER = [
    {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "certificates.cert-manager.io"},
        "spec": {"group": "cert-manager.io", "names": {"kind": "Certificate", "plural": "certificates"}},
    }
]
NO_INJECTION = (", annotations: {cert-manager.io/inject-ca-from: shop/web}", "")
PLACEHOLDER = ("clientConfig: {", "clientConfig: {caBundle: Cg==, ")
MAY_PATCH = ("verbs: [get]", "verbs: [patch]")
FAILS_OPEN = ("clientConfig:", "failurePolicy: Ignore\n      clientConfig:")


def certgen(*flags):
    return "image: web:1.2.3", f"image: web:1.2.3\n            args: {[*flags, '--secret-name=tls']}"


@pytest.mark.parametrize(
    ("edits", "code", "says"),
    [
        ([], None, ""),
        ([("[{port: https}]", "[{port: metrics}]")], "monitor-matches-nothing", "port named metrics"),
        ([("name: web, labels: {app: web}", "name: web")], "monitor-matches-nothing", "lacks the labels app=web"),
        ([("issuerRef: {name: own}", "issuerRef: {name: gone}")], "issuer-missing", "Issuer gone"),
        ([certgen("--host=web,web.shop.svc", "--webhook-name=web"), NO_INJECTION, MAY_PATCH], None, ""),
        ([certgen("--host=web.default.svc"), NO_INJECTION, MAY_PATCH], "webhook-not-trusted", "not web.shop.svc"),
        ([certgen("--webhook-name=other"), NO_INJECTION, MAY_PATCH], "webhook-not-trusted", "caBundle is empty"),
        (
            [certgen("--patch-failure-policy=Fail"), NO_INJECTION, MAY_PATCH, FAILS_OPEN],
            "field-shared",
            "failurePolicy",
        ),
        ([("[{port: 8443}]", "[{port: 443}]")], "network-policy-blocks", "for a webhook"),
        ([("[{port: 8443}]", "[{port: 8000, endPort: 9000}]")], None, ""),
        ([("from: shop/web", "from: shop/gone")], "webhook-not-trusted", "shop/gone, which does not exist"),
        ([("web.shop.svc", "web.default.svc")], "webhook-not-trusted", "not web.shop.svc"),
        ([NO_INJECTION], "webhook-not-trusted", "caBundle is empty"),
        ([NO_INJECTION, MAY_PATCH], None, ""),
        ([NO_INJECTION, MAY_PATCH, PLACEHOLDER], "field-shared", "Deployment web also writes"),
        ([PLACEHOLDER], "field-shared", "inject-ca-from"),
        ([("{app: web}}\n    template", "{app: web, v: 1.2.3}}\n    template")], "immutable-field-changes", "v=1.2.3"),
        ([("{app: web}}\n    template", "{app: web, version: v1}}\n    template")], None, ""),
    ],
)
def test_one_mistake_draws_one_finding(edits, code, says):
    text = SHOP
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)

    report = predict(*yaml.load(text, yaml.CSafeLoader), prerequisites=CERT_MANAGER)

    found = [(finding.code, says in finding.summary) for finding in report.findings if finding.severity != "info"]
    assert found == ([(code, True)] if code else [])


@settings(max_examples=300)
@given(
    st.sampled_from(
        [path[:end] for path, _ in leaves(SHOP_OBJECTS, into_lists=True) for end in range(2, len(path) + 1)]
    ),
    st.sampled_from([None, 7, True, "text", [], [None], ["text"], [{}], {}, {"a": {}}]),
)
def test_a_malformed_object_never_crashes_the_stage(path, junk):
    objects = copy.deepcopy(SHOP_OBJECTS)
    holder = objects
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = junk

    report = preflight(release_of(*objects), None, InstallContext(), Redactor())

    assert all(finding.source.file for finding in report.findings)


def test_an_init_container_that_waits_for_a_post_install_hook_is_likely_a_deadlock(tmp_path):
    job = {**deployment(name="migrate"), "apiVersion": "batch/v1", "kind": "Job"}
    job["metadata"]["annotations"] = {"helm.sh/hook": "post-install"}
    waiting = deployment(initContainers=[{"name": "wait", "args": ["job", "migrate"]}])

    findings = predict(job, waiting, chart_dir=tmp_path).findings

    assert [(f.code, f.severity, f.object.name) for f in findings] == [("hook-order", "warning", "migrate")]


@pytest.mark.parametrize(("size", "severities"), [(200_000, []), (300_000, ["warning"]), (1_600_000, ["error"])])
def test_large_manifests(size, severities):
    findings = predict(deployment(hostname="a" * size)).findings

    assert [finding.severity for finding in findings if finding.code == "object-too-large"] == severities


def test_an_expired_certificate_is_refused():
    certificate, key = (pem.decode() for pem in self_signed(["web.shop.svc"], days=-1))

    assert why_refused(certificate, "web.shop.svc", certificate, key) == "certificate has expired"


@pytest.mark.parametrize(
    ("rule", "path", "is_folder", "ignored"),
    [
        ("*.tgz", "a/b.tgz", False, True),
        ("/*.txt", "a/b.txt", False, False),
        ("docs/", "a/docs", True, True),
        ("docs/", "docs", False, False),
        ("a/*.md", "a/b/c.md", False, False),
    ],
)
def test_helmignore_rules(rule, path, is_folder, ignored):
    assert is_ignored([rule], path, is_folder) == ignored


def test_only_code_is_rewritten_for_the_next_release():
    untouched = 'now lookup {{ "now .Release.Revision" }} {{ .Values.now }} {{ $now }} {{ lookup "v1" "Node" "" "" }}'

    assert rewrite(untouched, {"Secret"}) == untouched
    assert rewrite("{{ $root.Release.Revision | quote }}", set()) == "{{ (int 2) | quote }}"


JSON = st.recursive(st.integers(0, 2), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner))


@given(JSON, JSON)
def test_values_differ_somewhere_exactly_when_they_are_unequal(one, other):
    assert bool(list(differences(one, other))) == (one != other)


@pytest.mark.parametrize(
    ("schema", "value", "problems"),
    [
        ({"type": "integer"}, True, ["must be of type integer"]),
        ({"x-kubernetes-int-or-string": True}, "50%", []),
        ({"type": "string", "pattern": "^a", "maxLength": 1}, "bb", ["must match ^a", "is beyond its maxLength of 1"]),
        ({"type": "object", "required": ["a"], "properties": {"a": {"default": 1}}}, {}, []),
        (
            {"type": "object", "required": ["a"], "properties": {"a": {}}},
            {"a": None, "b": 1},
            ["is required"],
        ),
        ({"type": "object", "x-kubernetes-preserve-unknown-fields": True}, {"b": 1}, []),
        ({"type": "array", "items": {"enum": ["a"]}}, ["a", "b"], ["must be one of a"]),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": 1}, []),
        (
            {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
            {"a": 1, "b": 1},
            ["fits 2 of the 2 schemas under oneOf"],
        ),
        ({"anyOf": [{"required": ["a"]}], "properties": {"a": {"default": 1}}}, {}, []),
        ({"not": {"enum": ["a"]}}, "a", ["fits the schema under not"]),
    ],
)
def test_schemas_of_custom_resources(schema, value, problems):
    assert [problem for _, problem in check_value(value, schema).problems] == problems
