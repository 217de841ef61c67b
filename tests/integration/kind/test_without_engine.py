"""What is said where no engine can be used."""

import os
import socket
import tempfile

import pytest

from support.cluster import k8s_cluster
from support.programs import program


@pytest.fixture
def socket_path(monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(program("docker")), prepend=os.pathsep)
    with tempfile.TemporaryDirectory() as folder:  # shorter than pytest's, as a socket's path must be
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/docker.sock")
        yield f"{folder}/docker.sock"


def create(tmp_path, **options):
    return k8s_cluster(**{"name": "nowhere", "provider": "kind", "cache_dir": str(tmp_path / "cache"), **options})


def test_no_engine(socket_path, tmp_path):
    assert f"none runs at unix://{socket_path}; start Docker" in create(tmp_path)["msg"]
    assert create(tmp_path, state="status")["clusters"] == []


def test_an_engine_that_has_stopped(socket_path, tmp_path):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(socket_path)
    assert f"none answers at unix://{socket_path}" in create(tmp_path)["msg"]


def test_no_permission_on_the_socket(socket_path, tmp_path, monkeypatch):
    if os.geteuid() == 0:  # root opens any socket, so docker runs without that right
        script = f'#!/bin/sh\nexec setpriv --bounding-set=-dac_override {program("docker")} "$@"\n'
        (tmp_path / "docker").write_text(script)
        (tmp_path / "docker").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(socket_path)
        listener.listen()
        os.chmod(socket_path, 0)
        assert f"no permission on its socket {socket_path}; add the user" in create(tmp_path)["msg"]


def test_auto_says_why_it_passes_kind_over(socket_path, tmp_path):
    planned = create(tmp_path, provider="auto", check_mode=True)
    assert planned["provider"] == "embedded"
    assert planned["provider_reason"] == f"not kind, as it needs an engine and none runs at unix://{socket_path}"


def test_auto_does_not_drop_what_only_kind_can_do(socket_path, tmp_path):
    said = create(tmp_path, provider="auto", nodes=[{"role": "control-plane"}, {"count": 2}])["msg"]
    assert "The embedded provider has no nodes" in said


def test_check_mode_reads_the_users_kind_config_from_the_controller(socket_path, tmp_path, run_module):
    (tmp_path / "my kind.yaml").write_bytes(b"\xef\xbb\xbfkind: Cluster\r\nnodes:\r\n- role: control-plane\r\n")
    options = {"provider": "kind", "kind_config": "my kind.yaml", "cache_dir": str(tmp_path / "cache")}
    planned = run_module("k8s_cluster", "--check", "--diff", **options)
    assert planned["changed"]
    assert planned["diff"]["after"]["kind_config"]["nodes"] == [{"role": "control-plane"}]
    assert not (tmp_path / "cache").exists()


def test_create_refuses_a_scenario_that_could_reach_another_cluster(socket_path, tmp_path, run_playbook):
    done = run_playbook("seatrial.k8s.create", env={"MOLECULE_EPHEMERAL_DIRECTORY": tmp_path})
    assert done.returncode != 0
    assert "set ansible.env.KUBECONFIG" in done.stdout
