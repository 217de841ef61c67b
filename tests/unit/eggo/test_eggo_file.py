"""An eggo file as hosts and variables."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.plugin_utils._eggo.cluster import read_cluster
from ansible_collections.seatrial.k8s.plugins.plugin_utils._eggo.document import parse

SAMPLE = Path(__file__).with_name("deploy.yaml").read_text()
ONE_HOST = "cluster-id: c\nmasters: [{ip: 192.0.2.1}]\n"


def read(text):
    return read_cluster(parse(text, "deploy.yaml"))


def test_settings_become_the_roles_variables():
    assert read(SAMPLE).variables == {
        "cluster_setup_name": "harbour",
        "cluster_setup_runtime": "isulad",
        "cluster_setup_runtime_socket": "unix:///var/run/isulad.sock",
        "cluster_setup_pause_image": "registry.example.com/pause:3.9",
        "cluster_setup_pod_network": "10.200.0.0/16",
    }


def test_a_host_in_both_lists_is_one_host_with_the_packages_of_both():
    hosts = read(SAMPLE).hosts
    assert {name: host.groups for name, host in hosts.items()} == {
        "bow": ["control_plane", "workers"],
        "stern": ["workers"],
    }
    packages = hosts["bow"].variables["cluster_setup_packages"]
    assert packages == ["kubernetes-kubeadm", "kubernetes-master", "iSulad", "nfs-utils"]
    assert hosts["stern"].variables == {
        "ansible_host": "192.0.2.12",
        "ansible_port": 2222,
        "ansible_user": "sailor",
        "cluster_setup_architecture": "arm64",
        "cluster_setup_node_address": "192.0.2.12",
        "cluster_setup_node_name": "stern",
        "cluster_setup_packages": ["iSulad", "nfs-utils"],
    }


def test_what_is_not_honoured_is_named():
    assert read(SAMPLE).not_honoured == ["open-ports", "network.plugin", "install.addition.master[0] (type yaml)"]
    text = "masters: [{ip: 192.0.2.1, rack: 4}]\netcds: []\ninstall: {package-source: {type: tar.gz}}"
    assert read(text).not_honoured == ["masters[0].rack", "install.package-source"]


def test_a_host_needs_only_its_address():
    assert read(ONE_HOST).hosts["c-master-0"].variables["ansible_port"] == 22


def test_a_forwarded_port_is_no_node_address():
    (host,) = read("masters: [{ip: 127.0.0.1, port: 12055}]").hosts.values()
    assert "cluster_setup_node_address" not in host.variables


@pytest.mark.parametrize("password", ["0123", "1e3", "no", "1_000", "2024-01-02", "12:30"])
def test_a_password_is_the_text_that_was_typed(password):
    assert parse(f"password: {password}", "f").text("password") == password


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("cluster-id: c", "masters must list at least one host"),
        ("masters: node1", "masters must be a list of mappings"),
        ("masters: [{name: a}]", "masters[0].ip must be an IP address"),
        ("masters: [{ip: 192.0.2.300}]", "masters[0].ip must be an IP address"),
        ("masters: [{ip: 192.0.2.1, port: 70000}]", "masters[0].port must be a port number"),
        ("masters: [{name: a, ip: 192.0.2.1}, {name: a, ip: 192.0.2.2}]", "masters[1].name is that of a host with"),
        (ONE_HOST + "workers: [{name: b, ip: 192.0.2.1}]", "workers[0].ip and port are those of a host with"),
        (ONE_HOST + "install: {etcd: [{name: -y, type: repo}]}", "install.etcd[0].name must be package names"),
        (ONE_HOST + "pause-image: '{{ 6 * 7 }}'", "pause-image must be the name of an image"),
        (ONE_HOST + "masters: []", "Line 3 of the eggo file repeats a key"),
        (ONE_HOST + "password: *x", "line 3, is not valid YAML"),
        ("- a", "must hold one YAML mapping"),
    ],
)
def test_a_mistake_is_located(text, said):
    with pytest.raises(SeatrialError) as raised:
        read(text)
    assert said in str(raised.value)


AROUND = st.text(" \n\t:!*&|>[]{}'\"#,?-", max_size=3)


@given(before=AROUND, after=AROUND, line=st.integers(0, SAMPLE.count("\n")))
def test_a_mistyped_password_is_never_quoted(before, after, line):
    lines = [text for text in SAMPLE.splitlines() if not text.startswith("password")]
    lines.insert(line, f"password:{before}Neap/Tide{after}")
    try:
        shown = repr(read("\n".join(lines)))
    except SeatrialError as error:
        shown = f"{error} {error.__context__}"
    assert "Tide" not in shown
