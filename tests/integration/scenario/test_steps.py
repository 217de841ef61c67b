# SPDX-License-Identifier: GPL-3.0-or-later
"""Each step passes for the right reason, and cannot pass by accident."""

import json
import threading

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS
from ansible_collections.seatrial.k8s.plugins.module_utils._scenario.grammar import ACTIONS, RELEASE_ACTIONS
from support.ansible_runs import ROOT
from support.cluster import load_image
from support.images import nginx_image
from support.registry import self_signed
from support.scenarios import IDLE, config_map, deployment, failed_step, manifest, pod_spec, widget_crd

BRIEF = {"timeout": "0.3s"}


def test_the_example_uses_every_step_and_passes(run, kubectl):
    result = run(str(ROOT / "examples/steps"))

    assert result["verdict"] == "passed", result["text"]
    used = {step["action"] for each in result["scenarios"] for step in each["steps"]}
    assert used == {*ACTIONS} - {*RELEASE_ACTIONS, "include"}
    assert not result["changed"]
    for scenario in result["scenarios"]:
        assert kubectl("get", "pods,deployments", "-n", scenario["namespace"], "-o", "name") == ""


@pytest.mark.parametrize(
    "step",
    [
        {"expect": "pods -l app=none"},
        {"expect": {"target": "pods", "count": "<= 3"}},
        {"expect": {"target": "pods", "count": 0, "match": {"status": {"phase": "Failed"}}}},
        {"ready": "deployments"},
        {"delete": "pods -l app=none"},
        {"scale": "deploy/none --replicas=1"},
        {"patch": {"target": "cm/none", "patch": {"data": {}}}},
        {"exec": "deploy/none -- true"},
        {"http": "svc/none:80/"},
        {"logs": {"selector": "app=none", "excludes": "panic"}},
        {"events": {"target": "deploy/none", "type": "Warning", "count": 0}},
        {"absent": "podz"},
        {"can_i": {"verb": "delete", "target": "podz", "as": "jane", "allowed": False}},
        {"can_i": {"verb": "delet", "target": "pods", "as": "jane", "allowed": False}},
        {"can_i": {"verb": "delete", "target": "pods", "service_account": "nobody", "allowed": False}},
    ],
    ids=json.dumps,
)
def test_what_does_not_exist_satisfies_nothing(steps, step):
    assert failed_step(steps({**step, **BRIEF}))["observed"]


def test_a_failure_shows_the_nearest_object_and_skips_the_rest(steps):
    labels = {"labels": {"set": "a"}}
    maps = [config_map("far", labels, x="0", y="0"), config_map("near", labels, x="1", y="0")]
    expect = {"target": "cm -l set=a", "match": {"data": {"x": 1, "y": 2}}, **BRIEF}
    result = steps({"apply": maps}, {"expect": expect}, {"absent": "cm/other"})

    step = failed_step(result, 1)
    assert (step["expected"], step["actual"]) == ({"data": {"x": 1, "y": 2}}, {"data": {"x": "1", "y": "0"}})
    assert 'ConfigMap near: data.y is "0", expected 2' in step["message"]
    assert result["findings"][-1]["object"]["name"] == "near"
    assert result["scenarios"][0]["steps"][2]["status"] == "skipped"


@pytest.mark.parametrize(("count", "verdict"), [("2", "passed"), (">= 1", "passed"), (1, "failed"), (3, "failed")])
def test_a_count_is_exact_unless_it_is_a_comparison(steps, count, verdict):
    maps = [config_map(name, {"labels": {"set": "a"}}) for name in "ab"]
    expect = {"target": "configmaps", "selector": {"set": "a"}, "count": count, **BRIEF}
    assert steps({"apply": maps}, {"expect": expect})["verdict"] == verdict


def test_a_terminating_object_is_neither_present_nor_absent(run, namespace, kubectl):
    kubectl("create", "-n", namespace, "-f", "-", stdin=config_map("held", {"finalizers": ["example.com/hold"]}))
    kubectl("delete", "-n", namespace, "cm/held", "--wait=false")
    result = run(*({"namespace": namespace, "steps": [{step: "cm/held", **BRIEF}]} for step in ("expect", "absent")))
    kubectl("patch", "-n", namespace, "cm/held", "-p", '{"metadata": {"finalizers": null}}')

    expecting, awaiting = (scenario["steps"][0] for scenario in result["scenarios"])
    assert (expecting["status"], expecting["actual"]) == ("failed", "terminating")
    assert awaiting["status"] == "failed" and "example.com/hold" in awaiting["observed"]


@pytest.mark.parametrize(
    "status",
    [
        {"observedGeneration": 1, "conditions": [{"type": "Ready", "status": "True"}]},
        {"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]},
        {"conditions": [{"type": "Ready", "status": "True"}]},
    ],
    ids=["generation in status", "generation in condition", "no generation"],
)
@pytest.mark.parametrize("action", ["expect", "ready"])
def test_a_status_from_before_a_change_does_not_count(steps, unique, status, action):
    group = f"{unique}.example.com"
    target = f"widget.{group}/w"
    check = {"target": target, **({"condition": "Ready"} if action == "expect" else {})}
    result = steps(
        {"apply": [manifest("Widget", "w", f"{group}/v1", spec={"size": 1}), widget_crd(group)]},
        {"patch": {"target": target, "subresource": "status", "patch": {"status": status}}},
        {action: check},
        {"scale": {"target": target, "replicas": 2}},
        {"expect": {"target": target, "match": {"spec": {"size": 2}}}},
        {"expect": {"target": target, "condition": "Ready", "fresh": False}},
        {action: check, **BRIEF},
    )
    assert any(word in failed_step(result)["observed"] for word in ("generation", "since the change"))


def test_ready_after_a_delete_waits_for_the_replacement(steps):
    slow = deployment(script=f"sleep 1; touch /up; {IDLE}")
    probe = {"exec": {"command": ["cat", "/up"]}, "periodSeconds": 1, "timeoutSeconds": 60}
    slow["spec"]["template"]["spec"]["containers"][0]["readinessProbe"] = probe
    result = steps(
        {"apply": slow},
        {"ready": "deploy web"},
        {"delete": "pods -l app=web"},
        {"ready": "deployments.v1.apps/web"},
        {"expect": {"target": "pods", "count": 1, "condition": "Ready"}, "timeout": 0},
    )
    assert result["verdict"] == "passed", result["text"]


def test_a_brief_lapse_breaks_a_hold(steps, client, namespace):
    client.create(config_map("flag", {"namespace": namespace}, state="up"))
    done = threading.Event()

    def flicker():
        while not done.wait(0.5):
            for state in ("down", "up"):
                client.patch(CONFIG_MAPS, "flag", namespace, {"data": {"state": state}})

    thread = threading.Thread(target=flicker)
    thread.start()
    try:
        expect = {"target": "cm/flag", "match": {"data": {"state": "up"}}, "for": "2m"}
        step = failed_step(steps({"expect": expect, "namespace": namespace}))
    finally:
        done.set()
        thread.join()
    assert "held for only" in step["observed"] and step["actual"] == {"data": {"state": "down"}}


def test_refuse_needs_a_refusal_with_the_message(run, namespace, kubectl):
    frozen = {**config_map("frozen", a="1"), "immutable": True}
    change = {"target": "cm/frozen", "patch": {"data": {"a": "2"}}}
    cases = {
        "refused": {"patch": change, "message": "immutable"},
        "invalid": {"apply": config_map("Bad_Name"), "matches": "RFC \\d+"},
        "other message": {"patch": change, "message": "quota", **BRIEF},
        "accepted": {"apply": config_map("fine"), **BRIEF},
        "misspelt field": {"apply": manifest("ConfigMap", "x", dta={}), **BRIEF},
        "deleted": {"delete": "cm/frozen", **BRIEF},
        "no namespace": {"apply": config_map("x", {"namespace": f"{namespace}-absent"}), **BRIEF},
    }
    kubectl("create", "-n", namespace, "-f", "-", stdin=frozen)
    result = run(*({"name": name, "namespace": namespace, "steps": [{"refuse": body}]} for name, body in cases.items()))

    assert [each["name"] for each in result["scenarios"] if each["status"] == "passed"] == ["refused", "invalid"]
    assert set(kubectl("get", "cm", "-n", namespace, "-o", "name").split()) - {"configmap/kube-root-ca.crt"} == {
        "configmap/frozen"
    }


def test_missing_rights_are_no_refusal(run, namespace):
    scenario = {"namespace": namespace, "steps": [{"refuse": config_map("x"), **BRIEF}]}
    assert "not by a refusal" in failed_step(run(scenario, impersonate_user="nobody"))["observed"]


def test_an_unknown_field_in_a_manifest_fails(steps):
    assert "dta" in failed_step(steps({"apply": manifest("ConfigMap", "x", dta={})}))["observed"]


def test_commands_requests_and_logs_fail_with_what_they_saw_and_no_secret(run, namespace, kubectl):
    password = "s3cr3t-Pa55word"
    script = f'echo "old line $WORD"; mkdir /www; echo "page $WORD" > /www/index.html; httpd -p 80 -h /www; {IDLE}'
    spec = pod_spec(script, envFrom=[{"secretRef": {"name": "login"}}])
    objects = [manifest("Secret", "login", stringData={"WORD": password}), manifest("Pod", "web", spec=spec)]
    for obj in objects:
        kubectl("create", "-n", namespace, "-f", "-", stdin=obj)
    waiting = [{"logs": {"target": "web", "contains": "old line", "since": "all"}}, {"http": "pod/web:80/"}]
    assert run({"namespace": namespace, "steps": waiting})["verdict"] == "passed"
    cases = {
        "exit code 3": {"exec": {"target": "pod/web", "command": "echo $WORD; exit 3"}},
        "stdout lacks 'bye'": {"exec": {"target": "web", "command": ["echo", "hi"], "stdout": "bye"}},
        "could not be run": {"exec": "pod/web -- /no/such/program"},
        "did not end in time": {"exec": "pod/web -- sleep 600", **BRIEF},
        "Did you mean 'main'": {"exec": "pod/web -c mian -- true"},
        "the body lacks 'other'": {"http": {"target": "pod/web", "port": 80, "contains": "other", "retry": False}},
        "gave 404": {"http": {"target": "pod/web", "port": 80, "path": "/no such", "retry": False}},
        "connection refused": {"http": {"target": "pod/web", "port": 81, "retry": False}},
        "since the scenario began": {"logs": {"target": "pod/web", "contains": "old line"}, **BRIEF},
        "logged: old line [redacted]": {"logs": {"target": "pod/web", "excludes": "old", "since": "1h"}},
        "data.WORD is": {"expect": {"target": "secret/login", "match": {"data": {"WORD": "eA=="}}}, **BRIEF},
        "nothing to capture": {"expect": "pod/web", "capture": {"x": ".spec.nothing"}},
    }
    result = run(*({"namespace": namespace, "steps": [step]} for step in cases.values()))

    for words, scenario in zip(cases, result["scenarios"]):
        assert scenario["status"] == "failed" and words in scenario["steps"][0]["observed"], scenario
    assert password not in json.dumps(result)


def test_logs_are_read_from_every_replica(steps):
    result = steps(
        {"apply": deployment(replicas=2)},
        {"ready": "deployment/web"},
        {
            "exec": {"target": "deployment/web", "command": "echo only here > /proc/1/fd/1; hostname"},
            "capture": {"pod": "stdout"},
        },
        {"logs": {"target": "deployment/web", "contains": "only here"}, "capture": {"writer": "pod"}},
        {"exec": {"target": "pod/${writer}", "command": "hostname", "stdout": {"$eq": "${pod}"}}},
        {"logs": {"target": "deployment/web", "contains": "only here", "every": True}, **BRIEF},
    )
    assert "no line from Pod web-" in failed_step(result)["observed"]


def test_exec_acts_as_the_impersonated_user(run, namespace, kubectl, unique):
    kubectl("create", "-n", namespace, "-f", "-", stdin=manifest("Pod", "web", spec=pod_spec()))
    kubectl("create", "-n", namespace, "rolebinding", "view", "--clusterrole=view", f"--user={unique}")
    assert run({"namespace": namespace, "steps": [{"exec": "web -- true"}]})["verdict"] == "passed"

    result = run({"namespace": namespace, "steps": [{"exec": "web -- true"}]}, impersonate_user=unique)
    assert "pods/exec" in failed_step(result)["observed"]


def test_refuse_waits_for_a_new_policy(steps, unique):
    admission = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule], "objectSelector": {"matchLabels": {"test": unique}}},
        "validations": [{"expression": "false", "message": "not today"}],
    }
    binding = {"policyName": unique, "validationActions": ["Deny"]}
    marked = {"labels": {"test": unique}}
    result = steps(
        {"apply": manifest("ValidatingAdmissionPolicy", unique, admission, spec=policy)},
        {"apply": manifest("ValidatingAdmissionPolicyBinding", unique, admission, spec=binding)},
        {"refuse": {"object": config_map("x", marked), "message": "not today"}, "timeout": "1m"},
    )
    assert result["verdict"] == "passed", result["text"]


def test_events_count_from_the_start_of_the_scenario(run, namespace, kubectl):
    about = {"kind": "ConfigMap", "name": "x", "namespace": namespace}
    fields = {"involvedObject": about, "reason": "Synced", "message": "all done", "count": 2}
    kubectl(
        "create",
        "-n",
        namespace,
        "-f",
        "-",
        stdin=manifest("Event", "old", lastTimestamp="2020-01-01T00:00:00Z", **fields),
    )
    cases = {
        "too old": {"reason": "Synced"},
        "found": {"target": "cm/x", "reason": "Synced", "message": "done", "count": 2, "since": "all"},
        "other object": {"target": "cm/y", "reason": "Synced", "since": "all"},
        "other message": {"reason": "Synced", "matches": "^done", "since": "all"},
        "none": {"type": "Warning", "count": 0, "since": "all"},
    }
    scenarios = [
        {"name": name, "steps": [{"events": body, "namespace": namespace, **BRIEF}]} for name, body in cases.items()
    ]
    assert [each["name"] for each in run(*scenarios)["scenarios"] if each["status"] == "passed"] == ["found", "none"]


def test_a_user_confined_to_a_namespace(run, namespace, kubectl, unique):
    kubectl("create", "-n", namespace, "rolebinding", "edit", "--clusterrole=edit", f"--user={unique}")
    checks = [{"can_i": "create configmaps"}, {"apply": config_map("x")}, {"expect": "cm/x"}]
    result = run({"namespace": namespace, "steps": checks}, {"steps": checks}, impersonate_user=unique)

    named, unnamed = result["scenarios"]
    assert named["status"] == "passed" and named["cleanup"]["removed"] == [f"ConfigMap {namespace}/x"]
    assert "name a namespace that you may use" in unnamed["steps"][0]["message"] and not unnamed["cleanup"]["left"]


@pytest.mark.slow
def test_https_with_a_method_and_headers(steps, kubeconfig):
    load_image(kubeconfig, nginx_image())
    certificate, key = self_signed(["web"])
    server = """
        daemon off; user nobody nogroup; pid /tmp/pid; events {}
        http { access_log off; server {
            listen 8443 ssl; ssl_certificate /site/crt; ssl_certificate_key /site/key;
            return 201 '{"method": "$request_method", "team": "$http_x_team", "bytes": $content_length}';
        } }
    """
    site = config_map("site", crt=certificate.decode(), key=key.decode(), conf=server)
    mounts = [{"name": "site", "mountPath": "/site"}]
    probe = {"tcpSocket": {"port": 8443}, "periodSeconds": 1}
    spec = pod_spec("exec nginx -c /site/conf", image="nginx:1.16.0", volumeMounts=mounts, readinessProbe=probe)
    pod = manifest("Pod", "web", spec={**spec, "volumes": [{"name": "site", "configMap": {"name": "site"}}]})
    request = {"port": 8443, "scheme": "https", "method": "post", "headers": {"x-team": "blue"}, "body": {"a": 1}}
    answer = {"status": 201, "json": {"method": "POST", "team": "blue", "bytes": 8}}
    result = steps({"apply": [site, pod]}, {"http": {"target": "pod/web", **request, **answer}})
    assert result["verdict"] == "passed", result["text"]


@pytest.mark.parametrize("count", [{}, {"count": 0}])
def test_ready_does_not_pass_on_a_status_that_it_cannot_read(steps, unique, count):
    group = f"{unique}.example.com"
    result = steps(
        {"apply": [widget_crd(group), manifest("Widget", "w", f"{group}/v1")]},
        {"patch": {"target": f"widget.{group}/w", "subresource": "status", "patch": {"status": {"colour": "red"}}}},
        {"ready": {"target": f"widgets.{group}", **count}, **BRIEF},
    )
    assert "with expect" in failed_step(result)["observed"]


def test_a_secret_that_the_user_may_not_read_is_not_quoted(run, namespace, kubectl, unique):
    password = "Zq81-unread-Pa55"
    script = f'echo "word $WORD"; mkdir /www; echo "$WORD" > /www/index.html; httpd -p 80 -h /www; {IDLE}'
    rule = {"apiGroups": [""], "resources": ["pods", "pods/log", "pods/exec", "pods/portforward"], "verbs": ["*"]}
    for obj in (
        manifest("Secret", "login", stringData={"WORD": password}),
        manifest("Pod", "web", spec=pod_spec(script, envFrom=[{"secretRef": {"name": "login"}}])),
        manifest("Role", "pods", "rbac.authorization.k8s.io/v1", rules=[rule]),
    ):
        kubectl("create", "-n", namespace, "-f", "-", stdin=obj)
    kubectl("create", "-n", namespace, "rolebinding", "pods", "--role=pods", f"--user={unique}")
    steps = [
        {"can_i": "list pods"},
        {"logs": {"target": "web", "contains": "word", "since": "all"}},
        {"exec": {"target": "web", "command": "echo $WORD", "stdout": "unread"}},
        {"http": "pod/web:80/"},
        {"http": {"target": "pod/web", "port": 80, "contains": "other", "retry": False}},
    ]
    result = run({"namespace": namespace, "steps": steps}, impersonate_user=unique)
    assert "the body lacks" in failed_step(result)["observed"] and password not in json.dumps(result)


def test_a_manifest_file_is_an_expectation_for_each_of_its_objects(steps, tmp_path):
    maps = [config_map(name, {"labels": {"set": "a"}}, size=size) for name, size in (("one", "1"), ("two", "2"))]
    secret = manifest("Secret", "key", stringData={"word": "open-sesame-4711"})
    labelled = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"labels": {"set": "a"}}, "data": {"size": "> 0"}}
    (tmp_path / "good.json").write_text(json.dumps([*maps, secret, labelled]))
    (tmp_path / "bad.json").write_text(json.dumps([maps[0], config_map("two", size="3")]))
    result = steps(
        {"apply": [*maps, secret]},
        {"expect": {"file": str(tmp_path / "good.json")}},
        {"expect": str(tmp_path / "bad.json"), **BRIEF},
    )
    assert failed_step(result)["observed"] == 'ConfigMap two: data.size is "2", expected "3"'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metadata", "observed"),
    [
        ({"generation": 2}, "metadata.generation is 1, expected 2"),
        ({"uid": {"$ne": "${uid}"}}, "metadata.uid is"),
        ({"uid": "${id}"}, "metadata.uid is"),
    ],
)
def test_of_a_manifests_metadata_only_what_differs_in_every_run_is_ignored(steps, metadata, observed):
    def expected(**metadata):
        return {"expect": {"file": manifest("Deployment", "web", "apps/v1", metadata)}, **BRIEF}

    result = steps(
        {"apply": deployment(replicas=0), "capture": {"uid": ".metadata.uid"}},
        expected(generation=1, uid="of another run", resourceVersion="7", creationTimestamp=None),
        expected(uid="${uid}"),
        expected(**metadata),
    )
    assert observed in failed_step(result)["observed"]


@pytest.mark.slow
def test_a_manifest_may_have_operators_in_labels_and_in_the_text_of_a_secret(steps):
    def expected(word):
        labels = {"set": "a", "tier": {"$regex": "^d"}, "old": None}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"labels": labels}, "stringData": {"word": word}}
        return {"expect": {"file": secret}, **BRIEF}

    labels = {"labels": {"set": "a", "tier": "db"}}
    secret = manifest("Secret", "key", metadata=labels, stringData={"word": "open-sesame-4711"})
    result = steps({"apply": secret}, expected({"$length": 16}), expected({"$not": {"$regex": "^open"}}))
    assert "stringData.word" in failed_step(result)["observed"] and "sesame" not in json.dumps(result)
