"""Logs, addresses and error messages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.api import diagnose_snapshot
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.task import combine
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.addresses import addresses_in_log
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.facts.listening import listening
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.explain import explain_error
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.messages.log_lines import fatal_lines, parse_log
from ansible_collections.seatrial.k8s.plugins.module_utils._judge.wording import LONGEST_EVIDENCE
from support.faults import outline, recorded

JAVA = """Exception in thread "main" org.shop.StartException: cannot start
\tat org.shop.Main.main(Main.java:9)
Caused by: java.io.FileNotFoundException: /etc/shop.yml
\tat java.io.FileInputStream.open(Native Method)
\t... 3 more"""
NODE = """node:internal/modules/cjs/loader:1080
  throw err;
Error: Cannot find module 'express'
    at Module._load (node:internal/modules/cjs/loader:922:27)
Node.js v20.1.0"""


@pytest.mark.parametrize(
    ("log", "first"),
    [
        (JAVA, "Caused by: java.io.FileNotFoundException: /etc/shop.yml"),
        (NODE, "Error: Cannot find module 'express'"),
        ("FATAL bad licence\nINFO starting\nINFO loading", "FATAL bad licence"),
        ("WARN metrics push failed\nERROR unknown mode x\nexiting with code 1", "ERROR unknown mode x"),
        (
            "flag provided but not defined: -x\nUsage of app:\n  -t\ttimeout on error",
            "flag provided but not defined: -x",
        ),
        ("2026-01-02T03:04:05.6Z \x1b[31merror: no disk\x1b[0m", "error: no disk"),
    ],
)
def test_the_fatal_line_comes_first(log, first):
    assert fatal_lines(parse_log(log))[0] == first


@pytest.mark.parametrize(
    ("line", "address"),
    [
        ("dial tcp: lookup db on 10.96.0.10:53: no such host", "db"),
        ('Get "http://api.shop:8080/x": dial tcp: i/o timeout', "api.shop:8080"),
        ("wget: can't connect to remote host (10.96.1.2): Connection refused", "10.96.1.2"),
        ('could not translate host name "pg" to address', "pg"),
        ("main.go:41: getaddrinfo ENOTFOUND redis", "redis"),
    ],
)
def test_addresses_in_a_log_line(line, address):
    assert [str(found) for found in addresses_in_log(line)] == [address]


@pytest.mark.parametrize(
    ("command", "log", "main", "loopback"),
    [
        ("mkdir -p /www; httpd -f -p 8080", "", {8080}, {}),
        ("psql -h db -p 5432", "", set(), {}),
        ("manager --metrics-bind-address=:8443", "", set(), {}),
        ("app", "Listening at: http://127.0.0.1:8000 (1)", set(), {8000: "127.0.0.1"}),
        ("app", "Server running at http://localhost:3000", {3000}, {}),
        ("app", "started at 12:30:45", set(), {}),
    ],
)
def test_what_a_container_listens_on(command, log, main, loopback):
    heard = listening({"command": [command]}, {}, parse_log(log))
    assert (heard.main, heard.loopback) == (main, loopback)


@pytest.mark.parametrize(
    ("message", "code", "subject"),
    [
        (
            "UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress",
            "helm-release-pending",
            "release",
        ),
        (
            'ConfigMap "web" in namespace "a" exists and cannot be imported into the release',
            "helm-object-not-owned",
            "web",
        ),
        ('no matches for kind "Issuer" in version "cert-manager.io/v1"', "kind-not-served", "Issuer"),
        (
            'Deployment.apps "web" is invalid: spec.selector: Invalid value: {}: field is immutable',
            "field-immutable",
            "web",
        ),
        (
            "execution error at (web/templates/a.yaml:4:9): host is required",
            "helm-template-error",
            "web/templates/a.yaml",
        ),
        (
            'Error: web/a.yaml:1:13\n  executing "web/a.yaml" at <.Values.x.y>:\n    nil pointer',
            "helm-template-error",
            "web/a.yaml",
        ),
        ("The connection to the server localhost:8080 was refused - did you", "cluster-not-configured", "localhost"),
        ('User \\"ci\\" cannot list resource \\"secrets\\" in API group \\"\\"', "permission-denied", "ci"),
        ("\t[ERROR Port-6443]: Port 6443 is in use", "kubeadm-preflight", "Port-6443"),
        ("go: go.mod requires go >= 1.24.0 (running go 1.21.5; GOTOOLCHAIN=local)", "go-version", "go.mod"),
        ("main.go:5:2: missing go.sum entry for module providing package a/b; to add:", "go-modules", "go.mod"),
        ("# shop\n./main.go:12:3: undefined: ctrl", "go-compile", "./main.go"),
        ("Error: INSTALLATION FAILED: context deadline exceeded", "wait-timed-out", "release"),
        (
            "Unable to connect to the server: tls: failed to verify certificate: "
            "x509: certificate signed by unknown authority",
            "cluster-certificate",
            "localhost",
        ),
        ("error: You must be logged in to the server (Unauthorized)", "cluster-credentials", "localhost"),
        (
            'Error: Kubernetes cluster unreachable: Get "https://192.0.2.1:6443/version": '
            "dial tcp 192.0.2.1:6443: i/o timeout",
            "cluster-unreachable",
            "localhost",
        ),
        (
            "Unable to connect to the server: dial tcp 192.0.2.1:6443: connect: no route to host",
            "cluster-unreachable",
            "localhost",
        ),
        (
            'error: Apply failed with 1 conflict: conflict with "helm" using apps/v1: .spec.replicas',
            "field-conflict",
            "helm",
        ),
        (
            "api/v1/types.go:9:2: *Store does not implement runtime.Object (missing method DeepCopyObject)",
            "go-generated-code",
            "api/v1/types.go",
        ),
        ("Error: INSTALLATION FAILED: repo shop not found", "helm-chart-not-found", "chart"),
        ("Error: found in Chart.yaml, but missing in charts/ directory: redis", "helm-dependencies-missing", "redis"),
        (
            "Error: chart requires kubeVersion: <1.20 which is incompatible with Kubernetes v1.34.0",
            "helm-kube-version",
            "chart",
        ),
        ("Error: INSTALLATION FAILED: cannot re-use a name that is still in use", "helm-name-in-use", "release"),
        ("web:\n- at '/replicas': got string, want integer", "helm-values-invalid", "values /replicas"),
        ("web:\n- replicas: Invalid type. Expected: integer, given: string", "helm-values-invalid", "values replicas"),
        (
            'secrets "a" is forbidden: unable to create new content in namespace shop because it is being terminated',
            "namespace-terminating",
            "shop",
        ),
        (
            'The Service "web" is invalid: spec.ports[0].port: Invalid value: 0: must be between 1 and 65535',
            "object-invalid",
            "web",
        ),
        ("/bin/sh: 1: helm: not found", "tool-missing", "helm"),
        (
            "Error: YAML parse error on web/templates/a.yaml: error converting YAML to JSON: yaml: line 3: bad",
            "yaml-invalid",
            "web/templates/a.yaml",
        ),
        ("write /var/lib/containerd/ingest/data: no space left on device", "disk-full", "localhost"),
        ("failed to create fsnotify watcher: too many open files", "node-limit", "localhost"),
        ("inotify_add_watch /sys/fs/cgroup/pids: no space left on device", "node-limit", "localhost"),
        (
            'failed to pull and unpack image "r.test/etcd:3": failed to resolve reference "r.test/etcd:3": not found',
            "node-image-pull",
            "container runtime",
        ),
        ("panic: boom\n\ngoroutine 1 [running]:\nmain.main()\n\t/src/main.go:5 +0x1d", "go-panic", "localhost"),
        ("the {moon} is made of cheese", "error-unexplained", "localhost"),
    ],
)
def test_an_error_message_is_explained(message, code, subject):
    assert [(finding.code, finding.object.name) for finding in explain_error(message)] == [(code, subject)]


def test_each_failed_preflight_check_is_a_cause():
    findings = explain_error(
        "[ERROR Swap]: swap is on\n[ERROR NumCPU]: 1 is less than 2\ntimed out waiting for the condition"
    )
    assert {finding.object.name for finding in findings} == {"Swap", "NumCPU"}


def test_a_huge_message_is_cut():
    (finding,) = explain_error("x" * 5_000_000)
    assert "[cut]" in finding.summary
    assert len(finding.evidence[0].text) < LONGEST_EVIDENCE + 10


PIECES = ["panic: ", "Traceback (most recent call last):", "\tat ", "Usage:", "Error: ", "\n", "  ", "x:", "a.go:1:2: "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=20).map("".join))
def test_any_text_can_be_read(text):
    assert len(fatal_lines(parse_log(text))) <= 4
    assert all(address.host in text for address in addresses_in_log(text))
    assert explain_error(text)


def test_a_refused_object_is_the_cause_and_not_the_service_that_it_left_empty():
    _, snapshot = recorded("load-balancer-and-idle-budget")
    snapshot.of_kind("Service")[0]["metadata"]["name"] = "queue"
    snapshot.of_kind("Service")[0]["spec"]["selector"] = {"component": "queue"}
    observed = [finding for finding in diagnose_snapshot(snapshot).findings if finding.severity == "error"]
    assert outline(observed) == ["error service-selects-nothing Service/queue"]
    explained = explain_error('Deployment.apps "queue" is invalid: spec.replicas: Invalid value: -1')
    assert outline(combine(observed, explained)) == ["error object-invalid Deployment/queue"]


@pytest.mark.parametrize(("is_same_user", "count"), [(True, 1), (False, 2)])
def test_a_denial_in_the_message_is_dropped_only_when_the_cluster_shows_the_same(is_same_user, count):
    (observed,) = diagnose_snapshot(recorded("rbac-no-role")[1]).findings
    user = f"system:serviceaccount:a:{observed.object.name}" if is_same_user else "deployer"
    explained = explain_error(f'User "{user}" cannot list resource "pods" in API group ""')
    assert [finding.code for finding in combine([observed], explained)] == ["permission-denied"] * count
