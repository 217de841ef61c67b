"""Which host does what in which phase, and what the run then reports."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts import api, kubeconfig
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.kubeadm_config import KubeadmConfig
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.layout import lay_out
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.model import InstallPlan
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.phases import (
    phases_after_preflight,
    task_for,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.run import RunFolder
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify
from support.host_runs import change_member, facts, judged, recorded

HOSTS = ["node1", "node2", "node3"]
USUAL = {"init": {"authority": "Q0E="}}


def play(run, **outcomes):
    """The tasks of each phase by host. A phase succeeds, unless `outcomes` has another for `PHASE_HOST`."""
    judged(run)
    given = {}
    for number, phase in enumerate(phases_after_preflight(run)):
        times = {"asked": run.started + number, "answered": run.started + number + 1, "clock": [1, 2]}
        for host in HOSTS:
            if task := task_for(run, phase, host):
                given.setdefault(phase, {})[host] = task
                outcome = outcomes.get(f"{phase}_{host}", USUAL.get(phase, {}))
                run.outcomes.setdefault(phase, {})[host] = {**times, **outcome}
    return given


def who(tasks):
    return {phase: list(by_host) for phase, by_host in tasks.items()}


def test_a_new_cluster():
    tasks = play(recorded("fresh"))
    assert who(tasks) == {"install": HOSTS, "init": ["node1"], "join": ["node2", "node3"], "prove": ["node1"]}
    assert [task.node.pods for task in tasks["install"].values()] == [f"10.244.{n}.0/24" for n in range(3)]
    assert tasks["install"]["node2"].plan.assembled == ["kube-proxy", "coredns", "pause", "busybox"]
    assert not {"kubectl", "etcd", "kube-apiserver"} & set(tasks["install"]["node2"].plan.files)


def test_each_new_node_records_the_files_of_another_network_plugin():
    closing = play(recorded("fresh", network_plugin="none"))["close"]
    assert [closing[host].details["ends_joining"] for host in HOSTS] == [True] * 3


def test_packages_are_pinned_to_the_version_that_was_asked_for():
    run = recorded("apt", kubernetes_version="1.34")
    for host in HOSTS:
        facts(run, host)["offers"]["kubeadm"] += ["1.35.0-1.1", "1.34.10-1.1", "1.3.4-1"]
    packages = play(run)["install"]["node2"].plan.packages
    assert packages == ["kubeadm=1.34.10-1.1", "kubelet=1.34.3-1.1", "containerd", "runc", "kubernetes-cni"]


@pytest.mark.parametrize(("asked", "minor", "conntrack"), [("", "1.34", []), ("1.31", "1.31", ["conntrack-tools"])])
def test_fedoras_packages_carry_the_version_in_their_names(asked, minor, conntrack):
    run = recorded("apt", kubernetes_version=asked)
    offers = {name: ["1"] for name in ("containerd", "runc", "containernetworking-plugins", "conntrack-tools")}
    for one in ("1.31", "1.34", "1.33"):
        offers.update({f"kubernetes{one}{part}": [f"{one}.2"] for part in ("", "-client", "-kubeadm", "-systemd")})
    for host in HOSTS:
        facts(run, host).update(offers=offers, package_manager="dnf")
    assert play(run)["install"]["node2"].plan.packages == [
        f"kubernetes{minor}-kubeadm={minor}.2",
        f"kubernetes{minor}={minor}.2",
        *conntrack,
        *("containerd", "runc", "containernetworking-plugins"),
    ]


def test_a_second_run_carries_nothing_and_runs_no_kubeadm():
    tasks = play(recorded("built"))
    assert who(tasks) == {"install": HOSTS, "prove": ["node1"]}
    assert [task.plan for task in tasks["install"].values()] == [InstallPlan()] * 3


def test_a_join_that_was_cut_short_is_done_again():
    run = recorded("built")
    facts(run, "node3")["record"]["joined"] = False
    tasks = play(run)
    assert (list(tasks["join"]), tasks["init"]["node1"].details["half_joined"]) == (["node3"], ["node3"])


def test_a_new_host_does_not_get_the_pod_network_of_one_that_left_the_inventory():
    run = recorded("built")
    new = {**facts(recorded("fresh"), "node2"), "address": "172.30.0.20", "hostname": "node20"}
    run.outcomes["inspect"]["node2"]["facts"] = new
    assert [node.pods for node in lay_out(run).nodes] == ["10.244.0.0/24", "10.244.3.0/24", "10.244.2.0/24"]


def test_a_failed_preflight_changes_no_host():
    run = recorded("firewalls")
    assert who(play(run)) == {"close": HOSTS}
    result = api.finish(run)
    assert (result["verdict"], result["changed"]) == ("failed", False)
    assert [(stage["name"], stage["status"]) for stage in result["stages"]] == [("cluster preflight", "failed")]


def test_a_port_that_stays_blocked_once_opened_stops_the_run():
    run = recorded("firewalls", open_firewall=True)
    still = {"answers": {"172.30.0.11:6443/tcp": "no answer"}}
    tasks = play(run, install_node1={"listening": ["6443/tcp"]}, recheck_node2=still)
    assert "init" not in tasks
    assert [finding["code"] for finding in api.finish(run)["findings"]] == ["host-port-blocked"]


def test_check_mode_only_looks():
    run = recorded("fresh")
    run.check_mode = True
    assert who(play(run)) == {"close": HOSTS}
    result = api.finish(run)
    assert (result["verdict"], result["changed"]) == ("passed", True)
    assert "would be created" in result["text"]


def test_a_failed_join_names_host_phase_and_cause_but_no_secret():
    run = recorded("fresh")
    said = f"error: cannot use {run.token} or {run.certificate_key} today"
    tasks = play(run, join_node3={"error": said})
    result = api.finish(run)
    assert "prove" not in tasks and tasks["close"]["node3"].details["logs_since"]
    assert (result["verdict"], result["created"]) == ("failed", False)
    assert result["findings"][0]["summary"].startswith("node3 failed in phase join: ")
    assert [host["status"] for host in result["hosts"]] == ["joined", "joined", "failed"]
    assert not any(secret in json.dumps(result) for secret in run.secrets)
    assert "export KUBECONFIG" not in result["text"]


def test_a_failed_proof_is_no_success():
    run = recorded("fresh")
    proof = {"passed": ["nodes", "pods"], "failed": "traffic", "faults": {"node2": "a pod gets no answer"}}
    play(run, prove_node1={"proof": proof})
    result = api.finish(run)
    found = [(finding["object"]["name"], finding["code"]) for finding in result["findings"]]
    assert (result["verdict"], found) == ("failed", [("node2", "host-proof-failed")])


def test_the_status_of_a_partial_cluster_is_no_success():
    run = recorded("built")
    run.state = "status"
    nodes = [
        {"metadata": {"name": name}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}
        for name in HOSTS[:2]
    ]
    assert who(play(run, prove_node1={"nodes": nodes})) == {"prove": ["node1"]}
    assert [finding["summary"] for finding in api.finish(run)["findings"]] == ["node3 has not joined the cluster."]


@pytest.mark.parametrize(("leftovers", "expected"), [([], {"remove": HOSTS}), (["/etc/kubernetes/admin.conf"], {})])
def test_removal_touches_no_host_while_one_is_foreign(leftovers, expected):
    run = recorded("built")
    run.state = "absent"
    facts(run, "node2")["leftovers"] = leftovers
    assert who(play(run)) == expected


@pytest.mark.parametrize(("run_id", "removed"), [("trial", False), ("down", True)])
def test_a_trial_leaves_its_cluster_to_another_run_that_was_given_it(tmp_path, run_id, removed):
    run = recorded("built")
    run.state, run.id, run.cache_dir = "absent", run_id, str(tmp_path)
    facts(run, "node1")["record"].update(built_for_run="trial", used_by_others=True)
    path = kubeconfig.kubeconfig_path(lay_out(run))
    path.parent.mkdir(parents=True)
    path.touch()
    assert bool(play(run, remove_node1={"changed": True})) == removed
    result = api.finish(run)
    assert (result["verdict"], result["removed"], path.exists()) == ("passed", removed, not removed)
    assert [finding["code"] for finding in result["findings"]] == ([] if removed else ["host-cluster-in-use"])


def test_removal_names_what_it_leaves(tmp_path):
    run = recorded("built")
    run.state, run.cache_dir, run.members = "absent", str(tmp_path), run.members[:2]
    play(run, remove_node2={"changed": True, "packages_kept": ["runc"]})
    unlisted, kept = api.finish(run)["findings"]
    assert (unlisted["code"], kept["code"]) == ("host-partial-cluster", "host-package-kept")
    assert "172.30.0.13" in unlisted["summary"] and "node2 keeps runc" in kept["summary"]


def test_an_api_server_that_the_controller_cannot_reach(tmp_path, monkeypatch):
    monkeypatch.setattr(kubeconfig, "probe", lambda targets: dict.fromkeys(targets, "no answer"))
    run = recorded("built")
    run.cache_dir = str(tmp_path)
    admin = {"clusters": [{"cluster": {"server": "https://inside:6443"}}], "users": [{"user": {"token": "t"}}]}
    play(run, prove_node1={"kubeconfig": json.dumps(admin)})
    result = api.finish(run)
    assert [(one["code"], one["severity"]) for one in result["findings"]] == [("host-api-out-of-reach", "warning")]
    assert "https://172.30.0.11:6443" in Path(result["kubeconfig"]).read_text()


def test_control_planes_join_behind_the_endpoint_and_none_after_one_that_failed():
    run = recorded("fresh", endpoint="api.test:6443")
    for host in HOSTS[1:]:
        change_member(run, host, role="control-plane")
    tasks = play(run, join_control_plane_node2={"error": "error: etcd is slow"})
    assert list(tasks["join_control_plane"]) == ["node2"]
    assert tasks["join_control_plane"]["node2"].details["server"] == "api.test:6443"


@pytest.mark.parametrize(
    ("version", "api_version", "arguments"),
    [
        ("1.34.3", "v1beta4", [{"name": "node-ip", "value": "172.30.0.11"}]),
        ("1.29.1", "v1beta3", {"node-ip": "172.30.0.11"}),
    ],
)
def test_the_configuration_is_in_the_form_that_kubeadm_reads(version, api_version, arguments):
    task = play(recorded("fresh"))["init"]["node1"]
    init, cluster, _proxy = yaml.safe_load_all(KubeadmConfig(task, version, "/run/a.sock").init([]))
    assert {init["apiVersion"], cluster["apiVersion"]} == {f"kubeadm.k8s.io/{api_version}"}
    assert init["nodeRegistration"]["kubeletExtraArgs"] == arguments


def test_the_next_run_removes_the_secrets_that_a_killed_one_left(tmp_path):
    alive = identify(os.getpid())
    dead = {**alive, "started": "earlier"}
    folders = {}
    for name, process in {"killed": dead, "alive": alive, "elsewhere": {**dead, "machine": "other/1"}}.items():
        (tmp_path / f"ansible-local-{name}").mkdir()
        folders[name] = RunFolder.create(tmp_path / f"ansible-local-{name}")
        folders[name].save(replace(recorded("fresh"), id=json.dumps(process)))
    RunFolder.create(tmp_path / "ansible-local-alive")
    assert [name for name, folder in folders.items() if folder.path.exists()] == ["alive", "elsewhere"]
