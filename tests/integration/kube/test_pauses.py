"""A sound chart passes although the API server goes away for a while."""

import contextlib
import threading

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.helm.runner import Helm
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube import transport
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.watcher import Watches
from support.charts import MESSAGE, helm_verify, hook, statuses, thing, write_chart
from support.relay import Relay


@pytest.fixture
def relay(kubeconfig):
    with contextlib.closing(Relay(kubeconfig)) as relay:
        yield relay


def pause_before(verb, relay, monkeypatch, seconds=2):
    """The pause begins just before Helm first runs this verb."""

    def pausing(method, verb_of):
        def run(self, *arguments, **options):
            if verb_of(arguments) == verb and not relay.pauses:
                relay.pause(seconds)
            return method(self, *arguments, **options)

        return run

    monkeypatch.setattr(Helm, "run", pausing(Helm.run, lambda arguments: arguments[0]))
    monkeypatch.setattr(Helm, "supervise", pausing(Helm.supervise, lambda arguments: arguments[0][0]))


def test_a_stall_on_the_first_request_is_ridden_out(relay, monkeypatch):
    monkeypatch.setattr(transport, "CONNECT_SECONDS", 1)
    relay.pause(3, stall=True)
    assert KubeClient.from_params({"kubeconfig": relay.kubeconfig}).version().startswith("v1.")


def test_a_wait_outlasts_a_pause_and_sees_what_happened_in_it(relay, client, namespace):
    with Watches(KubeClient.from_params({"kubeconfig": relay.kubeconfig})) as watches:
        watch = watches.of(CONFIG_MAPS, namespace)
        relay.pause(600)
        client.create({**thing("ConfigMap", "late"), "metadata": {"name": "late", "namespace": namespace}})
        relay.pause(16)
        assert watches.wait_until(lambda: watch.get("late"), 15)


@pytest.mark.parametrize(("verb", "helm"), [("template", 3), ("install", 4), ("uninstall", 3)])
def test_helm_starts_during_a_pause(verb, helm, relay, namespace, tmp_path, helm_path, helm4_path, monkeypatch):
    pause_before(verb, relay, monkeypatch)
    result = helm_verify(
        chart_ref=write_chart(tmp_path, MESSAGE),
        release_namespace=namespace,
        kubeconfig=relay.kubeconfig,
        binary_path=helm_path if helm == 3 else helm4_path,
        stages=["render", "install", "uninstall"],
    )
    assert (relay.pauses, result["verdict"]) == (1, "passed"), result


@pytest.mark.parametrize("helm", [3, pytest.param(4, marks=pytest.mark.slow)])
def test_a_pause_in_the_middle_of_an_install(helm, relay, client, namespace, tmp_path, helm_path, helm4_path):
    def pause_when_helm_has_begun():
        with Watches(client) as watches:
            watch = watches.of(CONFIG_MAPS, namespace)
            if watches.wait_until(lambda: watch.get("message"), 60):
                relay.pause(4)

    threading.Thread(target=pause_when_helm_has_begun, daemon=True).start()
    result = helm_verify(
        chart_ref=write_chart(tmp_path, MESSAGE, hook("post-install", "finish")),
        release_namespace=namespace,
        kubeconfig=relay.kubeconfig,
        binary_path=helm_path if helm == 3 else helm4_path,
        stages=["install", "uninstall"],
    )
    assert (relay.pauses, result["verdict"]) == (1, "passed"), result


def test_a_cluster_that_stays_away_is_not_the_charts_fault(relay, namespace, tmp_path, helm_path, monkeypatch):
    monkeypatch.setattr(transport, "PAUSE_SECONDS", 1)
    pause_before("install", relay, monkeypatch, seconds=600)
    result = helm_verify(
        chart_ref=write_chart(tmp_path, MESSAGE),
        release_namespace=namespace,
        kubeconfig=relay.kubeconfig,
        binary_path=helm_path,
        stages=["install"],
    )
    assert statuses(result)["install"] == "incomplete"
    assert "cannot be reached" in result["msg"]
