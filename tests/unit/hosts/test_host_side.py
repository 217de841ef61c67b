"""What runs on a host, as far as it can be tried without one: parsers, and the record with its files."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.layout import lay_out
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.node import (
    firewall,
    install,
    packages,
    record,
    removal,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.node.network import rules_to_undo
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.phases import task_for
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox.processes import identify
from support.ansible_runs import ROOT
from support.host_runs import RECORDED, facts, recorded

PODS, PORTS = "10.244.0.0/16", ["6443/tcp", "8472/udp"]
ZONES = (RECORDED / "firewalld-zones.txt").read_text()
UFW = """Status: active
Logging: on (low)
Default: deny (incoming), allow (outgoing), disabled (routed)

To                         Action      From
--                         ------      ----
22/tcp                     ALLOW IN    Anywhere
22/tcp (v6)                ALLOW IN    Anywhere (v6)
"""


@given(st.integers(6000, 7000), st.integers(0, 500), st.sampled_from(["tcp", "udp"]))
def test_a_range_of_ports_counts_in_both_firewalls(low, width, protocol):
    is_open = protocol == "tcp" and low <= 6443 <= low + width
    zones = ZONES.replace("  ports: \n", f"  ports: 80/tcp {low}-{low + width}/{protocol}\n")
    rules = f"{UFW}80,{low}:{low + width}/{protocol}   ALLOW IN    Anywhere\n"
    for found in (firewall.read_firewalld(zones, "public", "eth0", PORTS, PODS), firewall.read_ufw(rules, PORTS, PODS)):
        assert found["closed"] == [*PORTS[is_open:], PODS]


def test_firewalld_is_opened_in_the_zone_of_the_nodes_interface():
    head, _, rest = ZONES.partition("\nwork")
    zones = f"{head}\nwork" + rest.replace("interfaces: ", "interfaces: eth0", 1)
    assert "--zone=work" in firewall.read_firewalld(zones, "public", "eth0", PORTS, PODS)["commands"][0]
    assert firewall.read_firewalld(ZONES, "trusted", "eth0", PORTS, PODS)["closed"] == []


def test_a_users_own_denial_in_ufw_is_never_replaced():
    rules = f"{UFW}6443/tcp   DENY IN    Anywhere\nAnywhere   ALLOW IN    10.0.0.0/8\n"
    found = firewall.read_ufw(rules, PORTS, PODS)
    assert (found["closed"], found["commands"]) == (PORTS, [["ufw", "allow", "8472/udp"]])


def test_offers_of_apt_and_dnf():
    listing = (
        "   kubeadm | 1.34.3-1.1 | http://mirror.test/kubernetes ./ Packages\n"
        "containerd | 1.6.20~ds1-1 | http://mirror.test/debian bookworm/main Sources\n"
        "kubeadm | 1.33.0\n"
    )
    assert packages.read_offers(listing) == {"kubeadm": ["1.34.3-1.1", "1.33.0"]}


def test_only_the_clusters_own_iptables_chains_are_removed():
    saved = (RECORDED / "iptables-save.txt").read_text()
    lines = rules_to_undo(saved, ["KUBE-FIREWALL"]).splitlines()
    assert {"-X KUBE-SERVICES", "-X SEATRIAL-FORWARD", "-D POSTROUTING -j SEATRIAL-POSTROUTING"} <= set(lines)
    assert "DOCKER_OUTPUT" in saved and "KUBE-FIREWALL" in saved
    assert [line for line in lines if "DOCKER" in line or "KUBE-FIREWALL" in line] == []


@pytest.fixture
def record_file(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "HOME", tmp_path / "home")
    monkeypatch.setattr(record, "RECORD", tmp_path / "home/host.json")
    monkeypatch.setattr(record, "AUTHORITY", tmp_path / "ca.crt")
    return record.RECORD


def test_files_are_put_back_as_they_were(record_file, tmp_path):
    theirs, ours = tmp_path / "theirs.conf", tmp_path / "new/ours.conf"
    theirs.write_text("theirs")
    theirs.chmod(0o640)
    for text in ("first", "second"):
        kept = record.HostRecord.load() or record.HostRecord("id")
        kept.write(str(theirs), text)
        kept.write(str(ours), text)

    again = record.HostRecord.load()
    again.write(str(ours), "second")
    assert (again.changed, again.folders) == (False, [str(ours.parent)])
    removal.restore_files(again)
    assert (theirs.read_text(), theirs.stat().st_mode & 0o777, ours.exists()) == ("theirs", 0o640, False)


@pytest.mark.parametrize("interrupted", [False, True])
def test_only_the_files_that_a_network_plugin_wrote_while_joining_are_removed(
    record_file, tmp_path, monkeypatch, interrupted
):
    folder = tmp_path / "cni"
    for module in (record, removal):
        monkeypatch.setattr(module, "PLUGIN_FOLDERS", (str(folder),))

    def write(*names):
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).touch()

    write("before")
    record.HostRecord("id").track_plugin_folders()
    write("plugin", "networks/plugin/lock")
    if not interrupted:
        record.HostRecord.load().note_plugin_files()
    write("later", "networks/podman/lock")
    removal.empty_tracked_folders(record.HostRecord.load())
    left = {str(path.relative_to(folder)) for path in folder.rglob("*")}
    assert left >= {"before", "later", "networks/podman/lock"}
    assert left & {"plugin", "networks/plugin"} == ({"plugin", "networks/plugin"} if interrupted else set())


def test_a_node_that_was_reset_by_hand_has_not_joined(record_file):
    record.HostRecord("id", joined=True).save()
    assert not record.HostRecord.load().joined


@pytest.mark.parametrize(("text", "said"), [("{", "is damaged"), (json.dumps({"format": 2}), "has format 2")])
def test_a_record_that_cannot_be_read_is_refused(record_file, text, said):
    record_file.parent.mkdir()
    record_file.write_text(text)
    with pytest.raises(SeatrialError, match=said):
        record.HostRecord.load()


def test_a_host_record_in_format_1_opens_whole(record_file):
    text = (ROOT / "tests/fixtures/format-1/host/host.json").read_text()
    record_file.parent.mkdir()
    record_file.write_text(text)
    record.AUTHORITY.touch()
    record.HostRecord.load().save()
    assert json.loads(record_file.read_text()).items() >= json.loads(text).items()


def install_task(hosts, **changes):
    run = recorded(hosts)
    vars(run).update(changes)
    return task_for(run, "install", "node2")


def test_a_host_is_not_taken_from_a_run_that_began_at_the_same_time(record_file):
    first, second = install_task("fresh", id="first"), install_task("fresh", id="second")
    install.record_for(first).save()
    with pytest.raises(SeatrialError, match="Another run is building"):
        install.record_for(second)
    assert record.HostRecord.load().id == first.cluster_id


def test_a_host_notes_that_another_run_uses_its_throwaway(record_file):
    again, other = install_task("built", id="trial"), install_task("built", id="up")
    install.record_for(install_task("fresh", id="trial", ends_with_run=True, new_id=again.cluster_id)).save()
    assert not install.record_for(again).used_by_others
    install.record_for(other)
    assert record.HostRecord.load().used_by_others


@pytest.mark.parametrize(
    ("process", "used_by_others", "is_taken"),
    [
        ({"started": "earlier"}, False, True),
        ({"started": "earlier"}, True, False),
        ({}, False, False),
        ({"started": "earlier", "machine": "another"}, False, False),
    ],
    ids=["interrupted", "used since", "still going", "from another controller"],
)
def test_a_trial_takes_over_the_throwaway_of_an_interrupted_one(record_file, process, used_by_others, is_taken):
    run = recorded("built")
    vars(run).update(id="next", ends_with_run=True)
    left = {"built_for_run": json.dumps({**identify(os.getpid()), **process}), "used_by_others": used_by_others}
    for member in run.members:
        facts(run, member.host)["record"].update(left)
    task = task_for(run, "install", "node2")
    record.HostRecord(task.cluster_id, **left).save()
    taken = install.record_for(task)
    assert lay_out(run).is_throwaway == is_taken
    assert (taken.built_for_run == "next", taken.used_by_others) == (is_taken, not is_taken)
