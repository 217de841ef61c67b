"""Real kind in Podman, and in a Docker engine on another machine."""

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.program import find_kind
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import BASE_IMAGE, busybox_archive
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox import linux
from support.cluster import k8s_cluster
from support.cluster_probe import MEMORY_LIMIT, memory_limit_in_pod
from support.engine import NODE_IMAGE, podman_host, users_engine
from support.images import SETTINGS, busybox_image
from support.restarts import kubectl

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="an engine of our own needs root")]

ENGINE_ADDRESS = "10.231.0.1"
MANAGE = "import json, sys, support.cluster as c; print(json.dumps(c.k8s_cluster(**json.loads(sys.argv[1]))))"


def test_podman_from_auto_through_a_restart_to_removal(tmp_path):
    find_kind(SETTINGS)
    NODE_IMAGE.archive()
    busybox_archive([BASE_IMAGE], SETTINGS)
    built_here = busybox_image("localhost/shop:dev")  # as `podman build --tag shop:dev` names it
    with podman_host(tmp_path) as host:
        assert host.run("podman", "load", "--input", built_here).returncode == 0
        options = {"provider": "auto", "images": ["shop:dev"], "name": "probe", "timeout": "10m"}

        def manage(**changes):
            done = host.run(sys.executable, "-c", MANAGE, json.dumps({**options, **changes}))
            assert done.returncode == 0, done.stdout
            return json.loads(done.stdout)

        made = manage()
        assert made["verdict"] == "passed", made["msg"]
        assert made["nodes"][0]["provider_id"] == "kind://podman/probe/probe-control-plane"
        assert not manage()["changed"]

        host.run("podman", "kill", "probe-control-plane")
        assert manage(state="status")["state"] == "stopped"
        done = host.run(sys.executable, "-m", "support.cluster_probe", '{"provider": "auto", "images": ["shop:dev"]}')
        assert done.returncode == 0, done.stdout
        again = json.loads(done.stdout.splitlines()[-1])
        assert (again["restarted"], again["memory_limit"]) == (True, MEMORY_LIMIT)
        assert host.run("sh", "-c", "podman ps --all --quiet; podman volume ls --quiet").stdout == ""


def test_an_engine_on_another_machine_as_in_gitlabs_dind(tmp_path, monkeypatch):
    with users_engine(tmp_path / "engine") as engine, over_tcp(engine) as endpoint:
        monkeypatch.setenv("DOCKER_HOST", endpoint)
        try:
            cluster = k8s_cluster(name="over-tcp", provider="kind", timeout="10m")
            assert cluster["verdict"] == "passed", cluster["msg"]
            assert cluster["server"].startswith(f"https://{ENGINE_ADDRESS}:")
            assert memory_limit_in_pod(cluster) == MEMORY_LIMIT
            assert "over-tcp-control-plane" in kubectl(cluster, "get", "nodes")

            Path(cluster["kubeconfig"]).unlink()
            assert k8s_cluster(name="over-tcp", provider="kind")["server"] == cluster["server"]
        finally:
            k8s_cluster(name="over-tcp", state="absent")
            monkeypatch.undo()
        assert engine.containers() == []


@contextlib.contextmanager
def over_tcp(engine):
    """Moves this thread from the engine's network to a new one, which has only a link to the engine's."""
    with open("/proc/thread-self/ns/net") as engines, socket.create_server(("", 2375)) as listener:
        threading.Thread(target=relay, args=(listener, engine.socket_path), daemon=True).start()
        theirs = f"/proc/{os.getpid()}/fd/{engines.fileno()}"
        linux.unshare(linux.NEW_NET)
        script = f"""
            ip link set lo up; ip link add job type veth peer name engine netns {theirs}
            ip address add 10.231.0.2/30 dev job; ip link set job up
            nsenter --net={theirs} sh -c 'ip address add {ENGINE_ADDRESS}/30 dev engine; ip link set engine up'
        """
        subprocess.run(["sh", "-ec", script], check=True)
        yield f"tcp://{ENGINE_ADDRESS}:2375"


def relay(listener, socket_path):
    def copy(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    with contextlib.suppress(OSError):
        while client := listener.accept()[0]:
            daemon = socket.socket(socket.AF_UNIX)
            daemon.connect(socket_path)
            for ends in ((client, daemon), (daemon, client)):
                threading.Thread(target=copy, args=ends, daemon=True).start()
