"""Add-ons on real clusters. Those from upstream get a cluster of their own, as their CRDs would disturb other tests."""

import subprocess
import uuid

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.discovery import CONFIG_MAPS, CRDS, NAMESPACES
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramMissing, ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.addons import api, catalog
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.addons.manifests import folder_of
from support.addons import published
from support.charts import crd, deployment, helm_verify, thing, write_chart
from support.cluster import k8s_cluster, start_cluster, stop_cluster
from support.images import busybox_image
from support.programs import program
from support.registry import Registry

MONITOR = thing(
    "ServiceMonitor", "web", "monitoring.coreos.com/v1", spec={"selector": {}, "endpoints": [{"port": "a"}]}
)
ROUTE = thing("HTTPRoute", "web", "gateway.networking.k8s.io/v1", spec={"parentRefs": [{"name": "shared"}]})
LISTENERS = [{"name": "http", "port": 80, "protocol": "HTTP"}]
GATEWAY = thing("Gateway", "own", ROUTE["apiVersion"], spec={"gatewayClassName": "any", "listeners": LISTENERS})
CERTIFICATE = thing("Certificate", "web", "cert-manager.io/v1")


def in_namespace(obj):
    return {**obj, "metadata": {**obj["metadata"], "namespace": "{{ .Release.Namespace }}"}}


@pytest.fixture
def offer(monkeypatch, tmp_path, helm_path):
    """Makes an add-on of the test's own objects the only one."""
    monkeypatch.setattr(api, "find_program", lambda *_: helm_path)

    def offered(*objects, **fields):
        monkeypatch.setattr(catalog, "ADDONS", (published(tmp_path / "upstream", *objects, **fields),))

    return offered


@pytest.fixture
def set_up(kubeconfig, tmp_path):
    def run(check_mode=False, **options):
        options = {"addons": ["widgets"], "cache_dir": str(tmp_path / "cache"), **options}
        return k8s_cluster(check_mode, provider="existing", kubeconfig=kubeconfig, **options)

    return run


@pytest.fixture
def unique():
    return f"addons-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def own_cluster(unique):
    yield start_cluster(unique)
    stop_cluster(unique)


def test_only_what_is_missing_is_created_and_nothing_is_removed(offer, set_up, client, unique):
    old, new = crd(f"old.{unique}.test", size={"type": "integer"}), crd(f"new.{unique}.test")
    offer(crd(f"old.{unique}.test"), new)
    client.create(old)
    try:
        set_up(state="status")
        assert set_up(check_mode=True)["changed"] and not client.get(CRDS, new["metadata"]["name"])
        first, second = set_up(), set_up()
        assert not set_up(check_mode=True)["changed"] and not set_up(state="absent")["changed"]
        assert client.resource(f"new.{unique}.test/v1", "Widget")
        assert client.get(CRDS, old["metadata"]["name"])["spec"]["versions"] == old["spec"]["versions"]
    finally:
        for one in (old, new):
            client.delete(CRDS, one["metadata"]["name"])
    assert (first["changed"], second["changed"]) == (True, False)
    assert first["addons"][0]["kept"] == [f"CustomResourceDefinition {old['metadata']['name']}"]
    assert "there before" in first["text"]


def test_a_cluster_that_has_its_own_gets_no_second_one(offer, set_up, client, unique):
    sign = catalog.Sign(NAMESPACES, lambda one: one["metadata"]["name"] == "default")
    offer(in_namespace(deployment()), namespace=unique, signs=(sign,))
    result = set_up()

    assert (result["changed"], result["addons"][0]["state"]) == (False, "provided")
    assert not client.get(NAMESPACES, unique)


def test_parts_of_another_installation_stop_it_before_any_change(offer, set_up, client, kubectl, namespace):
    offer(*(in_namespace(thing("ConfigMap", name)) for name in ("new", "theirs")), namespace=namespace)
    kubectl("-n", namespace, "create", "configmap", "theirs")
    result = set_up()

    assert result["verdict"] == "failed" and "another installation: ConfigMap theirs" in result["msg"]
    assert not client.get(CONFIG_MAPS, "new", namespace)


@pytest.mark.parametrize(("is_test_cluster", "expected"), [(True, "open"), (False, "closed")])
def test_only_a_test_cluster_gets_its_values(offer, set_up, client, namespace, monkeypatch, is_test_cluster, expected):
    if not is_test_cluster:
        monkeypatch.setattr(api, "is_test_cluster", lambda _: False)
    settings = in_namespace(thing("ConfigMap", "settings", data={"door": "{{ .Values.door }}"}))
    offer(settings, namespace=namespace, values={"door": "closed"}, test_cluster_values={"door": "open"})

    assert set_up()["verdict"] == "passed"
    assert client.get(CONFIG_MAPS, "settings", namespace)["data"] == {"door": expected}


def test_an_add_on_that_does_not_start_leaves_no_dead_api(offer, set_up, client, namespace, unique):
    spec = {"group": f"{unique}.test", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    served = thing("APIService", f"v1.{unique}.test", catalog.API_SERVICES.api_version, spec=spec)
    offer(in_namespace(deployment(nodeSelector={"no": "node"})), served, namespace=namespace)
    result = set_up(timeout="1s")

    assert result["verdict"] == "failed" and "widgets is not ready" in result["msg"], result
    assert result["changed"] and "Deployment web" in result["msg"]
    assert not client.get(catalog.API_SERVICES, f"v1.{unique}.test")


@pytest.mark.slow
def test_the_add_ons_that_findings_name_let_the_chart_pass(own_cluster, unique, tmp_path, helm_path):
    chart = write_chart(tmp_path / "chart", MONITOR, ROUTE, CERTIFICATE)
    options = {"chart_ref": chart, "kubeconfig": own_cluster, "binary_path": helm_path, "stages": ["preflight"]}
    fixes = " ".join(finding["fix"]["description"] for finding in helm_verify(**options)["findings"])
    names = [addon.name for addon in catalog.ADDONS if f"add {addon.name} to cluster_setup_addons" in fixes]
    assert names == ["monitoring-crds", "gateway-api-crds", "cert-manager"]
    try:
        for addon in catalog.chosen(names[:2]):
            folder_of(addon, ProgramSettings(allow_downloads=False))
    except ProgramMissing as error:
        pytest.skip(str(error))

    start_cluster(unique, addons=names[:2])
    write_chart(chart, MONITOR, ROUTE, GATEWAY)
    result = helm_verify(**{**options, "stages": ["preflight", "install", "health"]})
    assert result["verdict"] == "passed", result["text"]
    assert "whether HTTPRoute demo/web carries traffic" in [gap["what"] for gap in result["not_covered"]]


@pytest.mark.slow
def test_images_are_cached_for_clusters_without_egress(offer, own_cluster, unique, tmp_path):
    with Registry(tmp_path) as registry:
        image = f"{registry.address}/{unique}:1"
        subprocess.run([program("crane"), "push", busybox_image("busybox:1.36"), image], check=True)
        web = in_namespace(deployment(container={"image": image}))
        offer(web, namespace=unique)
        start_cluster(unique, addons=["widgets"])
    stop_cluster(unique)

    client = KubeClient.from_params({"kubeconfig": start_cluster(unique, addons=["widgets"], allow_downloads=False)})
    assert client.get(client.resource_of(web), "web", unique)["status"]["readyReplicas"] == 1
