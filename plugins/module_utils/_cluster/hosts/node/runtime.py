# SPDX-License-Identifier: GPL-3.0-or-later
"""The container runtime: a containerd of our own, or one that the host already has."""

from __future__ import annotations

import contextlib
import json
import os
import socket
from collections.abc import Sequence
from pathlib import Path

from ...._base.errors import SeatrialError, present
from ...._base.objects import dig
from ...._base.process import run
from ...node_config import containerd_config, hosts_file, snapshotter_for
from ..kubeadm_config import CONFIG_FOLDER
from ..model import CONTAINERD, Settings
from ..programs import CNI_FOLDER, CNI_PLUGINS, installed
from . import system
from .record import HOME, HostRecord

UNIT = "seatrial-containerd"
STATE = "/run/seatrial"
_REGISTRIES = f"{CONFIG_FOLDER}/registries"
# containerd uses these whatever its configuration says.
_FIXED_FOLDERS = ("/run/containerd/runc/k8s.io", "/run/containerd/s", "/run/netns")
_USUAL_SOCKETS = {
    CONTAINERD: "/run/containerd/containerd.sock",
    "isulad": "/var/run/isulad.sock",
    "crio": "/var/run/crio/crio.sock",
    "docker": "/var/run/cri-dockerd.sock",
}
# CRI cannot load an image, so each runtime has its own program for that. podman shares CRI-O's storage.
_IMAGE_PROGRAMS = {CONTAINERD: "ctr", "isulad": "isula", "crio": "podman", "docker": "docker"}
_HTTP2_OPENING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + b"\0\0\0\4\0\0\0\0\0"
_HTTP2_SETTINGS = b"\4"

_SERVICE = """\
[Unit]
Description=containerd for the cluster of seatrial.k8s
After=network.target
[Service]
Type=notify
ExecStart={program} --config {config}
Delegate=yes
KillMode=process
Restart=always
RestartSec=2
TasksMax=infinity
[Install]
WantedBy=multi-user.target
"""


def locate(settings: Settings, record: HostRecord | None) -> tuple[str, bool]:
    """The runtime's socket, and whether the runtime is ours to install."""
    same = record and all(record.settings[name] == getattr(settings, name) for name in ("runtime", "runtime_socket"))
    if record and same:
        return record.socket, record.own_runtime
    if settings.runtime != CONTAINERD:
        return settings.runtime_socket or _USUAL_SOCKETS.get(settings.runtime, ""), False
    if settings.runtime_socket:
        return settings.runtime_socket, not os.path.exists(settings.runtime_socket) and not installed(CONTAINERD)
    # A containerd that is here already may serve Docker, so ours runs beside it.
    return f"{STATE}/containerd.sock" if installed(CONTAINERD) else _USUAL_SOCKETS[CONTAINERD], True


def connection_error(path: str) -> str:
    """Why no runtime answers on a socket; empty if one does."""
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(3)
            connection.connect(path)
            connection.sendall(_HTTP2_OPENING)
            if connection.recv(9)[3:4] != _HTTP2_SETTINGS:
                return "what listens there does not speak gRPC"
    except OSError as error:
        return str(error.strerror or error).lower()
    if installed("crictl") and (done := run([*_crictl(path), "version"])).returncode:
        return f"crictl says: {done.stderr.strip().rpartition('msg=')[2]}"
    return ""


def image_program(runtime: str) -> str:
    """What can load images into the runtime, if the host has it."""
    program = _IMAGE_PROGRAMS.get(runtime, "")
    return program if program and installed(program) else ""


def start_containerd(record: HostRecord, settings: Settings, pause_image: str) -> None:
    plugin = installed(CNI_PLUGINS[0]) if settings.has_built_in_network else None
    config = containerd_config(
        pause_image=pause_image,
        cni_folder=os.path.dirname(plugin) if plugin else CNI_FOLDER,
        snapshotter=snapshotter_for(HOME),
        confined=system.is_confined(),
        registry_folder=_REGISTRIES,
        general={
            "root": f"{HOME}/containerd",
            "state": f"{STATE}/containerd",
            "grpc.address": record.socket,
        },
        opt_folder=f"{HOME}/opt",
        runc={"SystemdCgroup": system.cgroup_driver(settings, own_runtime=True) == "systemd"},
    )
    path = f"{CONFIG_FOLDER}/containerd.toml"
    record.write(path, config, unit=UNIT)
    service = _SERVICE.format(program=present(installed(CONTAINERD)), config=path)
    record.write(f"{system.UNIT_FOLDER}/{UNIT}.service", service, unit=UNIT)
    _write_registries(record, settings)
    for folder in _FIXED_FOLDERS:
        record.make_folder(Path(folder))
    record.update(files={**record.files, record.socket: "", f"{record.socket}.ttrpc": ""})
    system.keep_running(record, UNIT)


def await_existing(record: HostRecord, settings: Settings) -> None:
    """A runtime that came with the user's packages may not have been started by them."""
    if record.packages and connection_error(record.socket):
        system.keep_running(record, settings.runtime)
    if said := connection_error(record.socket):
        raise SeatrialError(f"The runtime {settings.runtime} does not answer on {record.socket}: {said}.")


def _write_registries(record: HostRecord, settings: Settings) -> None:
    wanted = {
        f"{_REGISTRIES}/{registry}/hosts.toml": hosts_file(
            registry, settings.registry_mirrors.get(registry, ()), registry in settings.insecure_registries
        )
        for registry in {*settings.registry_mirrors, *settings.insecure_registries}
    }
    for path, text in wanted.items():
        record.write(path, text)
    for path in {str(found) for found in Path(_REGISTRIES).glob("*/hosts.toml")} & record.files.keys() - set(wanted):
        os.unlink(path)
        record.changed = True


class ImageStore:
    def __init__(self, runtime: str, socket_path: str, own: bool) -> None:
        self._runtime, self._socket, self._own = runtime, socket_path, own
        self._program = image_program(runtime)

    def architecture(self, reference: str) -> str | None:
        """None if the runtime lacks the image, and empty if it does not tell."""
        if installed("crictl"):
            done = run([*_crictl(self._socket), "inspecti", "--output=json", reference])
            with contextlib.suppress(ValueError):
                return str(dig(json.loads(done.stdout), "info", "imageSpec", "architecture") or "")
            return None
        return "" if self.holding([reference]) else None

    def holding(self, references: Sequence[str]) -> list[str]:
        if self._program == "ctr":
            held = run([*self._ctr(), "list", "--quiet"], doing="Listing containerd's images").stdout.split()
            return [reference for reference in references if reference in held]
        ask = [self._program, "inspect"] if self._program else [*_crictl(self._socket), "inspecti"]
        return [reference for reference in references if installed(ask[0]) and not run([*ask, reference]).returncode]

    def load(self, archive: Path, what: str) -> None:
        if not self._program:
            raise SeatrialError(f"Nothing on this host can load {what} into {self._runtime}; put it in a registry.")
        command = (
            [*self._ctr(), "import", *self._unpacking()] if self._program == "ctr" else [self._program, "load", "-i"]
        )
        run([*command, archive], doing=f"Loading {what}", timeout=1800)

    def pull(self, reference: str, seconds: float) -> None:
        """Where nothing here can, that is left to the kubelet."""
        if self._own:
            command = [*self._ctr(), "pull", f"--hosts-dir={_REGISTRIES}", *self._unpacking()]
        elif installed("crictl"):
            command = [*_crictl(self._socket), "pull"]
        elif self._program not in ("", "ctr"):  # ctr does not know the mirrors of a containerd that is not ours
            command = [self._program, "pull"]
        else:
            return
        run([*command, reference], doing=f"Pulling {reference}", timeout=seconds)

    def remove(self, reference: str) -> None:
        if installed("crictl"):
            run([*_crictl(self._socket), "rmi", reference])
        elif self._program:
            run([*self._ctr(), "remove", reference] if self._program == "ctr" else [self._program, "rmi", reference])

    def _ctr(self) -> list[str]:
        return ["ctr", f"--address={self._socket}", "--namespace=k8s.io", "images"]

    def _unpacking(self) -> list[str]:
        return [f"--snapshotter={snapshotter_for(HOME)}"] if self._own else []


def _crictl(path: str) -> list[str]:
    return ["crictl", f"--runtime-endpoint=unix://{path}", f"--image-endpoint=unix://{path}", "--timeout=5s"]
