# SPDX-License-Identifier: GPL-3.0-or-later
"""A step that says that something never happened sees the whole life of what it selects."""

import contextlib

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._base.objects import uid_of
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import PODS
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.watcher import Watches
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.history import ContainerRun, History
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.steps import events
from support.hosts import wait_until
from support.operators import eventually
from support.scenarios import IDLE, config_map, deployment, failed_step, manifest, pod_spec

EXCLUDES = {"target": "deployment/web", "excludes": "FATAL"}
REPLACE_POD = [{"delete": {"target": "pods -l app=web", "wait": True}}, {"ready": "deployment/web"}]


def test_excludes_sees_lines_from_before_the_scenario(run, namespace, kubectl):
    kubectl("create", "-n", namespace, "-f", "-", stdin=deployment(script=f"echo FATAL early; {IDLE}"))
    logged = {"logs": {"target": "deployment/web", "contains": "early", "since": "all"}}
    result = run(
        *(
            {"namespace": namespace, "steps": [step]}
            for step in (logged, {"logs": EXCLUDES}, {"logs": {**EXCLUDES, "since": "start"}})
        )
    )
    assert [each["status"] for each in result["scenarios"]] == ["passed", "failed", "passed"], result["text"]


def test_excludes_sees_a_pod_that_is_gone_up_to_its_last_line(steps):
    result = steps(
        {"apply": deployment(script="trap 'echo last words; exit' TERM; sleep 3600 & wait")},
        {"ready": "deployment/web"},
        *REPLACE_POD,
        {"logs": EXCLUDES},
        {"logs": {**EXCLUDES, "excludes": "last words"}},
    )
    assert "logged: last words" in failed_step(result)["observed"]


def test_excludes_sees_every_run_of_a_container_or_does_not_pass(run, namespace, kubectl):
    script = "trap exit TERM; echo >> /runs/n; echo run $(wc -l < /runs/n); until [ -e /end ]; do sleep 0.5; done"
    spec = pod_spec(script, volumeMounts=[{"name": "runs", "mountPath": "/runs"}])
    pod = manifest("Pod", "web", spec={**spec, "volumes": [{"name": "runs", "emptyDir": {}}]})

    def restart(count):
        status = {"containerStatuses": [{"restartCount": count, "ready": True}]}
        end = {"target": "pod/web", "command": "touch /end", "exit_code": ">= 0"}  # it may end with its container
        return [{"exec": end}, {"expect": {"target": "pod/web", "match": {"status": status}}}]

    never = {"logs": {"target": "pod/web", "excludes": "FATAL"}}
    during = [{"apply": pod}, {"ready": "pod/web"}, *restart(1), *restart(2), never]
    during.append({"logs": {"target": "pod/web", "excludes": "run 1"}})
    result = run({"namespace": namespace, "keep": True, "steps": during}, {"namespace": namespace, "steps": [never]})

    followed, late = result["scenarios"]
    assert [step["status"] for step in followed["steps"]] == ["passed"] * 7 + ["failed"], result["text"]
    assert late["status"] == "incomplete" and "run 1 of the container main" in late["steps"][0]["observed"]


def test_the_log_of_the_next_run_does_not_stand_for_that_of_a_run_that_is_over(client, namespace, kubectl):
    kubectl("create", "-n", namespace, "-f", "-", stdin=manifest("Pod", "web", spec=pod_spec(f"echo hello; {IDLE}")))
    kubectl("wait", "-n", namespace, "--for=condition=Ready", "--timeout=3m", "pod/web")
    pod = client.get(PODS, "web", namespace)
    behind, current = (ContainerRun(uid_of(pod), "main", number) for number in (0, 1))
    with contextlib.closing(History(Watches(client), lambda: [pod], client)) as history:
        history.catch_up()
        wait_until(lambda: "hello" in history.logs[behind].text)
        assert history.has_log_of(behind)
        pod["status"]["containerStatuses"][0]["restartCount"] = 1
        history.catch_up()
        wait_until(lambda: "hello" in history.logs[current].text)
        assert history.has_log_of(current) and not history.has_log_of(behind)


@pytest.mark.slow
def test_excludes_passes_without_the_log_of_a_pod_that_was_leaving_before_the_scenario(run, namespace, kubectl):
    """As right after an upgrade. The finalizer keeps the pod after the kubelet has removed its log."""
    spec = pod_spec(f"echo started; {IDLE}")
    for name, finalizers in (("old", ["example.com/hold"]), ("new", [])):
        metadata = {"labels": {"app": "web"}, "finalizers": finalizers}
        kubectl("create", "-n", namespace, "-f", "-", stdin=manifest("Pod", name, metadata=metadata, spec=spec))
    try:
        kubectl("wait", "-n", namespace, "--for=condition=Ready", "--timeout=3m", "pod/old", "pod/new")
        kubectl("delete", "-n", namespace, "--wait=false", "pod/old")
        eventually(lambda: "started" not in kubectl("logs", "-n", namespace, "pod/old", check=False))
        result = run({"namespace": namespace, "steps": [{"logs": {"target": "pods -l app=web", "excludes": "FATAL"}}]})
    finally:
        kubectl("patch", "-n", namespace, "pod/old", "--type=merge", "-p", "metadata: {finalizers: null}")
    assert result["verdict"] == "passed", result["text"]


def test_a_count_of_no_events_sees_old_events_and_deleted_objects(run, client, namespace):
    made = {name: client.create(config_map(name, {"namespace": namespace, "labels": {"set": name}})) for name in "ab"}
    for name, uid in (("a", made["a"]["metadata"]["uid"]), ("b", "of-an-earlier-object")):
        about = {"kind": "ConfigMap", "name": name, "namespace": namespace, "uid": uid}
        fields = {"involvedObject": about, "type": "Warning", "lastTimestamp": "2020-01-01T00:00:00Z"}
        client.create(manifest("Event", name, metadata={"namespace": namespace}, **fields))

    def none(**keys):
        return {"events": {"type": "Warning", "count": 0, "timeout": 0, **keys}}

    replace = [{"delete": "cm/a"}, {"apply": config_map("a", {"labels": {"set": "a"}})}]
    cases = [
        ("failed", [none(target="cm/a")]),
        ("failed", [none()]),
        ("failed", [none(namespace=f"{namespace}-absent")]),
        ("passed", [none(target="cm/a", since="start")]),
        ("passed", [none(target="cm/b")]),
        ("failed", [*replace, none(target="cm -l set=a")]),
    ]
    result = run(*({"namespace": namespace, "steps": steps} for _, steps in cases))
    assert [each["steps"][-1]["status"] for each in result["scenarios"]] == [status for status, _ in cases]


def test_a_count_of_no_events_does_not_pass_once_events_may_have_expired(steps, monkeypatch):
    monkeypatch.setattr(events, "_EVENT_LIFETIME", 0)
    result = steps({"apply": config_map("old")}, {"events": {"target": "cm/old", "type": "Warning", "count": 0}})
    assert result["verdict"] == "incomplete" and "deletes events" in result["not_checked"][0]["reason"]
