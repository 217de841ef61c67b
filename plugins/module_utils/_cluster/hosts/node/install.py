# SPDX-License-Identifier: GPL-3.0-or-later
"""Making a host ready for kubeadm. Every step does only what is still to do."""

from __future__ import annotations

import json
import os
import re
from dataclasses import asdict
from pathlib import Path

from ...._base.errors import SeatrialError, present
from ...._base.process import run
from ...sandbox.filesystem import KUBELET_WANTS
from ..kubeadm_config import CONFIG_FOLDER, PATCHES, kubelet_patch
from ..model import CONTROL_PLANE, PULLED, Order
from ..ports import open_ports
from ..programs import IMAGE_PROGRAMS, destination, fits, installed
from . import addresses, facts, firewall, images, network, packages, runtime, system
from .ledger import Ledger

_FILLED_BY_KUBERNETES = (
    *("/etc/kubernetes", "/etc/kubernetes/manifests", "/var/lib/kubelet", "/usr/libexec/kubernetes"),
    *("/var/log/pods", "/var/log/containers"),
)
_SHARED_FOLDERS = (network.CNI_CONFIG_FOLDER, "/var/lib/cni/results")
# Packages start these, and their programs go into images or run under a unit of ours.
_STOCK_UNITS = {"containerd": "containerd", "containerd.io": "containerd", "etcd-server": "etcd", "coredns": "coredns"}
_STOCK_STATE = "/var/lib/containerd"

_KUBELET_UNIT = """\
[Unit]
Description=kubelet
Wants=network-online.target
After=network-online.target {runtime}.service
StartLimitIntervalSec=0
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=
ExecStart={program} --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \\
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=1
[Install]
WantedBy=multi-user.target
"""


def install(ledger: Ledger, order: Order) -> None:
    _take_over(ledger, order)
    _install_programs(ledger, order)
    _prepare_kernel(ledger, order)
    if order.settings.open_firewall:
        ports = open_ports(order.node, order.nodes, order.settings)
        if active := firewall.survey(addresses.interface_of(order.node.address), ports, order.settings.pod_network):
            firewall.open_closed(ledger, active)
    if order.settings.has_built_in_network:
        network.connect(ledger, order)
    names = images.references(order, ledger.version)
    if ledger.own_runtime:
        runtime.start_containerd(ledger, order.settings, names["pause"])
    else:
        runtime.await_standing(ledger, order.settings)
    images.provide(ledger, order, names)
    _prepare_kubelet(ledger, order)


def _take_over(ledger: Ledger, order: Order) -> None:
    socket, own = runtime.locate(order.settings, ledger if ledger.settings else None)
    if not ledger.settings:
        ledger.chains = network.cluster_chains()
    ledger.update(
        id=order.cluster_id,
        settings={
            name: value for name, value in asdict(order.settings).items() if name not in ("timeout", "open_firewall")
        },
        node=asdict(order.node),
        peers=order.details["peers"],
        socket=socket,
        own_runtime=own,
    )
    system.note_unit(ledger, "kubelet")


def _install_packages(ledger: Ledger, order: Order) -> None:
    """A packaged containerd runs for a moment, and makes folders that purging it would leave."""
    had_state = os.path.lexists(_STOCK_STATE)
    ledger.make_folder(Path(network.CNI_CONFIG_FOLDER))
    packages.install(ledger, order.supply.packages)
    for unit in {_STOCK_UNITS[package] for package in _STOCK_UNITS.keys() & set(ledger.packages)}:
        if ledger.own_runtime or unit != order.settings.runtime:
            stopped = not run(["systemctl", "disable", "--now", unit]).returncode
            if unit == "containerd" and stopped and not had_state:
                run(["rm", "-rf", "--one-file-system", _STOCK_STATE])


def _install_programs(ledger: Ledger, order: Order) -> None:
    if order.supply.packages:
        _install_packages(ledger, order)
    for name, source in order.supply.files.items():
        if name in IMAGE_PROGRAMS:
            os.chmod(source, 0o700)
        else:
            ledger.copy_program(source, destination(name))
    if not ledger.joined:
        version, wanted = facts.program_version("kubeadm"), order.settings.kubernetes_version
        if not version or not fits(version, wanted):
            found = f"is {version}, not {wanted}" if version else "does not run"
            raise SeatrialError(f"{installed('kubeadm') or 'kubeadm'} {found}; provide the right one for this host.")
        ledger.update(version=order.details["version"] or version)


def _prepare_kernel(ledger: Ledger, order: Order) -> None:
    modules = system.kernel_modules(order.settings)
    if loadable := [name for name, state in modules.items() if state == "loadable"]:
        ledger.write("/etc/modules-load.d/seatrial.conf", "".join(f"{name}\n" for name in modules))
        run(["modprobe", "--all", *loadable], doing=f"Loading the kernel modules {', '.join(loadable)}")
    wanted = ["net/ipv4/ip_forward", *(["net/bridge/bridge-nf-call-iptables"] if "br_netfilter" in modules else [])]
    for name in wanted:
        if ledger.expect_sysctl(name, "1"):
            Path("/proc/sys", name).write_text("1")
            ledger.changed = True
    ledger.write("/etc/sysctl.d/90-seatrial.conf", "".join(f"{name.replace('/', '.')} = 1\n" for name in wanted))
    for name, value in KUBELET_WANTS.items():
        if os.path.exists(f"/proc/sys/{name}"):
            ledger.expect_sysctl(name, str(value))


def _prepare_kubelet(ledger: Ledger, order: Order) -> None:
    for folder in (*_FILLED_BY_KUBERNETES, *(["/var/lib/etcd"] if order.node.role == CONTROL_PLANE else [])):
        ledger.claim(folder)
    if not order.settings.has_built_in_network:
        for folder in (network.CNI_CONFIG_FOLDER, "/opt/cni/bin", "/var/lib/cni"):
            ledger.claim(folder)
    for folder in _SHARED_FOLDERS:
        ledger.make_folder(Path(folder))
    if not ledger.joined:
        driver = system.cgroup_driver(order.settings, ledger.own_runtime)
        loaded = bool(set(ledger.images.values()) - {PULLED})
        patch = kubelet_patch(driver, system.is_confined(), loaded, _resolver_file(ledger, order))
        ledger.write(f"{PATCHES}/kubeletconfiguration+merge.json", json.dumps(patch, indent=1))
    unit = _KUBELET_UNIT.format(
        program=present(installed("kubelet")), runtime=runtime.UNIT if ledger.own_runtime else order.settings.runtime
    )
    # A package's unit has drop-ins that would win over a unit of ours, so there ours is the last drop-in.
    own = f"{system.UNIT_FOLDER}/kubelet.service"
    packaged = own not in ledger.files and not run(["systemctl", "cat", "kubelet"]).returncode
    ledger.write(f"{own}.d/90-seatrial.conf" if packaged else own, unit, unit="kubelet")
    system.keep_running(ledger, "kubelet", start=ledger.joined)


def _resolver_file(ledger: Ledger, order: Order) -> str:
    """In a pod, a resolver on the host's loopback is the pod itself, and CoreDNS would forward in a circle."""
    for path in ("/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"):
        servers = re.findall(r"^\s*nameserver\s+(\S+)", system.text_of(path), re.MULTILINE)
        if servers and not any(server.startswith(("127.", "::1")) for server in servers):
            return path
    ledger.write(f"{CONFIG_FOLDER}/resolv.conf", f"nameserver {order.node.address}\n")
    return f"{CONFIG_FOLDER}/resolv.conf"
