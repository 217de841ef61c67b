"""Settings, the controller's folder and the inventory."""

import contextlib
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.seatrial.k8s.plugins.module_utils._base.errors import SeatrialError
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.archives import File, Image, layer, write_archive
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.local_files import read_local_files
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.hosts.options import (
    checked_packages,
    given_settings,
)

TEXTS = ["endpoint", "runtime", "runtime_socket", "pause_image", "image_repository", "pod_network", "service_network"]


def test_settings_get_one_spelling():
    options = {"endpoint": "https://API.test/", "runtime": "CRI-O", "runtime_socket": "unix:///run/a.sock"}
    assert given_settings({**options, "image_repository": "mirror.test:5000/k8s/", "pause_image": None}) == {
        "endpoint": "api.test:6443",
        "runtime": "crio",
        "runtime_socket": "/run/a.sock",
        "image_repository": "mirror.test:5000/k8s",
    }


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("endpoint", "api.test:99999"),
        ("runtime", "a; reboot"),
        ("runtime_socket", "tcp://host:1"),
        ("pod_network", "10.244.0.1/16"),
        ("pod_network", "fd00::/48"),
        ("service_network", "10.0.0.0/8"),
        ("kubernetes_version", 1.3),
    ],
)
def test_a_bad_setting_is_named(option, value):
    with pytest.raises(SeatrialError, match=option):
        given_settings({option: value})


@given(st.sampled_from(TEXTS), st.text("a1./:-@ \n'$é", min_size=1, max_size=12))
def test_no_setting_can_break_out_of_a_script_or_a_unit(option, text):
    with contextlib.suppress(SeatrialError):
        assert not set(given_settings({option: text})[option]) & set(" \n'$")


def test_a_package_cannot_be_an_option():
    assert checked_packages("a", "iSulad, libstdc++6") == ["iSulad", "libstdc++6"]
    with pytest.raises(SeatrialError, match="not a package name"):
        checked_packages("a", ["--purge"])


def test_the_folder_tells_what_each_file_is_built_for(tmp_path):
    (tmp_path / "riscv64/bin").mkdir(parents=True)
    (tmp_path / "riscv64/bin/kubelet").write_bytes(b"\x7fELF\2\1".ljust(18, b"\0") + b"\xb7\0")
    (tmp_path / "riscv64/bin/runc").write_text("#!/bin/sh\n")
    image = Image(["registry.test/pause:1"], [layer({"a": File(b"")})], architecture="riscv64")
    write_archive(tmp_path / "riscv64/images/pause.tar", [image])

    local_files = read_local_files(tmp_path, [])

    assert (sorted(local_files["riscv64"].programs), local_files["riscv64"].built_for) == (
        ["kubelet", "runc"],
        {"kubelet": "arm64"},
    )
    assert local_files["riscv64"].image_architectures == {"registry.test/pause:1": ["riscv64"]}
    assert local_files["amd64"].programs == {}
    with pytest.raises(SeatrialError, match="has no folder amd64"):
        read_local_files(tmp_path / "riscv64", [])


def test_an_inventory_without_a_control_plane(run_playbook):
    done = run_playbook("seatrial.k8s.cluster", variables={"cluster_setup_provider": "hosts"})
    assert done.returncode == 2
    assert "The inventory has no host in the group control_plane" in done.stdout


def test_a_host_that_refuses_the_connection_is_named(run_playbook, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        inventory = f"[control_plane]\nnode1 ansible_host=127.0.0.1 ansible_port={closed.getsockname()[1]}\n"
        (tmp_path / "inventory.ini").write_text(inventory)
        variables = {"cluster_setup_provider": "hosts"}
        done = run_playbook("seatrial.k8s.cluster", "-i", str(tmp_path / "inventory.ini"), variables=variables)
    assert done.returncode == 2 and "node1 cannot be reached" in done.stdout, done.stdout
