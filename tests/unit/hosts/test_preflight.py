"""Preflight, on what real hosts answered, with one thing changed at a time."""

import re
from dataclasses import replace

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.registry.lookup import Answer
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.codes import CODES
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.local_files import LocalFiles
from support.ansible_runs import ROOT
from support.host_runs import brief, change_member, facts, judged, recorded

PAUSE = "registry.test/pause:3.9"


def route(network, gateway="0.0.0.0"):
    return [{"network": network, "gateway": gateway, "interface": "eth1"}]


@pytest.mark.parametrize("name", ["fresh", "apt", "built"])
def test_sound_hosts_raise_no_alarm(name):
    run = recorded(name)
    assert (judged(run), run.judgement["gaps"]) == ([], [])


@pytest.mark.parametrize(
    ("change", "code", "severity", "quoted"),
    [
        ({"swap": ["/swapfile"]}, "host-swap", "warning", "/swapfile"),
        ({"systemd": False}, "host-unusable", "error", "systemd"),
        ({"cgroups": {"version": 2, "controllers": ["cpu", "cpuset", "pids"]}}, "host-cgroups", "error", "memory"),
        ({"modules": {"vxlan": "missing", "veth": "loadable"}}, "host-kernel-module-missing", "error", ": vxlan."),
        ({"ports_in_use": {"10250/tcp": "nginx (process 7)"}}, "host-port-in-use", "error", "nginx"),
        ({"hostname": "Node1"}, "host-duplicate", "error", "node node1"),
        ({"hostname": "my_host"}, "host-name-invalid", "error", "my_host"),
        ({"address": "172.30.0.11"}, "host-duplicate", "error", "172.30.0.11"),
        ({"routes": route("10.244.8.0/22")}, "host-network-overlap", "error", "10.244.8.0/22 on eth1"),
        ({"routes": route("10.100.0.0/16", "172.30.0.1")}, "host-network-overlap", "warning", "service_network"),
        ({"leftovers": ["/etc/kubernetes/kubelet.conf"], "swap": ["/a"]}, "host-foreign-cluster", "error", "kubelet"),
        ({"network_configs": ["/etc/cni/net.d/00-multus.conf"]}, "host-foreign-cluster", "error", "multus"),
        ({"architecture": "s390x"}, "host-wrong-architecture", "error", "s390x"),
    ],
)
def test_one_fault_gives_one_finding(change, code, severity, quoted):
    run = recorded("fresh")
    facts(run, "node2").update(change)
    findings = judged(run)
    assert brief(findings) == [("node2", code, severity)]
    assert quoted in findings[0].summary


@pytest.mark.parametrize(
    "change", [{"routes": route("0.0.0.0/1", "10.8.0.1")}, {"network_configs": ["/etc/cni/net.d/87-podman.conflist"]}]
)
def test_what_only_looks_like_a_fault(change):
    run = recorded("fresh")
    facts(run, "node2").update(change)
    assert judged(run) == []


@pytest.mark.parametrize(
    ("member", "code"),
    [
        ({"architecture": "aarch64"}, "host-wrong-architecture"),
        ({"node_address": "192.0.2.9"}, "host-address-missing"),
        ({"role": "control-plane"}, "host-endpoint-missing"),
    ],
)
def test_an_inventory_that_does_not_fit(member, code):
    run = recorded("fresh")
    change_member(run, "node2", **member)
    assert brief(judged(run)) == [("node2", code, "error")]


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"service_network": "10.244.0.0/20"}, "host-network-overlap"),
        ({"pod_network": "10.244.0.0/23"}, "host-network-too-small"),
        ({"kubernetes_version": "1.33"}, "host-version-mismatch"),
    ],
)
def test_settings_that_cannot_work(given, code):
    assert {finding.code for finding in judged(recorded("fresh", **given))} == {code}


def test_a_kubelet_that_refuses_cgroup_v1():
    run = recorded("fresh")
    run.local_files["amd64"] = replace(run.local_files["amd64"], version="1.35.0")
    assert brief(judged(run)) == [(host, "host-cgroups", "error") for host in ("node1", "node2", "node3")]


@pytest.mark.parametrize(("seconds", "severities"), [(2, []), (45, ["warning"]), (-600, ["error"])])
def test_clock_skew(seconds, severities):
    run = recorded("fresh")
    outcome = run.outcomes["inspect"]["node3"]
    outcome["clock"] = [moment + seconds for moment in outcome["clock"]]
    assert brief(judged(run)) == [("node3", "host-clock-skew", severity) for severity in severities]


def test_a_host_that_does_not_answer_hides_no_fault_of_the_others():
    run = recorded("fresh")
    run.outcomes["inspect"]["node1"] = {"unreachable": "Connection refused", "asked": 1, "answered": 2}
    facts(run, "node3")["swap"] = ["/dev/zram0"]
    assert brief(judged(run)) == [("node1", "host-unreachable", "error"), ("node3", "host-swap", "warning")]


def test_a_runtime_that_does_not_answer_unless_a_package_may_bring_it():
    run = recorded("fresh", runtime="isulad")
    facts(run, "node2")["runtime"].update(
        own=False, socket="/var/run/isulad.sock", connection_error="connection refused"
    )
    assert brief(judged(run)) == [("node2", "host-runtime-silent", "error")]
    facts(run, "node2").update(packages_lacking=["iSulad"], offers={"iSulad": ["2.1.5"]})
    assert judged(run) == []
    assert [gap["what"] for gap in run.judgement["gaps"]] == ["isulad on node2"]


def test_firewalls_are_named_with_their_ports_unless_they_are_to_be_opened():
    firewalld, ufw = judged(recorded("firewalls"))
    assert brief([firewalld, ufw]) == [("node1", "host-port-blocked", "error"), ("node2", "host-port-blocked", "error")]
    assert "6443/tcp" in firewalld.summary and "firewalld" in firewalld.summary
    assert ufw.fix.commands == ("ufw allow 10250/tcp", "ufw allow 8472/udp", "ufw allow from 10.244.0.0/16")
    assert judged(recorded("firewalls", open_firewall=True)) == []


def test_the_firewall_of_a_host_alone_is_judged_by_its_rules():
    run = recorded("firewalls")
    run.members = run.members[:1]
    assert brief(judged(run)) == [("node1", "host-firewall-active", "error")]


def test_hosts_that_cannot_reach_each_other():
    run = recorded("fresh")
    answers = run.outcomes["probe"]["node1"]["answers"]
    answers["172.30.0.13:10250/tcp"] = "no answer"
    assert brief(judged(run)) == [("node3", "host-port-blocked", "error")]
    answers["172.30.0.13:8472/udp"] = "no answer"
    assert brief(judged(run)) == [("node3", "host-peer-unreachable", "error")]


@pytest.mark.parametrize(("said", "severity"), [("connection refused", "error"), ("no answer", "warning")])
def test_an_endpoint_that_leads_nowhere(said, severity):
    run = recorded("fresh", endpoint="api.test:6443")
    run.outcomes["probe"]["node2"]["answers"]["api.test:6443/tcp"] = said
    assert brief(judged(run)) == [("node2", "host-endpoint-unreachable", severity)]


def test_a_riscv64_host_needs_the_programs_of_its_images():
    run = recorded("apt")
    facts(run, "node3")["architecture"] = "riscv64"
    (finding,) = judged(run)
    assert brief([finding]) == [("node3", "host-program-missing", "error")]
    assert "riscv64/bin/kube-proxy, riscv64/bin/coredns and riscv64/bin/busybox" in finding.fix.description


def test_programs_in_the_folder_of_another_architecture():
    run = recorded("fresh")
    facts(run, "node3")["architecture"], run.local_files["arm64"] = "arm64", run.local_files["amd64"]
    assert brief(judged(run)) == [("node3", "host-program-wrong-architecture", "error")]


def test_a_version_that_no_repository_offers():
    findings = judged(recorded("apt", kubernetes_version="1.31"))
    assert {finding.code for finding in findings} == {"host-program-missing"}
    assert "apt offers only version 1.34.3" in findings[0].summary


def test_packages_that_cannot_be_looked_up_are_not_checked():
    run = recorded("apt")
    facts(run, "node2")["offers"] = None
    assert judged(run) == []
    assert [gap["what"] for gap in run.judgement["gaps"]] == ["packages for node2"]


def test_a_pause_image_for_another_architecture_in_an_archive():
    run = recorded("fresh", pause_image=PAUSE)
    archived = {"archives": {"/pause.tar": {PAUSE: "1"}}, "image_architectures": {PAUSE: ["arm64"]}}
    run.local_files["amd64"] = replace(run.local_files["amd64"], **archived)
    findings = judged(run)
    assert {finding.code for finding in findings} == {"host-image-wrong-architecture"}
    assert f"pause image {PAUSE} in /pause.tar is for arm64, and node1 is amd64" in findings[0].summary


@pytest.mark.parametrize(
    ("answer", "codes", "gaps"),
    [
        (Answer("available", platforms=("linux/arm64/v8", "linux/amd64")), set(), 0),
        (Answer("available", platforms=("linux/arm64/v8", "windows/amd64")), {"host-image-wrong-architecture"}, 0),
        (Answer("missing"), {"host-image-missing"}, 0),
        (Answer("denied"), set(), 6),
    ],
)
def test_images_that_are_pulled_are_looked_up(answer, codes, gaps):
    run = recorded("apt", pause_image=PAUSE)
    run.local_files["amd64"] = LocalFiles()
    assert {finding.code for finding in judged(run, answer)} == codes
    assert len(run.judgement["gaps"]) == gaps


def test_a_built_cluster_keeps_its_settings_and_its_nodes_their_names():
    run = recorded("built", pod_network="10.50.0.0/16")
    change_member(run, "node3", node_name="other")
    assert brief(judged(run)) == [(host, "host-settings-differ", "error") for host in ("node1", "node3")]


def test_workers_whose_control_plane_is_gone():
    run = recorded("built")
    run.outcomes["inspect"]["node1"]["facts"] = facts(recorded("fresh"), "node1")
    assert brief(judged(run)) == [(host, "host-partial-cluster", "error") for host in ("node2", "node3")]


def test_a_host_of_another_cluster_with_the_same_name():
    run = recorded("built")
    facts(run, "node3")["record"]["id"] = "another"
    assert brief(judged(run)) == [("node3", "host-foreign-cluster", "error")]


def test_every_code_is_documented():
    source = "".join(path.read_text() for path in (ROOT / "plugins/module_utils/_cluster/hosts").rglob("*.py"))
    assert set(re.findall(r'"(host-[a-z-]+)"', source)) - {"host-local"} == set(CODES)
