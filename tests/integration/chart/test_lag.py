"""A cluster or a Helm that is a moment behind does not change the result."""

import json
import shlex

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube import client as kube_client
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import NAMESPACES, SERVICE_ACCOUNTS
from ansible_collections.seatrial.k8s.plugins.module_utils._release import deletion, namespace
from ansible_collections.seatrial.k8s.plugins.module_utils._trial import trial
from support.charts import MESSAGE, crd, deployment, found, hook, stage, thing, write_chart
from support.programs import program


@pytest.fixture
def helm_that(tmp_path, kubeconfig, place):
    """A Helm that runs a script in place of its first call with that verb. The script has $helm and kube."""

    def make(binary, verb, script):
        path, kubectl = tmp_path / "helm", shlex.join([program("kubectl"), "--kubeconfig", kubeconfig, "-n", place])
        lines = [
            "#!/bin/sh",
            f"helm={shlex.quote(binary)}",
            f'kube() {{ {kubectl} "$@"; }}',
            f'if [ "$1" = {verb} ] && mkdir "$0.ran" 2>/dev/null; then {script}; fi',
            'exec "$helm" "$@"',
        ]
        path.write_text("\n".join(lines))
        path.chmod(0o755)
        return path

    return make


def test_a_new_namespace_has_its_service_account_before_helm_starts(verify, chart, client, place, monkeypatch):
    accounts = []

    def prepare_and_look(*arguments, **options):
        namespace.prepare_namespace(*arguments, **options)
        accounts.append(client.get(SERVICE_ACCOUNTS, "default", place))

    monkeypatch.setattr(trial, "prepare_namespace", prepare_and_look)
    write_chart(chart, MESSAGE)
    assert verify("install")["verdict"] == "passed" and accounts[0]


def test_helm_may_not_know_a_kind_from_crds_at_once(verify, chart, place, each_helm, helm_that):
    group = f"{place}.example.com"
    write_chart(chart, thing("Widget", "a", f"{group}/v1"), files={"crds/w.yaml": crd(group)})
    too_early = f'"$helm" "$@" --skip-crds; kube create -f {shlex.quote(str(chart / "crds/w.yaml"))}; exit 1'
    result = verify("install uninstall", binary_path=helm_that(each_helm, "install", too_early))
    assert result["verdict"] == "passed" and result["installed"]["revision"] == 1, result["text"]


def test_a_prerequisites_crd_is_awaited_in_discovery(verify, chart, place, tmp_path, monkeypatch):
    group, discover, answers_to_spoil = f"{place}.example.com", kube_client.discover, [1, 2, 3, 4]

    def lagging(get):
        discovery = discover(get)
        if discovery.by_kind(f"{group}/v1", "Widget") and answers_to_spoil and answers_to_spoil.pop():
            discovery.resources = [resource for resource in discovery.resources if resource.group != group]
        return discovery

    monkeypatch.setattr(kube_client, "discover", lagging)
    base = write_chart(tmp_path / "base", crd(group), thing("Widget", "a", f"{group}/v1")) / "templates"
    write_chart(chart, MESSAGE)
    result = verify("install uninstall", prerequisites=[base])
    assert result["verdict"] == "passed" and not answers_to_spoil, result["text"]


def test_a_failed_test_is_named_when_we_see_it_before_helm_does(verify, chart, helm_path, helm_that):
    write_chart(chart, hook("test", "bad", "until [ -e /end ]; do sleep 0.2; done; echo wrong answer; exit 1"))
    never_sees = (
        '"$helm" "$@" & kube wait --for=create pod/bad --timeout=120s; '
        "kube wait --for=condition=Ready pod/bad --timeout=120s; "
        "kill -9 $!; kube exec bad -- touch /end; exec sleep 600"
    )
    result = verify("install test", binary_path=helm_that(helm_path, "test", never_sees))
    assert found(result) == {("test-failed", "bad")} and "wrong answer" in result["text"], result["text"]
    assert stage(result, "test")["details"][0]["rows"] == [["bad", "Failed"]]


def test_a_replica_set_that_goes_late_replaces_no_pod(verify, chart, client, kubectl, place, names, monkeypatch):
    """A second owner keeps the ReplicaSet until the uninstall waits for it."""
    write_chart(chart, deployment(terminationGracePeriodSeconds=30))
    verify("install", throwaway=True)
    (name,), uid = names("replicasets"), client.get(NAMESPACES, place)["metadata"]["uid"]
    owner = {"apiVersion": "v1", "kind": "Namespace", "name": place, "uid": uid}
    kubectl("patch", "-n", place, "replicaset", name, "-p", json.dumps({"metadata": {"ownerReferences": [owner]}}))
    replica_sets = client.resource("apps/v1", "ReplicaSet")
    monkeypatch.setattr(deletion, "progress", lambda _: client.delete(replica_sets, name, place))
    result = verify("uninstall", throwaway=True)
    assert (result["verdict"], result["findings"], names("pods")) == ("passed", [], set()), result["text"]
