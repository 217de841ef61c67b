"""Clusters on test machines, in the shapes that molecule/hosts does not build."""

import json
import re
import subprocess
import uuid
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import (
    PAUSE_CONFIG,
    SHELL_CONFIG,
    shell_layer,
)
from support.machines import ADDRESSES, GATEWAY, Machines
from support.programs import program
from support.registry import Registry

pytestmark = pytest.mark.slow

SECRET = re.compile(r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b|certificate.?key\W+[0-9a-f]{64}|PRIVATE KEY|key-data", re.I)

# A network plugin for one node, delivered as the real ones are: by a pod that writes the configuration.
CNI = {
    "cniVersion": "0.4.0",
    "name": "own",
    "plugins": [
        {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.77.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}
    ],
}
PLUGIN = f"""
apiVersion: apps/v1
kind: DaemonSet
metadata: {{name: own-network, namespace: kube-system}}
spec:
  selector: {{matchLabels: {{app: own-network}}}}
  template:
    metadata: {{labels: {{app: own-network}}}}
    spec:
      hostNetwork: true
      tolerations: [{{operator: Exists}}]
      volumes: [{{name: cni, hostPath: {{path: /etc/cni/net.d}}}}]
      containers:
        - name: install
          image: seatrial.local/busybox:1
          command: [sh, -c, 'echo "$0" > /cni/10-own.conflist; exec sleep 9999', '{json.dumps(CNI)}']
          volumeMounts: [{{name: cni, mountPath: /cni}}]
"""
STANDING_CONTAINERD = """
apt-get update -qq && apt-get install -qq --yes --no-install-recommends containerd
cat > /etc/containerd/config.toml <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "registry.k8s.io/pause:3.10.1"
  restrict_oom_score_adj = true
  disable_apparmor = true
END
"""


@pytest.fixture
def machines():
    with Machines(f"t{uuid.uuid4().hex[:6]}") as started:
        yield started


@pytest.fixture
def cluster(machines, run_playbook, tmp_path):
    """Runs the role on the given control planes, and returns its result and all that Ansible printed."""

    def run(names, *argv, play_on="control_plane", **settings):
        hosts = {name: {"ansible_host": ADDRESSES[name], **machines.connection} for name in names}
        (tmp_path / "inventory.yml").write_text(json.dumps({"control_plane": {"hosts": hosts}}))
        programs = Path(machines.environment["MACHINES_PROGRAMS"], "all")
        common = {"provider": "hosts", "programs_dir": programs, "cache_dir": tmp_path / "cache", "timeout": "10m"}
        variables = {f"cluster_setup_{name}": value for name, value in {**common, "fail": False, **settings}.items()}
        save = {"content": "{{ cluster_setup_result | to_json }}", "dest": str(tmp_path / "result.json"), "mode": "600"}
        keep = {"ansible.builtin.copy": save, "delegate_to": "localhost", "run_once": True, "check_mode": False}
        play = {"hosts": play_on, "gather_facts": False, "roles": ["seatrial.k8s.cluster_setup"], "tasks": [keep]}
        arguments = ("-i", "inventory.yml", *argv)
        done = run_playbook([play], *arguments, variables=variables, env=machines.environment, timeout=1500)
        assert done.returncode == 0, done.stdout[-4000:]
        return json.loads((tmp_path / "result.json").read_text()), done.stdout

    return run


def kubectl(result, *arguments):
    command = [program("kubectl"), f"--kubeconfig={result['kubeconfig']}", *arguments]
    home = {"HOME": str(Path(result["kubeconfig"]).parents[2])}  # for its cache; and no proxy
    return subprocess.run(command, capture_output=True, text=True, check=True, env=home).stdout


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def test_several_control_planes_with_images_from_a_registry(cluster, machines, tmp_path):
    with Registry(tmp_path, host=GATEWAY) as registry:
        shell = shell_layer(program("busybox"))
        registry.push_image("pause", "1", layer=shell, config=PAUSE_CONFIG)
        registry.push_image("pause", "arm", ["linux/arm64"], layer=shell, config=PAUSE_CONFIG)
        registry.push_image("tools/busybox", "1", layer=shell, config=SHELL_CONFIG)
        settings = {
            "endpoint": ADDRESSES["node1"],
            "insecure_registries": [registry.address],
            "registry_mirrors": {"images.invalid": [registry.url]},
            "proof_image": "images.invalid/tools/busybox:1",
        }

        refused, _ = cluster(["node1", "node2"], pause_image=f"{registry.address}/pause:arm", **settings)
        assert (codes(refused), refused["changed"]) == (["host-image-wrong-architecture"] * 2, False)

        two, printed = cluster(["node1", "node2"], "-vvv", pause_image=f"{registry.address}/pause:1", **settings)
        assert (two["verdict"], two["created"]) == ("passed", True), two["text"]
        # The settings stay as the cluster was built.
        three, printed_later = cluster(["node1", "node2", "node3"], "-vvv")

    assert [host["status"] for host in three["hosts"]] == ["ready"] * 3, three["text"]
    assert len(kubectl(three, "get", "pods", "-A", "-l", "component=etcd", "-o", "name").split()) == 3
    assert kubectl(three, "get", "secrets", "-A", "--field-selector=metadata.name=kubeadm-certs", "-o", "name") == ""
    assert SECRET.findall(printed + printed_later) == []
    assert SECRET.findall(machines.shell("node2", "journalctl; cat /var/lib/seatrial/host.json").stdout) == []


def test_a_runtime_where_it_stands_and_another_network_plugin(cluster, machines, tmp_path):
    assert machines.shell("node1", STANDING_CONTAINERD + "systemctl stop containerd").returncode == 0
    (tmp_path / "plugin.yaml").write_text(PLUGIN)
    socket = "unix:///run/containerd/containerd.sock"
    settings = {"runtime_socket": socket, "network_plugin": tmp_path / "plugin.yaml", "pod_network": "10.77.0.0/16"}
    look = "cat /etc/containerd/config.toml; ctr -n k8s.io images ls -q | grep -v ^sha256 || :; ls /etc/cni/* /opt"

    silent, _ = cluster(["node1"], play_on="localhost", **settings)
    assert codes(silent) == ["host-runtime-silent"]

    machines.shell("node1", "systemctl start containerd")
    before = machines.shell("node1", look).stdout
    planned, _ = cluster(["node1"], "--check", "--diff", play_on="localhost", **settings)
    assert (planned["verdict"], planned["changed"]) == ("passed", True), planned["text"]
    assert machines.shell("node1", "test -e /var/lib/seatrial").returncode == 1

    built, _ = cluster(["node1"], play_on="localhost", **settings)
    assert built["verdict"] == "passed", built["text"]
    assert "10.77.0." in kubectl(built, "get", "pods", "-A", "-l", "k8s-app=kube-dns", "-o", "wide")

    machines.shell("node1", "mkdir -p /var/lib/cni/networks/podman && touch /var/lib/cni/networks/podman/lock")
    removed, _ = cluster(["node1"], play_on="localhost", state="absent")
    assert removed["removed"], removed["text"]
    assert machines.shell("node1", "cd /var/lib && rm cni/networks/podman/lock && rm -r cni").returncode == 0
    assert machines.shell("node1", look).stdout == before
    assert not Path(built["kubeconfig"]).exists()


def test_the_cgroup_driver_of_whole_machines(cluster, machines):
    slices = "systemctl list-units --type=slice --plain --no-legend 'kubepods*'"

    built, _ = cluster(["node1"], cgroup_driver="systemd", timeout="3m")
    assert built["verdict"] == "passed", built["text"]
    assert "kubepods-burstable-pod" in machines.shell("node1", slices).stdout

    removed, _ = cluster(["node1"], state="absent")
    assert removed["removed"], removed["text"]
    assert machines.shell("node1", slices).stdout == ""


def test_a_trial_removes_the_cluster_of_an_interrupted_run(cluster, machines, run_playbook, tmp_path):
    left, _ = cluster(["node1"], lifetime="run")  # like a trial that never came to its removal
    assert left["throwaway"], left["text"]

    programs = Path(machines.environment["MACHINES_PROGRAMS"], "all")
    settings = {"provider": "hosts", "programs_dir": programs, "cache_dir": tmp_path / "cache"}
    variables = {f"cluster_setup_{name}": value for name, value in settings.items()}
    arguments = ("seatrial.k8s.trial", "-i", "inventory.yml")
    done = run_playbook(*arguments, variables=variables, env=machines.environment, timeout=1500)
    assert done.returncode == 0, done.stdout[-4000:]
    assert machines.shell("node1", "test -e /var/lib/seatrial").returncode == 1
