"""Clusters on cgroup v2 under systemd, in an emulated machine. `-k quickly` takes the tests that start none."""

import json
import os
import shlex
import shutil
import sys

import pytest

from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.embedded.programs import gather
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.program import find_kind
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.packaged_images import (
    BASE_IMAGE,
    busybox_archive,
    pause_archive,
)
from support.ansible_runs import ROOT
from support.cluster_probe import MEMORY_LIMIT
from support.engine import NODE_IMAGE
from support.guest import NEEDS, USER, Guest
from support.images import SETTINGS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0, reason="building the guest needs root"),
    pytest.mark.skipif(not all(map(shutil.which, NEEDS)), reason="apt install mmdebstrap qemu-system-x86"),
]

AS_USER = f"runuser --user {USER} -- env XDG_RUNTIME_DIR=/run/user/1000"
WITH_PODMAN = f"{AS_USER} KIND_EXPERIMENTAL_PROVIDER=podman"
MODULE_UTILS = "ansible_collections.seatrial.k8s.plugins.module_utils"
MAKE_CGROUP = f"""
import json
from {MODULE_UTILS}._cluster.sandbox import cgroups
cgroups.create(made := cgroups.planned("ours"))
print(json.dumps([(made[0] / "cgroup.controllers").read_text().split(), open("/proc/self/cgroup").read()]))
"""
FIND_ENGINE = f"""
import json
from {MODULE_UTILS}._cluster.kind.users_engine import ProgramSettings, users_engine
engine = users_engine(ProgramSettings())
print(json.dumps([engine.program, engine.why_no_nodes()]))
"""


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    gather(SETTINGS, with_node=True, egress=False)
    find_kind(SETTINGS)
    pause_archive(SETTINGS)
    busybox_archive([BASE_IMAGE], SETTINGS)
    with Guest(tmp_path_factory.mktemp("jobs")).running() as running:
        assert running.shell("stat --file-system --format=%T /sys/fs/cgroup") == "cgroup2fs\n"
        yield running


def in_python(guest, launcher, *arguments):
    """The last line that it prints, as JSON."""
    cache = f"/home/{USER}/cache" if launcher.startswith(AS_USER) else "/root/cache"
    variables = [f"PYTHONPATH={ROOT}/.build/collections:{ROOT}/tests", f"SEATRIAL_CACHE_DIR={cache}"]
    command = shlex.join(["env", *variables, sys.executable, *arguments])
    return json.loads(guest.shell(f"{launcher} {command}").splitlines()[-1])


def probe(guest, launcher, **options):
    return in_python(guest, launcher, "-m", "support.cluster_probe", json.dumps({"allow_downloads": False, **options}))


@pytest.fixture(scope="module")
def in_container(guest):
    """The container has the guest's files, and the cgroup namespace that Docker gives by default."""
    guest.shell("tar --create --no-recursion --directory / bin sbin lib lib64 tmp run var | docker import - links")
    shown = [f"--volume={path}:{path}" for path in dict.fromkeys(["/usr", "/etc", "/root", *guest.shared])]
    return shlex.join(["docker", "run", "--rm", "--privileged", *shown, "links", "/usr/bin/tini", "--"])


def test_quickly_a_container_gets_a_cgroup_with_controllers(guest, in_container):
    controllers, own = in_python(guest, in_container, "-c", MAKE_CGROUP)
    assert {"cpu", "memory", "pids"} <= set(controllers)
    assert own == "0::/init\n"


def test_quickly_a_user_finds_either_engine_fit_for_nodes(guest):
    guest.shell(f"docker info; {WITH_PODMAN} podman info")  # an engine's first answer is slow
    assert in_python(guest, AS_USER, "-c", FIND_ENGINE) == ["/usr/bin/docker", None]
    assert in_python(guest, WITH_PODMAN, "-c", FIND_ENGINE) == ["/usr/bin/podman", None]


def test_embedded_under_systemd(guest):
    assert probe(guest, "", provider="embedded", egress=False)["memory_limit"] == MEMORY_LIMIT
    assert not {"init", "seatrial"} & {name.split("-")[0] for name in guest.shell("ls /sys/fs/cgroup").split()}


def test_embedded_in_a_privileged_container(guest, in_container):
    assert probe(guest, in_container, provider="embedded", egress=False)["memory_limit"] == MEMORY_LIMIT


def test_kind_in_docker_without_root(guest):
    guest.shell("docker info")
    cluster = probe(guest, AS_USER, provider="auto")
    assert cluster["nodes"][0]["provider_id"] == "kind://docker/probe/probe-control-plane"
    assert cluster["memory_limit"] == MEMORY_LIMIT
    assert guest.shell("docker ps --all --quiet; docker volume ls --quiet") == ""


def test_kind_in_rootless_podman(guest):
    # Podman's pasta copies the default route, here a dead end. With none it takes Docker's idle bridge, and fails.
    guest.shell("ip link add uplink up type dummy; ip address add 198.51.100.2/24 dev uplink")
    guest.shell("ip route add default via 198.51.100.1")
    guest.shell(f"{WITH_PODMAN} podman load --quiet --input {shlex.quote(str(NODE_IMAGE.archive()))}")
    cluster = probe(guest, WITH_PODMAN, provider="auto")
    assert cluster["nodes"][0]["provider_id"] == "kind://podman/probe/probe-control-plane"
    assert cluster["memory_limit"] == MEMORY_LIMIT
    assert guest.shell(f"{WITH_PODMAN} sh -c 'podman ps --all --quiet; podman volume ls --quiet'") == ""
