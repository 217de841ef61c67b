"""What the test machines are built from: apt repositories, and a folder of programs. Both are cached."""

import hashlib
import os
import shutil
from email.utils import formatdate

from ansible_collections.seatrial.k8s.plugins.module_utils._base.files import scratch_folder
from ansible_collections.seatrial.k8s.plugins.module_utils._base.process import run
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.api import ProgramSettings
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.cache import cached, entry_name
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.catalog import (
    CNI_PLUGINS,
    KUBERNETES_VERSION,
    PROGRAMS,
)
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.conda import conda_prefix
from ansible_collections.seatrial.k8s.plugins.module_utils._clients.programs.debian import debian_archives, debian_root
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.archives import host_architecture
from ansible_collections.seatrial.k8s.plugins.module_utils._cluster.kind.node_image.layers import SUITE

SETTINGS = ProgramSettings()
_FROM_DEBIAN = ("containerd", "runc", "iptables", "conntrack", "ethtool", "socat", "busybox-static", "usr-is-merged")
_ON_NODES = ("kubeadm", "kubelet", "kubectl", "containerd", "containerd-shim-runc-v2", "ctr", "runc")
_IN_IMAGES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "coredns", "etcd", "busybox")
_PLUGINS = ("bridge", "ptp", "host-local", "portmap", "loopback")

# Laid out as the Kubernetes project's own packages are.
_UNITS = {
    "kubelet": {
        "usr/lib/systemd/system/kubelet.service": (
            "[Unit]\nStartLimitIntervalSec=0\n[Service]\nExecStart=/usr/bin/kubelet\nRestart=always\nRestartSec=10\n"
            "[Install]\nWantedBy=multi-user.target\n"
        )
    },
    "kubeadm": {
        "usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf": (
            "[Service]\nEnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env\nEnvironmentFile=-/etc/default/kubelet\n"
            "ExecStart=\nExecStart=/usr/bin/kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf "
            "--kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml "
            "$KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS\n"
        )
    },
}


def programs_folders():
    """Holds two values for `cluster_setup_programs_dir`: all/, and unpackaged/ with only what apt does not have."""

    def fill(folder):
        for path, source in _programs().items():
            _place(source, folder / "all" / host_architecture() / path)
            if source.name in _IN_IMAGES:
                _place(source, folder / "unpackaged" / host_architecture() / path)

    entry = entry_name(["programs", KUBERNETES_VERSION, *_ON_NODES, *_IN_IMAGES, *_PLUGINS])
    return cached(f"test-machines/{entry}", "the test machines' programs", SETTINGS, fill)


def repositories():
    """Holds two flat, unsigned repositories: debian/ with Debian's own packages, and kubernetes/ with ours."""

    def fill(folder):
        for package in debian_archives(_FROM_DEBIAN, SETTINGS, SUITE):
            _place(package, folder / "debian" / package.name.replace("%3a", "."))
        _make_kubernetes_packages(folder / "kubernetes")
        for name in ("debian", "kubernetes"):
            _write_index(folder / name)

    entry = entry_name(["repositories", KUBERNETES_VERSION, *_FROM_DEBIAN, *_PLUGINS, repr(_UNITS)])
    return cached(f"test-machines/{entry}", "the test machines' apt repositories", SETTINGS, fill)


def _programs():
    specs = [f"kubernetes-{part}={KUBERNETES_VERSION}" for part in ("server", "client")]
    conda = conda_prefix([*specs, PROGRAMS["coredns"].conda, CNI_PLUGINS], SETTINGS)
    newer = debian_root(("containerd", "etcd-server"), SETTINGS, "trixie", "none")
    own = debian_root(("runc", "busybox-static"), SETTINGS, SUITE, "none")
    folders = (newer / "usr/bin", own / "usr/sbin", own / "bin", conda / "bin")
    found = {name: next(f / name for f in folders if (f / name).exists()) for name in (*_ON_NODES, *_IN_IMAGES)}
    return {
        **{f"bin/{name}": path for name, path in found.items()},
        **{f"cni/{name}": conda / "lib/cni" / name for name in _PLUGINS},
    }


def _make_kubernetes_packages(folder):
    folder.mkdir()
    programs = _programs()
    plugins = {f"opt/cni/bin/{name}": programs[f"cni/{name}"] for name in _PLUGINS}
    _make_package(folder, "kubernetes-cni", CNI_PLUGINS.partition("=")[2], plugins)
    for name, depends in (("kubeadm", ""), ("kubectl", ""), ("kubelet", "iptables, kubernetes-cni")):
        _make_package(folder, name, KUBERNETES_VERSION, {f"usr/bin/{name}": programs[f"bin/{name}"]}, depends)


def _make_package(folder, name, version, programs, depends=""):
    fields = {
        "Package": name,
        "Version": f"{version}-1.1",
        "Architecture": host_architecture(),
        "Depends": depends,
        "Maintainer": "seatrial.k8s contributors",
        "Description": f"{name}, packaged for tests",
    }
    control = "".join(f"{key}: {value}\n" for key, value in fields.items() if value)
    with scratch_folder() as scratch:
        root = scratch / name
        for path, source in programs.items():
            _place(source, root / path)
        for path, text in {**_UNITS.get(name, {}), "DEBIAN/control": control}.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        run(["dpkg-deb", "--root-owner-group", "-Znone", "--build", root, folder], doing=f"Packaging {name}")


def _write_index(folder):
    def entry(package):
        control = run(["dpkg-deb", "--field", package], doing=f"Reading {package.name}").stdout
        return f"{control}Filename: ./{package.name}\nSize: {package.stat().st_size}\nSHA256: {_digest(package)}\n\n"

    index = folder / "Packages"
    index.write_text("".join(map(entry, sorted(folder.glob("*.deb")))))
    listed = f"SHA256:\n {_digest(index)} {index.stat().st_size} Packages\n"
    (folder / "Release").write_text(f"Date: {formatdate(usegmt=True)}\n{listed}")


def _digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _place(source, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source.resolve(), destination)
    except OSError:
        shutil.copy(source, destination)
