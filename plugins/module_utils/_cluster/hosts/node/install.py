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
from ... import load_balancer
from ...sandbox.filesystem import KUBELET_WANTS
from ..kubeadm_config import CONFIG_FOLDER, PATCHES, kubelet_patch
from ..model import CONTROL_PLANE, PULLED, HostTask
from ..ports import open_ports
from ..programs import IMAGE_PROGRAMS, destination, fits, installed
from . import addresses, facts, firewall, images, network, packages, runtime, system
from .record import HostRecord

_FILLED_BY_KUBERNETES = (
    *("/etc/kubernetes", "/etc/kubernetes/manifests", "/var/lib/kubelet", "/usr/libexec/kubernetes"),
    *("/var/log/pods", "/var/log/containers"),
)
_SHARED_FOLDERS = (network.CNI_CONFIG_FOLDER, "/var/lib/cni/results")
# Packages start these, and their programs go into images or run under a unit of ours.
_PACKAGED_UNITS = {
    "containerd": "containerd",
    "containerd.io": "containerd",
    "etcd-server": "etcd",
    "coredns": "coredns",
}
_PACKAGED_STATE = "/var/lib/containerd"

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


def record_for(task: HostTask) -> HostRecord:
    """The host's record or a new one. Raises if another run has changed it since preflight judged the host."""
    record, run = HostRecord.load(), task.details["run"]
    abandoned = task.details["takes_over_from"]
    is_busy = record and (record.removing or abandoned not in (None, record.built_for_run))
    if (record.id if record else "") != task.details["inspected_id"] or is_busy:
        raise SeatrialError("Another run is building or removing a cluster on this host; try again when it has ended.")
    if not record:
        return HostRecord(task.cluster_id, built_for_run=run if task.details["is_throwaway"] else "")
    if abandoned:
        record.update(built_for_run=run)
    if record.built_for_run not in ("", run):
        record.update(used_by_others=True)
    return record


def install(record: HostRecord, task: HostTask) -> None:
    _start_record(record, task)
    _install_programs(record, task)
    _prepare_kernel(record, task)
    if task.settings.open_firewall:
        ports = open_ports(task.node, task.nodes, task.settings)
        if active := firewall.survey(addresses.interface_of(task.node.address), ports, task.settings.pod_network):
            firewall.open_closed(record, active)
    if task.settings.has_built_in_network:
        network.connect(record, task)
    names = images.references(task, record.version)
    if record.own_runtime:
        runtime.start_containerd(record, task.settings, names["pause"])
    else:
        runtime.await_existing(record, task.settings)
    images.provide(record, task, names)
    _prepare_kubelet(record, task)
    if task.node.role == CONTROL_PLANE:
        for path, text in load_balancer.SYSTEMD_FILES.items():
            record.write(path, text, unit=load_balancer.UNIT)
        system.keep_running(record, load_balancer.UNIT)


def _start_record(record: HostRecord, task: HostTask) -> None:
    socket, own = runtime.locate(task.settings, record if record.settings else None)
    if not record.settings:
        record.chains = network.cluster_chains()
    record.update(
        id=task.cluster_id,
        settings={
            name: value for name, value in asdict(task.settings).items() if name not in ("timeout", "open_firewall")
        },
        node=asdict(task.node),
        peers=task.details["peers"],
        socket=socket,
        own_runtime=own,
    )
    system.note_unit(record, "kubelet")


def _install_packages(record: HostRecord, task: HostTask) -> None:
    """A packaged containerd runs for a moment, and makes folders that purging it would leave."""
    had_state = os.path.lexists(_PACKAGED_STATE)
    record.make_folder(Path(network.CNI_CONFIG_FOLDER))
    packages.install(record, task.plan.packages)
    for unit in {_PACKAGED_UNITS[package] for package in _PACKAGED_UNITS.keys() & set(record.packages)}:
        if record.own_runtime or unit != task.settings.runtime:
            stopped = not run(["systemctl", "disable", "--now", unit]).returncode
            if unit == "containerd" and stopped and not had_state:
                run(["rm", "-rf", "--one-file-system", _PACKAGED_STATE])


def _install_programs(record: HostRecord, task: HostTask) -> None:
    if task.plan.packages:
        _install_packages(record, task)
    for name, source in task.plan.files.items():
        if name in IMAGE_PROGRAMS:
            os.chmod(source, 0o700)
        else:
            record.copy_program(source, destination(name))
    if not record.joined:
        version, wanted = facts.program_version("kubeadm"), task.settings.kubernetes_version
        if not version or not fits(version, wanted):
            found = f"is {version}, not {wanted}" if version else "does not run"
            raise SeatrialError(f"{installed('kubeadm') or 'kubeadm'} {found}; provide the right one for this host.")
        record.update(version=task.details["version"] or version)


def _prepare_kernel(record: HostRecord, task: HostTask) -> None:
    modules = system.kernel_modules(task.settings)
    if loadable := [name for name, state in modules.items() if state == "loadable"]:
        record.write("/etc/modules-load.d/seatrial.conf", "".join(f"{name}\n" for name in modules))
        run(["modprobe", "--all", *loadable], doing=f"Loading the kernel modules {', '.join(loadable)}")
    wanted = ["net/ipv4/ip_forward", *(["net/bridge/bridge-nf-call-iptables"] if "br_netfilter" in modules else [])]
    for name in wanted:
        if record.expect_sysctl(name, "1"):
            Path("/proc/sys", name).write_text("1")
            record.changed = True
    record.write("/etc/sysctl.d/90-seatrial.conf", "".join(f"{name.replace('/', '.')} = 1\n" for name in wanted))
    for name, value in KUBELET_WANTS.items():
        if os.path.exists(f"/proc/sys/{name}"):
            record.expect_sysctl(name, str(value))


def _prepare_kubelet(record: HostRecord, task: HostTask) -> None:
    for folder in (*_FILLED_BY_KUBERNETES, *(["/var/lib/etcd"] if task.node.role == CONTROL_PLANE else [])):
        record.track_folder(folder)
    if not task.settings.has_built_in_network and not record.joined:
        record.track_plugin_folders()
    for folder in _SHARED_FOLDERS:
        record.make_folder(Path(folder))
    if not record.joined:
        driver = system.cgroup_driver(task.settings, record.own_runtime)
        loaded = bool(set(record.images.values()) - {PULLED})
        patch = kubelet_patch(driver, system.is_confined(), loaded, _resolver_file(record, task))
        record.write(f"{PATCHES}/kubeletconfiguration+merge.json", json.dumps(patch, indent=1))
    unit = _KUBELET_UNIT.format(
        program=present(installed("kubelet")), runtime=runtime.UNIT if record.own_runtime else task.settings.runtime
    )
    # A package's unit has drop-ins that would win over a unit of ours, so there ours is the last drop-in.
    own = f"{system.UNIT_FOLDER}/kubelet.service"
    packaged = own not in record.files and not run(["systemctl", "cat", "kubelet"]).returncode
    record.write(f"{own}.d/90-seatrial.conf" if packaged else own, unit, unit="kubelet")
    system.keep_running(record, "kubelet", start=record.joined)


def _resolver_file(record: HostRecord, task: HostTask) -> str:
    """In a pod, a resolver on the host's loopback is the pod itself, and CoreDNS would forward in a circle."""
    for path in ("/etc/resolv.conf", "/run/systemd/resolve/resolv.conf"):
        servers = re.findall(r"^\s*nameserver\s+(\S+)", system.text_of(path), re.MULTILINE)
        if servers and not any(server.startswith(("127.", "::1")) for server in servers):
            return path
    record.write(f"{CONFIG_FOLDER}/resolv.conf", f"nameserver {task.node.address}\n")
    return f"{CONFIG_FOLDER}/resolv.conf"
