"""Which engine is the user's, where it publishes ports, and what its nodes' containerd is asked."""

import json
import os
import subprocess

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.engine import Engine, NoEngine
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.node_store import SNAPSHOTTER
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.users_engine import users_engine

ROOTLESS_ON_V1 = {"host": {"arch": "amd64", "cgroupVersion": "v1", "security": {"rootless": True}}}
PODMAN = f"case $1 in --version) echo podman version 5.4.2;; *) echo '{json.dumps(ROOTLESS_ON_V1)}';; esac"
DOCKER = "case $1 in --version) echo Docker version 28.2.2;; context) echo default tcp://localhost;; *) {};; esac"
RUNNING, STOPPED = DOCKER.format("echo {}"), DOCKER.format("exit 1")


@pytest.fixture
def find(tmp_path, monkeypatch):
    def engine(variables=None, **scripts):
        for name in ("DOCKER_HOST", "DOCKER_CONTEXT", "KIND_EXPERIMENTAL_PROVIDER", "CONTAINER_HOST"):
            monkeypatch.delenv(name, raising=False)
        for name, value in {"PATH": str(tmp_path), **(variables or {})}.items():
            monkeypatch.setenv(name, value)
        write_programs(tmp_path, **scripts)
        return users_engine(ProgramSettings(cache_dir=str(tmp_path / "cache")))

    return engine


def write_programs(folder, **scripts):
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)


@pytest.mark.parametrize(
    ("variables", "docker", "expected"),
    [
        ({}, RUNNING, "docker"),
        ({}, STOPPED, "podman"),
        ({"KIND_EXPERIMENTAL_PROVIDER": "podman"}, RUNNING, "podman"),
        ({"DOCKER_HOST": "unix:///set/by/podman-docker"}, PODMAN, "podman"),
    ],
)
def test_docker_comes_first_where_it_is_docker_and_answers(find, variables, docker, expected):
    assert os.path.basename(find(variables, docker=docker, podman=PODMAN).program) == expected


def test_a_docker_engine_that_was_named_is_not_exchanged_for_podman(find):
    with pytest.raises(NoEngine, match="none answers at tcp://docker:2375"):
        find({"DOCKER_HOST": "tcp://docker:2375"}, docker=STOPPED, podman=PODMAN)


def test_rootless_podman_on_cgroup_v1_has_no_nodes(find):
    podman = find(podman=PODMAN)
    assert podman.why_no_nodes() == "rootless Podman needs cgroup v2"
    assert "CONTAINER_HOST" not in podman.environment


@pytest.mark.parametrize(("controllers", "reason"), [("memory pids", "the cpu controller"), ("cpu memory pids", None)])
def test_rootless_podman_needs_its_cgroup_controllers(find, controllers, reason):
    on_v2 = PODMAN.replace("v1", "v2")
    said = find(podman=f"case $2 in *Controllers*) echo {controllers};; *) {on_v2};; esac").why_no_nodes()
    assert reason in said if reason else said is None


@pytest.mark.parametrize(
    ("endpoint", "host"),
    [
        ("tcp://docker:2376", "docker"),
        ("docker:2375", "docker"),
        ("tcp://[fd00::1]:2375", "fd00::1"),
        ("tcp://localhost:2375", None),
        ("tcp://127.0.0.1:2375", None),
        ("unix:///run/docker.sock", None),
        ("", None),
    ],
)
def test_only_an_engine_on_another_machine_has_a_remote_host(endpoint, host):
    assert Engine("docker", endpoint).remote_host == host


@pytest.mark.parametrize(
    "dump",
    [
        'version = 2\n      disable_snapshot_annotations = true\n      snapshotter = "native"\n  snapshotter = ""',
        "version = 4\n    snapshotter = ''\n    snapshotter = 'native'\n      snapshotter = 'overlayfs'",
    ],
)
def test_the_snapshotter_is_found_in_any_version_of_containerds_configuration(tmp_path, monkeypatch, dump):
    write_programs(tmp_path, containerd=f"cat <<'END'\n{dump}\nEND")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert subprocess.getoutput(SNAPSHOTTER) == "native"
