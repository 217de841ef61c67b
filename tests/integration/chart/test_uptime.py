"""Containers that Kubernetes calls ready although they do not stay up."""

import time
from types import SimpleNamespace

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import epoch
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube import transport
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import PODS
from ansible_collections.seatrial.k8s.plugins.module_utils._diagnose import exits
from ansible_collections.seatrial.k8s.plugins.module_utils._release import restarts
from ansible_collections.seatrial.k8s.plugins.module_utils._trial.stages import test as helm_test
from support.charts import deployment, found, pod_spec, service, statuses, thing, write_chart

CRASHES = "sleep 2; echo out of luck; exit 3"
UNTIL_END = "until [ -e /end ]; do sleep 0.2; done; exit 7"
PROBED = {"readinessProbe": {"exec": {"command": ["true"]}, "periodSeconds": 1, "timeoutSeconds": 30}}


def with_sidecar(spec):
    """The main container is shown to work, and the one beside it is not."""
    main = spec["containers"][0]
    spec["containers"] = [{**main, **PROBED}, {**main, "name": "sidecar", "command": ["sh", "-c", CRASHES]}]


def deployment_with_sidecar():
    web = deployment()
    with_sidecar(web["spec"]["template"]["spec"])
    return web


def pod_with_sidecar():
    pod = thing("Pod", "web", spec=pod_spec(restartPolicy="Never"))
    with_sidecar(pod["spec"])
    return pod


@pytest.mark.parametrize(
    "workload",
    [
        pytest.param(deployment(script=CRASHES), id="deployment"),
        pytest.param(deployment_with_sidecar(), id="sidecar", marks=pytest.mark.slow),
        pytest.param(pod_with_sidecar(), id="sidecar of a pod", marks=pytest.mark.slow),
        pytest.param(thing("Pod", "web", spec=pod_spec(CRASHES, restartPolicy="Never")), id="pod"),
        pytest.param(
            thing("Pod", "web", spec=pod_spec(CRASHES, restartPolicy="OnFailure")), id="retry", marks=pytest.mark.slow
        ),
    ],
)
def test_a_container_without_probes_that_crashes_soon_fails(verify, chart, workload, monkeypatch):
    monkeypatch.setattr(restarts, "UPTIME_SECONDS", 10)  # for a busy machine
    write_chart(chart, workload)
    result = verify("install health uninstall")
    assert result["verdict"] == "failed" and "out of luck" in str(result["findings"]), result["text"]
    assert "did not end within" not in result["text"]


def test_a_bare_pod_that_completes_passes(verify, chart, helm):
    policies = ("Never", "OnFailure")
    write_chart(chart, *(thing("Pod", one.lower(), spec=pod_spec("sleep 2", restartPolicy=one)) for one in policies))
    helm("install", "demo", chart, "--create-namespace")
    result = verify("health")
    assert (result["verdict"], result["findings"]) == ("passed", []), result["text"]


def test_the_age_of_a_container_is_read_from_the_clusters_clock(verify, chart, client, place, monkeypatch):
    an_hour_ahead = SimpleNamespace(time=lambda: time.time() + 3600, monotonic=time.monotonic, sleep=time.sleep)
    monkeypatch.setattr(transport, "time", an_hour_ahead)
    write_chart(chart, deployment())
    result = verify("install health")
    (pod,) = client.list(PODS, place)
    assert result["verdict"] == "passed", result["text"]
    assert time.time() - epoch(pod["status"]["containerStatuses"][0]["state"]["running"]["startedAt"]) >= 5


def test_a_probe_or_a_connection_spares_the_wait(verify, chart, monkeypatch):
    monkeypatch.setattr(restarts.Restarts, "watch_for", lambda *_: pytest.fail("it waited"))
    write_chart(chart, deployment("probed", container=PROBED), deployment(replicas=2), service())
    result = verify("install health uninstall")
    assert result["verdict"] == "passed", result["text"]


def test_a_crash_that_the_status_does_not_show_yet_counts(verify, chart, kubectl, place, monkeypatch):
    def end_the_container(_):
        kubectl("exec", "-n", place, "pod/web", "--", "touch", "/end", check=False)
        kubectl("logs", "-n", place, "pod/web", "--follow")
        return helm_test.StageReport()

    monkeypatch.setattr(helm_test, "run_tests", end_the_container)
    monkeypatch.setattr(exits, "_ANSWER_SECONDS", 10)  # for a busy machine
    write_chart(chart, thing("Pod", "web", spec=pod_spec(UNTIL_END, PROBED, restartPolicy="Never")))
    result = verify("install health test uninstall")
    assert statuses(result)["health"] == "failed" and found(result) == {("container-restarted", "web")}, result["text"]


def test_only_the_log_of_a_container_that_has_exited_ends(client, kubectl, namespace):
    scripts = {"silent": "exec sleep 600", "talks": "while :; do echo a; sleep 0.1; done", "ends": "true"}
    spec = pod_spec(restartPolicy="Never")
    main = spec["containers"][0]
    spec["containers"] = [{**main, "name": name, "command": ["sh", "-c", script]} for name, script in scripts.items()]
    kubectl("-n", namespace, "create", "-f-", stdin=thing("Pod", "a", spec=spec))
    kubectl("-n", namespace, "wait", "pod/a", "--for=jsonpath={.status.phase}=Running", "--timeout=180s")
    assert client.log_ends(namespace, "a", "ends", 120)
    assert not any(client.log_ends(namespace, "a", name, 0.5) for name in ("silent", "talks", "absent"))
