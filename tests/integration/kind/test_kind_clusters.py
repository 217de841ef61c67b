"""Real kind, in an engine like the user's and in a private one."""

import json
import os
import socket
import subprocess
import tempfile
import urllib.request
import uuid
from dataclasses import replace
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.kube.client import KubeClient
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.audit import AuditLog
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind import provider as kind_provider
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.images import NodeImages
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.private_engine import PrivateEngine
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.program import find_kind, version_of
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import BASE_IMAGE, busybox_layer
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.records import Record, Records
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox import cgroups
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify
from support.cluster import k8s_cluster
from support.engine import NODE_IMAGE, users_engine
from support.hosts import wait_until
from support.images import busybox_image
from support.programs import program
from support.registry import Registry
from support.restarts import assert_restarted_with_data, kubectl, store_data

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="an engine of our own needs root")]

SETTINGS = ProgramSettings()
KERNEL_SETTINGS = ("vm/overcommit_memory", "kernel/panic", "kernel/keys/root_maxkeys", "net/ipv4/ip_forward")


@pytest.fixture
def engine():
    program("docker-registry")
    with tempfile.TemporaryDirectory() as folder, users_engine(Path(folder)) as started:
        yield started


@pytest.fixture
def newer_kind(monkeypatch):
    """Ask for it before `engine`, in whose network nothing can be downloaded."""
    monkeypatch.setenv("PATH", os.path.dirname(find_kind(SETTINGS, "1.36.4")), prepend=os.pathsep)
    assert version_of(find_kind(SETTINGS)) >= (0, 32)


@pytest.fixture
def name():
    """Ask for it after `engine`, so that the cluster goes first."""
    chosen = f"kind-{uuid.uuid4().hex[:6]}"
    yield chosen
    k8s_cluster(name=chosen, state="absent")


def kind(name, **options):
    return k8s_cluster(**{"name": name, "provider": "kind", "timeout": "10m", **options})


def serve(cluster, pod, image, host_port=0):
    """Runs a pod that answers with its name, and returns when it is Ready."""
    container = {
        "name": "web",
        "image": image,
        "command": ["/bin/sh", "-c", f"echo {pod} > /tmp/index.html; exec /bin/httpd -f -p 8080 -h /tmp"],
        "ports": [{"containerPort": 8080, "hostPort": host_port}],
        "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1},
    }
    spec = {"containers": [container], "nodeName": cluster["nodes"][0]["name"]}
    kubectl(cluster, "run", pod, f"--image={image}", f"--overrides={json.dumps({'spec': spec})}")
    kubectl(cluster, "wait", f"pod/{pod}", "--for=condition=Ready", "--timeout=4m")


def fetch(port):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"http://127.0.0.1:{port}", timeout=60
    ) as page:
        return page.read().decode().strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def leftovers(engine, name):
    volumes = engine.run("volume", "ls", "--quiet").stdout.split()
    return [*engine.containers(), *volumes, *filter(None, [Records(SETTINGS).find(name)])]


def test_a_cluster_in_the_users_engine_from_auto_to_removal(engine, name, tmp_path, monkeypatch):
    engine.run("network", "create", "--subnet=172.30.0.0/16", "kind", doing="Making kind's network")
    engine.load(busybox_image("example.test/from-engine:1", "busybox:1.36.1"))
    # As on a Mac, whose busybox would not run on the nodes.
    monkeypatch.setattr(kind_provider, "host_architecture", lambda: "another")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "users-own"))
    with Registry(tmp_path, host="172.30.0.1") as registry:
        registry.push_image("library/pulled", "1", layer=busybox_layer(SETTINGS))
        options = {
            "kind_config": {"kind": "Cluster", "networking": {"podSubnet": "10.77.0.0/16"}},
            "port_mappings": [{"host_port": 18080, "container_port": 30080}],
            "registry_mirrors": {"docker.io": [registry.url]},
            "insecure_registries": [registry.address],
            "images": ["example.test/from-engine:1"],
        }
        assert kind(name, check_mode=True, **options)["changed"]
        assert leftovers(engine, name) == []

        cluster = kind(name, provider="auto", **options)
        assert (cluster["verdict"], cluster["provider"]) == ("passed", "kind"), cluster
        assert cluster["nodes"][0]["provider_id"] == f"kind://docker/{name}/{name}-control-plane"
        serve(cluster, "loaded", "example.test/from-engine:1", host_port=30080)
        serve(cluster, "base", BASE_IMAGE)
        serve(cluster, "mirrored", "pulled:1")
        serve(cluster, "plain", f"{registry.address}/library/pulled:1")
    assert fetch(18080) == "loaded"
    assert kubectl(cluster, "get", "pod", "loaded", "--output=jsonpath={.status.podIP}").startswith("10.77.")
    assert not (tmp_path / "users-own").exists()

    assert not kind(name, **options, kubernetes_version="1.34")["changed"]
    assert 'kubernetes_version is "1.34.3", not "1.33.7"' in kind(name, kubernetes_version="1.33")["msg"]
    assert kind(name, kubernetes_version="1.33", replace=True, check_mode=True)["created"]
    assert kind(name, state="status")["state"] == "present"

    assert kind(name, state="absent")["changed"]
    assert leftovers(engine, name) == []
    assert not kind(name, state="absent")["changed"]


def test_the_kind_for_newer_node_images_starts_a_cluster_and_loads_images(newer_kind, engine, name):
    engine.run("load", "--input", NODE_IMAGE.archive(), doing="Loading the node image")
    engine.run("tag", NODE_IMAGE.reference, "example.test/node:1", doing="Naming the node image")
    cluster = kind(name, node_image="example.test/node:1", image_archives=[str(busybox_image("example.test/shop:1"))])
    assert cluster["verdict"] == "passed", cluster
    assert Records(SETTINGS).find(name).details["kubernetes"] == f"v{NODE_IMAGE.version}"
    serve(cluster, "loaded", "example.test/shop:1")


def test_a_stopped_node_is_started_with_its_data_even_at_another_address(engine, name):
    store_data(kind(name))
    node = f"{name}-control-plane"
    engine.run("kill", node, doing="Stopping the node")
    engine.load(busybox_image())
    engine.run("run", "--detach", "--network=kind", "busybox:1.36", "sleep", "999", doing="Taking the node's address")
    assert kind(name, state="status")["state"] == "stopped"
    assert "Nothing was removed" in kind(name, timeout="1ms")["msg"]
    assert_restarted_with_data(kind(name, provider="auto"))

    engine.run("rm", "--force", "--volumes", node, doing="Deleting the node")
    assert kind(name, check_mode=True)["created"]


def test_a_stopped_private_engine_and_a_stopped_worker_are_started_with_their_data(name, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    made = kind(name, private_engine=True, nodes=[{"role": "control-plane"}, {"role": "worker"}])
    store_data(made)
    record = Records(SETTINGS).find(name)
    PrivateEngine(record.folder / "engine").stop()
    assert kind(name, state="status")["state"] == "stopped"
    assert_restarted_with_data(kind(name))

    kind_provider.Engine(**record.details["engine"]).run("kill", f"{name}-worker", doing="Stopping the worker")
    assert_restarted_with_data(kind(name))


def test_a_cluster_that_is_not_ours_is_never_removed(engine, name):
    engine.load(busybox_image())
    labels = [f"--label=io.x-k8s.kind.cluster={name}", "--label=io.x-k8s.kind.role=control-plane"]
    engine.run("create", f"--name={name}-control-plane", *labels, "busybox:1.36", doing="Standing in for a node")

    assert "did not create" in kind(name, replace=True)["msg"]
    assert "stays, because there is no record" in kind(name, state="absent")["warnings"][0]

    # Ours had this name once, and was deleted by hand.
    details = {"private": False, "nodes": [f"{name}-control-plane"], "engine": vars(engine)}
    Record(Records(SETTINGS).new_folder(name), "kind", ready=True, details=details).save()
    assert "no longer the one that we made" in kind(name)["msg"]
    kind(name, state="absent")
    assert engine.containers() == [f"{name}-control-plane"]


def test_failures_are_explained_and_leave_nothing(engine, name):
    def failure(**options):
        result = kind(name, **options)
        assert leftovers(engine, name) == []
        return result["msg"]

    assert "The node image 127.0.0.1:9/node:1 cannot be pulled (" in failure(node_image="127.0.0.1:9/node:1")
    assert "downloads are off" in failure(node_image="127.0.0.1:9/node:1", allow_downloads=False)
    assert kind(name, images=["example.test/absent:1"], check_mode=True)["verdict"] == "passed"
    assert "has no image example.test/absent:1" in failure(images=["example.test/absent:1"])
    with socket.create_server(("127.0.0.1", 18080)):
        mappings = [{"host_port": 18080, "container_port": 80}]
        assert "127.0.0.1:18080 is already in use" in failure(port_mappings=mappings)
    assert "field colour not found" in failure(kind_config={"colour": "blue"})
    twice = [{"host_port": 18081, "container_port": 80}]
    assert "18081 is already in use" in failure(port_mappings=twice, api_port=18081)

    engine.load(busybox_image())
    assert "A node did not boot" in failure(node_image="busybox:1.36")

    patch = "kind: InitConfiguration\nnodeRegistration:\n  kubeletExtraArgs: {no-such-flag: x}"
    said = failure(kind_config={"kubeadmConfigPatches": [patch]})
    assert f"The kubelet on {name}-control-plane never came up" in said
    assert "unknown flag: --no-such-flag" in said
    if not cgroups.is_version_2():
        patch = "kind: KubeletConfiguration\nfailCgroupV1: true"  # the default from Kubernetes 1.35
        assert "The node refuses cgroup v1" in failure(kind_config={"kubeadmConfigPatches": [patch]})


def test_the_node_image_is_the_official_one_where_the_engine_can_pull(engine, tmp_path, monkeypatch):
    empty_cache = ProgramSettings(cache_dir=str(tmp_path / "cache"))
    with Registry(tmp_path) as registry:
        reference = f"{registry.address}/kindest/node:v1.34.3"
        monkeypatch.setattr(f"{NodeImages.__module__}.official_image", lambda _: reference)
        assert NodeImages(engine, empty_cache, {}).why_unavailable().endswith("cannot pull it")

        reference += "@" + registry.push_image("kindest/node", "v1.34.3")
        images = NodeImages(engine, empty_cache, {})
        assert images.why_unavailable() is None
        assert not engine.image_id(reference)
        assert images.provide(engine_has_route=True) == reference
    assert engine.image_id(reference)


def test_several_control_planes_in_a_private_engine_go_with_their_run(name, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")
    kernel = [Path("/proc/sys", setting).read_text() for setting in KERNEL_SETTINGS]
    port = free_port()
    run = subprocess.Popen(["sleep", "3600"])
    try:
        cluster = kind(
            name,
            private_engine=True,
            nodes=[{"role": "control-plane", "count": 2}],
            port_mappings=[{"host_port": port, "container_port": 30080}],
            lifetime="run",
            controller={**identify(run.pid), "local": True},
        )
        assert [node["ready"] for node in cluster["nodes"]] == [True, True], cluster
        serve(cluster, "mapped", BASE_IMAGE, host_port=30080)
        assert fetch(port) == "mapped"
        assert len(kubectl(cluster, "get", "pods", "-A", "--selector=component=kube-apiserver", "-oname").split()) == 2
    finally:
        run.kill()
        run.wait()

    wait_until(lambda: not Path(cluster["kubeconfig"]).parent.exists())
    socket.create_server(("127.0.0.1", port)).close()
    assert [Path("/proc/sys", setting).read_text() for setting in KERNEL_SETTINGS] == kernel


def test_the_node_image_is_built_once(run_module, tmp_path):
    planned = run_module("kind_node_image", "--check", cache_dir=str(tmp_path / "cache"))
    assert (planned["changed"], planned["archive"]) == (True, None)
    assert not (tmp_path / "cache").exists()

    archive = NODE_IMAGE.archive()
    again = run_module("kind_node_image", kubernetes_version="1.34")
    assert (again["changed"], again["image"], again["archive"]) == (False, NODE_IMAGE.reference, str(archive))


def test_the_audit_log_has_the_requests_of_a_service_account(name):
    cluster = kind(name, private_engine=True)
    assert cluster["verdict"] == "passed", cluster["msg"]
    client = KubeClient.from_params({"kubeconfig": cluster["kubeconfig"]})
    token = client.request("POST", "/api/v1/namespaces/default/serviceaccounts/default/token", body={"spec": {}})
    KubeClient(replace(client.connection, user={"token": token["status"]["token"]})).request("GET", "/apis")
    wait_until(lambda: AuditLog(client).requests_of("system:serviceaccount:default:default"))
