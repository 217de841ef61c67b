"""Egress, and a user without root, on hosts that have no route to anywhere."""

import json
import os
import sys
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.embedded.programs import gather
from support.ansible_runs import ROOT
from support.hosts import Host, wait_until
from support.images import SETTINGS


@pytest.fixture
def host(tmp_path):
    if os.geteuid():
        pytest.skip("making a host needs root")
    gather(SETTINGS, with_node=True, egress=True)
    with Host(tmp_path, checkout=True, programs=["docker-registry"]) as made:
        yield made


@pytest.mark.parametrize(
    ("egress", "expected"),
    [
        ("on", ["pulled: Completed", "mirrored: Completed"]),
        # The mirror on the host's loopback address was named, so it still serves; the pod's own request fails.
        ("off", ["pulled: ErrImagePull", "mirrored: Error"]),
    ],
)
@pytest.mark.slow
def test_the_node_and_its_pods_reach_a_registry_only_with_egress(host, egress, expected):
    done = host.run(sys.executable, Path(__file__).with_name("egress_host.py"), egress)
    assert done.stdout.splitlines()[-2:] == expected, done.stdout


def test_without_root_there_is_a_control_plane_alone(host):
    def cluster(action):
        env = {"USER": "sailor", "ANSIBLE_HOME": "/tmp/ansible", "ANSIBLE_REMOTE_TMP": "/tmp/ansible/tmp"}
        done = host.run("ansible-playbook", "seatrial.k8s.cluster", f"-ecluster_action={action}", user=54321, env=env)
        assert done.returncode == 0, done.stdout
        return " ".join(done.stdout.split())

    up = cluster("up")
    assert "control plane alone, because running pods needs root" in up
    assert "no nodes" in up
    assert up.index("`sudo make trial`") < up.index("no nodes")
    kubeconfig = "/tmp/seatrial-54321/clusters/seatrial/kubeconfig"
    made = host.run("kubectl", "--kubeconfig", kubeconfig, "create", "deployment", "web", "--image=web", user=54321)
    assert "deployment.apps/web created" in made.stdout
    supervisor = json.loads(host.path(kubeconfig).with_name("supervisor.json").read_text())
    host.run("sh", "-c", f"kill -9 {supervisor['pid']}", user=54321)
    wait_until(lambda: "kube-apiserver" not in host.run("sh", "-c", "cat /proc/[0-9]*/comm").stdout)
    assert "is up again, with its data" in cluster("up")
    assert "web " in host.run("kubectl", "--kubeconfig", kubeconfig, "get", "deployments", user=54321).stdout
    assert "is removed" in cluster("down")
    assert not host.path(kubeconfig).exists()
    assert "kube-apiserver" not in host.run("sh", "-c", "cat /proc/[0-9]*/comm").stdout


@pytest.mark.slow
@pytest.mark.parametrize("user", [0, 54321])
def test_explore_starts_a_control_plane_alone_and_removes_it(host, user):
    env = {"USER": "sailor", "ANSIBLE_HOME": "/tmp/ansible", "ANSIBLE_REMOTE_TMP": "/tmp/ansible/tmp"}
    chart = f"-eexplore_chart={ROOT}/examples/web/chart"
    done = host.run("ansible-playbook", "seatrial.k8s.explore", chart, user=user, env=env)
    assert done.returncode == 0, done.stdout
    assert "no nodes" in done.stdout and "alone, because" not in done.stdout and "sudo" not in done.stdout
    assert json.loads(host.path("tmp/reports/report.json").read_text())["verdict"] == "passed"
    assert "kube-apiserver" not in host.run("sh", "-c", "cat /proc/[0-9]*/comm").stdout
