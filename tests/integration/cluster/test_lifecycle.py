"""An embedded cluster from creation to removal."""

import gzip
import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.archives import File, Image, layer, write_archive
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox import supervisor
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify
from support.cluster import k8s_cluster
from support.hosts import CACHE, wait_until
from support.programs import program
from support.restarts import assert_restarted_with_data, kubectl, store_data

KERNEL_SETTINGS = [
    "vm/overcommit_memory",
    "vm/panic_on_oom",
    "kernel/panic",
    "kernel/panic_on_oops",
    "kernel/keys/root_maxkeys",
    "kernel/hostname",
    "kernel/keys/root_maxbytes",
    "net/netfilter/nf_conntrack_max",
    "net/ipv4/ip_forward",
    "net/ipv4/conf/all/route_localnet",
]


def host_state():
    paths = [*(Path("/proc/sys", name) for name in KERNEL_SETTINGS), Path.home() / ".kube/config"]
    paths += map(Path, ("/proc/net/ip_tables_names", "/proc/net/route", "/proc/self/mounts"))
    saved = subprocess.run([program("xtables-nft-multi"), "iptables-save"], capture_output=True, text=True, check=True)
    return {
        **{str(path): path.read_text() for path in paths if path.exists()},
        "firewall": [line for line in saved.stdout.splitlines() if line.startswith(("-", "*"))],
        "interfaces": sorted(os.listdir("/sys/class/net")),
    }


def archive_of(path, content):
    return write_archive(path, [Image(["shop/web:1"], [layer({"note": File(content)})])])


def assert_unchanged(result):
    """Every call also removes leftovers, such as the cluster of a run that a test beside this one has just killed."""
    assert result["changed"] == bool(result["leftovers"]) and result["name"] not in result["leftovers"], result
    assert result["diff"]["before"] == result["diff"]["after"]
    assert not (result["created"] or result["restarted"] or result["removed"])


def test_from_creation_to_removal(name, traces, tmp_path, client):
    before = host_state()
    planned = k8s_cluster(check_mode=True, name=name, egress=False)
    assert (planned["changed"], planned["state"], traces()) == (True, "absent", [])

    made = k8s_cluster(name=name, egress=False)
    assert (made["created"], made["runs_pods"], made["kubeconfig"]) == (True, True, planned["kubeconfig"]), made
    assert made["images"] == ["seatrial.local/busybox:1"]
    assert made["server"].startswith("https://127.0.0.1:")
    assert Path(made["kubeconfig"]).stat().st_mode & 0o077 == 0
    assert host_state() == before
    assert made["server"] != client.connection.server and client.version(), "the shared cluster runs beside it"
    helm = [program("helm"), "--kubeconfig", made["kubeconfig"], "list", "--output=json"]
    assert subprocess.check_output(helm, text=True).strip() == "[]"

    assert_unchanged(k8s_cluster(name=name, provider="auto"))
    refused = k8s_cluster(name=name, egress=True)
    assert refused["failed"] and "egress is false, not true" in refused["msg"]
    replacing = k8s_cluster(check_mode=True, name=name, egress=True, replace=True)["diff"]
    assert (replacing["before"]["egress"], replacing["after"]["egress"]) == (False, True)

    packed = tmp_path / "an image.tar.gz"
    packed.write_bytes(gzip.compress(archive_of(tmp_path / "one.tar", b"one").read_bytes()))
    assert k8s_cluster(check_mode=True, name=name, image_archives=[str(packed)])["changed"]
    assert k8s_cluster(name=name, image_archives=[str(packed)])["changed"]
    assert_unchanged(k8s_cluster(name=name, image_archives=[str(packed)]))
    assert k8s_cluster(name=name, image_archives=[str(archive_of(tmp_path / "two.tar", b"two"))])["changed"]
    assert "docker.io/shop/web:1" in k8s_cluster(provider="existing", kubeconfig=made["kubeconfig"])["images"]

    assert not k8s_cluster(provider="existing", kubeconfig=made["kubeconfig"], name=name, state="absent")["changed"]
    assert k8s_cluster(check_mode=True, name=name, state="absent")["changed"]
    assert k8s_cluster(name=name, state="status")["state"] == "present"
    assert k8s_cluster(name=name, state="absent")["changed"]
    assert traces() == []
    assert_unchanged(k8s_cluster(name=name, state="absent"))
    assert host_state() == before


@pytest.mark.slow
def test_a_throwaway_that_is_taken_over_outlives_its_run_and_restarts_with_its_data(name, traces):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as trial:
        controller = {**identify(trial.pid), "local": True}
        made = k8s_cluster(name=name, egress=False, lifetime="run", controller=controller)
        assert k8s_cluster(name=name, egress=False)["lifetime"] == "kept"
        assert not k8s_cluster(name=name, state="absent", controller=controller)["changed"]
    store_data(made)
    kubectl(made, "taint", "nodes", "--all", "own=taint:NoSchedule")

    folder = CACHE / "clusters" / name
    os.kill(json.loads((folder / "supervisor.json").read_text())["pid"], signal.SIGKILL)
    wait_until(lambda: not supervisor.is_running(folder))
    assert k8s_cluster(name=name, state="status")["state"] == "stopped"
    assert name not in k8s_cluster(name=f"{name}-other", state="absent")["leftovers"], "it was kept on purpose"
    assert "Nothing was removed" in k8s_cluster(name=name, timeout="1ms")["msg"]

    again = k8s_cluster(name=name)
    assert_restarted_with_data(again)
    assert again["server"] == made["server"]
    assert not k8s_cluster(name=name)["changed"]

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as trial:
        k8s_cluster(name=name, lifetime="run", controller={**identify(trial.pid), "local": True})
        assert k8s_cluster(name=name, state="absent")["state"] == "present", "a run is using it"
    wait_until(lambda: not traces())


def test_a_port_in_use_is_named_and_nothing_is_left(name, traces):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = k8s_cluster(name=name, egress=False, api_port=port)
    assert f"Port {port} of 127.0.0.1 cannot be used (Address already in use)" in result["msg"]
    assert traces() == []


def test_a_part_that_keeps_exiting_is_named_with_its_log(name, traces, tmp_path, monkeypatch):
    broken = tmp_path / "bin" / "kube-apiserver"
    broken.parent.mkdir()
    broken.write_text('#!/bin/sh\n[ "$1" = --version ] && exec echo v1.34.0\necho no room on deck >&2\nexit 1\n')
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", f"{broken.parent}:{os.environ['PATH']}")
    assert "kube-apiserver keeps exiting: no room on deck" in k8s_cluster(name=name, egress=False)["msg"]
    assert traces() == []


def test_the_playbook_reports_on_an_existing_cluster(run_playbook, kubeconfig):
    variables = {"cluster_setup_provider": "existing", "cluster_setup_kubeconfig": kubeconfig}
    done = run_playbook("seatrial.k8s.cluster", variables={**variables, "cluster_action": "status"})
    assert done.returncode == 0 and "The existing cluster is up" in done.stdout, done.stdout


def test_an_unreachable_cluster_gets_one_sentence(run_playbook):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        variables = {
            "cluster_setup_provider": "existing",
            "cluster_setup_host": address,
            "cluster_setup_api_key": "xyzzy",
        }
        done = run_playbook("seatrial.k8s.cluster", variables=variables)
    assert done.returncode and address in done.stdout and "Traceback" not in done.stdout, done.stdout
