"""A Docker engine that stands in for the user's own."""

import contextlib
import os
import socket
import struct
from unittest import mock

from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.images import full_version
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.node_image.build import PackagedImage
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.private_engine import PrivateEngine
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.program import find_kind
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.sandbox import linux
from support.hosts import Host
from support.images import busybox_image
from support.programs import program

NODE_IMAGE = PackagedImage(full_version(None), ProgramSettings())


@contextlib.contextmanager
def users_engine(folder):
    """Starts an engine, names it in DOCKER_HOST, and moves this thread into its network, as on one machine.

    Nothing can be downloaded from in there, so what kind needs is fetched first.
    """
    find_kind(ProgramSettings())
    program("kubectl")
    busybox_image()
    NODE_IMAGE.archive()
    private = PrivateEngine(folder)
    try:
        engine = private.start(ProgramSettings(), [])
        with network_of(engine), mock.patch.dict(os.environ, engine.environment):
            yield engine
    finally:
        private.stop()


@contextlib.contextmanager
def network_of(engine):
    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(engine.socket_path)
        daemon = struct.unpack("3i", channel.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
    with open("/proc/thread-self/ns/net") as ours, open(f"/proc/{daemon}/ns/net") as theirs:
        linux.enter_namespace(theirs.fileno())
        try:
            yield
        finally:
            linux.enter_namespace(ours.fileno())


def podman_host(folder):
    """A second machine, on which Podman is the only engine."""
    packages = ["podman", "crun", "netavark", "aardvark-dns", "iptables"]
    host = Host(folder, checkout=True, packages=packages)
    # It has no systemd, and no script has run that would link iptables to one of its two interfaces.
    engine = 'cgroup_manager = "cgroupfs"\nevents_logger = "file"\n'
    host.write("etc/containers/containers.conf", f"[containers]\ndefault_ulimits = []\n[engine]\n{engine}")
    host.write("etc/resolv.conf", "nameserver 127.0.0.1\n")
    host.path("var/tmp/none")
    for name in ("iptables", "ip6tables"):
        host.link(f"opt/bin/{name}", "/usr/sbin/xtables-nft-multi")
    return host
