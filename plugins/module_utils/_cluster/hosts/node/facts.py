# SPDX-License-Identifier: GPL-3.0-or-later
"""What preflight needs to know about this host. Nothing is changed."""

from __future__ import annotations

import os
import socket
from dataclasses import asdict, replace
from pathlib import Path

from ...._base.errors import SeatrialError
from ...._base.process import run
from ...._clients.programs.debian import os_release
from ...archives import host_architecture
from ..model import Data, HostTask, Settings
from ..ports import open_ports, used_ports
from ..programs import PACKAGES, installed, version_in
from . import addresses, firewall, packages, runtime, system
from .network import CNI_CONFIG_FOLDER
from .record import HostRecord, authority_digest

_CLUSTER_FILES = (
    *("etc/kubernetes/*.conf", "etc/kubernetes/*.kubeconfig", "etc/kubernetes/manifests/*.yaml"),
    *("etc/kubernetes/pki/*", "var/lib/kubelet/config.yaml", "var/lib/kubelet/pki/*", "var/lib/etcd/member"),
    *("var/lib/rancher/*/agent", "var/lib/k0s/kubelet"),
)


def identity(task: HostTask, record: HostRecord | None) -> Data:
    """The facts that show which cluster the host belongs to."""
    preferred = [task.node.address, record.node["address"] if record else "", task.details["reached_at"]]
    return {
        "hostname": socket.gethostname(),
        "os": os_release().get("PRETTY_NAME", "Linux"),
        "architecture": host_architecture(),
        "address": addresses.own_address(preferred),
        "addresses": addresses.local_addresses(),
        "record": asdict(record) if record else None,
        "leftovers": [] if record and _made_what_is_here(record) else _leftovers(),
    }


def survey(task: HostTask, record: HostRecord | None, may_download: bool) -> Data:
    known, settings = identity(task, record), effective_settings(task, record)
    programs = {name: path for name in PACKAGES if (path := installed(name))}
    ports = open_ports(task.node, task.nodes, settings)
    return {
        **known,
        "systemd": os.path.isdir("/run/systemd/system"),
        "cgroups": system.cgroups(),
        "swap": [line.split()[0] for line in system.text_of("/proc/swaps").splitlines()[1:]],
        "modules": system.kernel_modules(settings),
        "routes": addresses.routes(),
        "ports_in_use": addresses.listeners(used_ports(task.node, settings)),
        "firewall": firewall.survey(addresses.interface_of(known["address"]), ports, settings.pod_network),
        "network_configs": sorted(
            str(path)
            for path in Path(CNI_CONFIG_FOLDER).glob("*")
            if path.suffix in (".conf", ".conflist", ".json") and not (record and str(path) in record.files)
        ),
        "programs": programs,
        "versions": {name: program_version(name) for name in ("kubeadm", "kubelet") if name in programs},
        "runtime": _runtime(settings, record),
        **_packages(task, settings, programs, may_download),
    }


def effective_settings(task: HostTask, record: HostRecord | None) -> Settings:
    """What the user leaves open stays as the cluster was built."""
    if not (record and record.joined):
        return task.settings
    return replace(
        Settings(**record.settings), **{name: getattr(task.settings, name) for name in task.details["given"]}
    )


def program_version(name: str) -> str:
    try:
        return version_in(run([name, *(["version", "-o", "short"] if name == "kubeadm" else ["--version"])]).stdout)
    except SeatrialError:
        return ""


def _made_what_is_here(record: HostRecord) -> bool:
    return record.authority == authority_digest() if record.joined else record.started or record.removing


def _leftovers() -> list[str]:
    files = [str(path) for pattern in _CLUSTER_FILES for path in sorted(Path("/").glob(pattern))]
    return files + [f"the running service {unit}" for unit in ("k3s", "k3s-agent") if system.unit_is("active", unit)]


def _runtime(settings: Settings, record: HostRecord | None) -> Data:
    path, own = runtime.locate(settings, record)
    connection_error = "" if own else runtime.connection_error(path) if path else "its socket is not known"
    asked = settings.pause_image and not own and not connection_error
    store = runtime.ImageStore(settings.runtime, path, own)
    loaded = [name for name, origin in record.images.items() if origin] if record else []
    return {
        "held": store.holding(loaded) if loaded and not runtime.connection_error(path) else [],
        "socket": path,
        "own": own,
        "connection_error": connection_error,
        "loads_images": own or bool(runtime.image_program(settings.runtime)),
        "pause_architecture": store.architecture(settings.pause_image) if asked else None,
    }


def _packages(task: HostTask, settings: Settings, programs: dict[str, str], may_download: bool) -> Data:
    """`details.lacking` has, by architecture, the programs that the controller's folder cannot give."""
    lacking = [name for name in task.details["lacking"].get(host_architecture(), ()) if name not in programs]
    extra = sorted(set(settings.packages) - packages.present()) if settings.packages else []
    try:
        offers = packages.offers([*(PACKAGES[name] for name in lacking), *([name] for name in extra)], may_download)
    except SeatrialError:
        offers = None
    return {"package_manager": packages.manager(), "offers": offers, "packages_lacking": extra}
