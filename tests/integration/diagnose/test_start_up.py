"""Diagnosing containers without probes that have only just started."""

import time

from ansible_collections.seatrial.k8s.plugins.module_utils._base.redact import Redactor
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import PODS
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose import exits, start_up
from ansible_collections.seatrial.k8s.plugins.module_utils._snapshot.scope import Scope
from support.faults import diagnosis_when
from support.scenarios import deployment


def deploy(client, namespace, web):
    client.create({**web, "metadata": {"name": "web", "namespace": namespace}})
    return diagnosis_when(client, namespace, lambda found: found.healthy)


def test_a_container_that_crashes_just_after_the_snapshot_is_not_healthy(client, kubectl, namespace, monkeypatch):
    script = "until [ -e /state/end ]; do sleep 0.2; done; exit 3"
    web = deployment(script=script, volumeMounts=[{"name": "state", "mountPath": "/state"}])
    web["spec"]["template"]["spec"]["volumes"] = [{"name": "state", "emptyDir": {}}]
    earlier, diagnose = [deploy(client, namespace, web)], start_up.diagnose
    kubectl("exec", "-n", namespace, "deployment/web", "--", "touch", "/state/end", check=False)
    monkeypatch.setattr(start_up, "diagnose", lambda *args: earlier.pop() if earlier else diagnose(*args))
    monkeypatch.setattr(start_up, "UPTIME_SECONDS", 300)  # for a busy machine

    found = start_up.diagnose_after_start_up(client, Scope((namespace,)), Redactor())
    assert not found.healthy and "web" in found.text


def test_a_container_that_stays_up_is_healthy_once_it_has_reached_its_uptime(client, namespace):
    deploy(client, namespace, deployment())
    found = start_up.diagnose_after_start_up(client, Scope((namespace,)), Redactor())

    (pod,) = client.list(PODS, namespace)
    assert found.healthy, found.text
    assert time.time() - exits.start_of(pod["status"]["containerStatuses"][0]) >= 5
