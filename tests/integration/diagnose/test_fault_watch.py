"""Both sides of failing fast: what cannot heal ends the wait, and what may still heal gets its time."""

import threading
import time

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose.fault_watch import FaultWatch
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from support.faults import diagnosis_when


def pod(name, script, **container):
    containers = [{"name": "app", "image": "busybox:1.36", "command": ["sh", "-c", script], **container}]
    spec = {"containers": containers, "terminationGracePeriodSeconds": 0}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "labels": {"app": name}}, "spec": spec}


def test_a_missing_service_account_ends_the_wait(client, namespace, play):
    heard = threading.Event()
    with FaultWatch(client, Scope((namespace,)), Redactor(), lambda _: heard.set()) as watch:
        play("missing-service-account")
        assert heard.wait(120)
    assert [finding.code for finding in watch.findings] == ["service-account-missing"]


@pytest.mark.slow
def test_a_late_secret_and_a_slow_database_get_their_time(client, namespace, kubectl):
    database = pod(
        "db", "sleep 8; exec httpd -f -p 5432", readinessProbe={"tcpSocket": {"port": 5432}, "periodSeconds": 1}
    )
    objects = [
        database,
        pod("caller", "wget -qO- http://db:5432/ 2>&1 | tee /dev/stderr | grep -q 404 && exec sleep 600"),
        pod("reader", "exec sleep 600", envFrom=[{"secretRef": {"name": "late"}}]),
    ]
    with FaultWatch(client, Scope((namespace,)), Redactor()) as watch:
        kubectl("-n", namespace, "create", "service", "clusterip", "db", "--tcp=5432")
        kubectl("-n", namespace, "apply", "-f", "-", stdin={"apiVersion": "v1", "kind": "List", "items": objects})
        diagnosis_when(client, namespace, lambda found: "secret-missing" in found.text)
        time.sleep(5)
        kubectl("-n", namespace, "create", "secret", "generic", "late")
        kubectl("-n", namespace, "wait", "--for=condition=Ready", "pods", "--all", "--timeout=180s")
    assert watch.findings == []


def test_a_fault_from_before_counts_only_once_its_workload_has_changed(client, namespace, play, kubectl):
    play("missing-service-account")
    heard = threading.Event()
    with FaultWatch(client, Scope((namespace,)), Redactor(), lambda _: heard.set(), spare_existing=True):
        assert not heard.wait(4)
        kubectl("-n", namespace, "set", "env", "deployment/accounts", "STILL=broken")
        assert heard.wait(120)


@pytest.mark.slow
def test_a_crash_with_no_known_reason_gets_one_more_try_after_its_neighbour_is_ready(client, namespace, kubectl):
    probe = {"readinessProbe": {"tcpSocket": {"port": 5432}, "periodSeconds": 1}}
    calls = "wget -qO- http://db:5432/ 2>&1 | grep -q 404 && exec httpd -f -p 5432; echo 'no schema'; exit 1"
    objects = [pod("db", "sleep 45; exec httpd -f -p 5432", **probe), pod("caller", calls, **probe)]
    with FaultWatch(client, Scope((namespace,)), Redactor()) as watch:
        kubectl("-n", namespace, "create", "service", "clusterip", "db", "--tcp=5432")
        kubectl("-n", namespace, "apply", "-f", "-", stdin={"apiVersion": "v1", "kind": "List", "items": objects})
        kubectl("-n", namespace, "wait", "--for=condition=Ready", "pods", "--all", "--timeout=300s")
    assert watch.findings == []
