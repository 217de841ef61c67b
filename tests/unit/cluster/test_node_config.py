import json

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.embedded.image_store import host_loopback_ports
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.node_config import cni_config, containerd_config

tomllib = pytest.importorskip("tomllib")


def test_containerd_reads_each_setting_where_it_expects_it():
    text = containerd_config(
        pause_image="pause:1",
        cni_folder='/my "cni"/bücher',
        snapshotter="native",
        confined=False,
        opt_folder="/var/opt",
        general={"root": "/data", "grpc.address": "/run/a.sock"},
        runc={"SystemdCgroup": True},
    )
    config = tomllib.loads(text)
    cri = config["plugins"]["io.containerd.grpc.v1.cri"]
    assert (config["version"], config["root"], config["grpc"]) == (2, "/data", {"address": "/run/a.sock"})
    assert config["plugins"]["io.containerd.internal.v1.opt"] == {"path": "/var/opt"}
    assert (cri["cni"]["bin_dir"], cri["disable_apparmor"]) == ('/my "cni"/bücher', False)
    runc = {"runtime_type": "io.containerd.runc.v2", "options": {"SystemdCgroup": True}}
    assert cri["containerd"] == {"snapshotter": "native", "runtimes": {"runc": runc}}


def test_the_cni_configuration_has_no_null_settings():
    assert "null" not in cni_config("pods", "10.244.0.0/16")
    ptp = json.loads(cni_config("pods", "10.244.1.0/24", 1450, "/ipam"))["plugins"][0]
    assert (ptp["mtu"], ptp["ipam"]["dataDir"], ptp["ipam"]["subnet"]) == (1450, "/ipam", "10.244.1.0/24")


def test_only_registries_and_proxies_on_the_loopback_address_are_forwarded():
    settings = {"registry_mirrors": {"docker.io": ["https://mirror.test"]}, "insecure_registries": ["localhost:5001"]}
    proxies = {
        "HTTPS_PROXY": "http://me:secret@127.0.0.1:3128",
        "http_proxy": "proxy.test:8080",
        "no_proxy": "localhost",
    }
    assert host_loopback_ports(settings, proxies) == [3128, 5001]
