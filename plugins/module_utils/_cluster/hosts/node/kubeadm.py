# SPDX-License-Identifier: GPL-3.0-or-later
"""Running kubeadm (init, join, and the reset of an attempt that was cut short) and kubectl."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from ...._base.errors import SeatrialError
from ...._base.files import write_atomically
from ...._base.objects import Object
from ...._base.process import run
from ...._judge.messages.hosts import definite_causes
from ...node_config import PLAIN_COREFILE_MANIFEST
from ...packaged_images import component_of
from ..kubeadm_config import CONFIG_FOLDER, DISCOVERY_FILE, KubeadmConfig, discovery_file
from ..model import ASSEMBLED, CONTROL_PLANE, Data, HostTask
from . import logs
from .record import AUTHORITY, HOME, HostRecord, authority_digest

ADMIN_CONFIG = "/etc/kubernetes/admin.conf"
KUBECTL = ("kubectl", f"--kubeconfig={ADMIN_CONFIG}", "--cache-dir=/run/seatrial/kubectl", "--request-timeout=30s")

_CONFIG_FILE = f"{CONFIG_FOLDER}/kubeadm.yaml"
_UPLOAD_CERTIFICATES = ("--upload-certs", "--skip-certificate-key-print")
_WATCH_SECONDS = 3
_MOST_RESTARTS = 4
_CONTROL_PLANE_RUNS = re.compile(r"kube-system_(etcd|kube-apiserver|kube-controller-manager|kube-scheduler)-")


def kubectl(*arguments: str, stdin: str = "") -> str:
    """On the host itself, which needs neither a Python client nor a route from the controller."""
    return run([*KUBECTL, *arguments], stdin=stdin, doing=f"kubectl {arguments[0]}", timeout=120).stdout


def listed(path: str) -> list[Object]:
    return list(json.loads(kubectl("get", "--raw", path))["items"])


def init(record: HostRecord, task: HostTask) -> Data:
    """Makes the cluster, or prepares a running one for the hosts that are to join. Returns its authority."""
    config = KubeadmConfig(task, record.version, record.socket)
    shares_keys = task.details["control_planes_join"]
    if not record.joined:
        with _attempt(record, {_CONFIG_FILE: config.init(task.details["api_names"])}):
            _watch(task, "init", "--skip-token-print", *(_UPLOAD_CERTIFICATES if shares_keys else ()))
            _add_ons(record, task)
    else:
        with _secret_files(record, {_CONFIG_FILE: config.token()}):
            run(["kubeadm", "token", "create", f"--config={_CONFIG_FILE}"], doing="Making a join token")
            if shares_keys:
                _watch(task, "init", "phase", "upload-certs", *_UPLOAD_CERTIFICATES)
        if task.details["half_joined"]:
            kubectl("delete", "node", "--ignore-not-found", *task.details["half_joined"])
    return {"authority": base64.b64encode(AUTHORITY.read_bytes()).decode()}


def join(record: HostRecord, task: HostTask) -> None:
    files = {
        _CONFIG_FILE: KubeadmConfig(task, record.version, record.socket).join(),
        DISCOVERY_FILE: discovery_file(task.details["server"], task.details["authority"]),
    }
    if record.started and task.node.role == CONTROL_PLANE and os.path.exists("/etc/kubernetes/manifests/etcd.yaml"):
        run(["kubeadm", "reset", "phase", "remove-etcd-member"], timeout=task.settings.timeout)
    with _attempt(record, files):
        _watch(task, "join")


def reset(record: HostRecord) -> None:
    """Stops the kubelet and every pod, and empties kubeadm's folders."""
    # With this file kubeadm would first wait for an API server that may be gone.
    Path(ADMIN_CONFIG).unlink(missing_ok=True)
    command = ["kubeadm", "reset", "phase", "cleanup-node", f"--cri-socket=unix://{record.socket}"]
    run(command, doing="Resetting the node", timeout=300)
    if "/var/lib/etcd" in record.claimed:
        run(["rm", "-rf", "--one-file-system", "/var/lib/etcd/member"], doing="Removing etcd's data")


@contextlib.contextmanager
def _attempt(record: HostRecord, files: dict[str, str]) -> Iterator[None]:
    if record.started:
        reset(record)
    # A package's kubelet exits over and over until it is configured, which would look like a failure.
    run(["systemctl", "stop", "kubelet"])
    run(["systemctl", "reset-failed", "kubelet"])
    record.started = True
    record.save()
    with _secret_files(record, files):
        yield
    record.update(joined=True, authority=authority_digest())


@contextlib.contextmanager
def _secret_files(record: HostRecord, files: dict[str, str]) -> Iterator[None]:
    """Tokens go by file, as a command line is public."""
    record.update(files={**record.files, **dict.fromkeys(files, "")})
    try:
        for path, text in files.items():
            write_atomically(path, text, 0o600)
        yield
    finally:
        for path in files:
            Path(path).unlink(missing_ok=True)


def _add_ons(record: HostRecord, task: HostTask) -> None:
    if any(component_of(name) == "coredns" and origin == ASSEMBLED for name, origin in record.images.items()):
        kubectl("replace", "--filename=-", stdin=PLAIN_COREFILE_MANIFEST)
    if task.details["network_manifest"]:
        kubectl("apply", "--server-side", "--filename=-", stdin=task.details["network_manifest"])


def _watch(task: HostTask, *arguments: str) -> None:
    """kubeadm waits four minutes for a control plane that has crashed, so the node is watched beside it."""
    started, restarts = time.time(), _kubelet_restarts()
    with tempfile.TemporaryFile("w+", dir=HOME, errors="replace") as output:
        command = ["kubeadm", *arguments, f"--config={_CONFIG_FILE}"]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, close_fds=False)
        given_up = ""
        try:
            while process.poll() is None and not given_up:
                try:
                    process.wait(_WATCH_SECONDS)
                except subprocess.TimeoutExpired:
                    given_up = _reason_to_give_up(task, started, restarts)
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            output.seek(0)
            raise SeatrialError(output.read() + (f"\nerror: kubeadm was stopped, as {given_up}" if given_up else ""))


def _reason_to_give_up(task: HostTask, started: float, earlier_restarts: int) -> str:
    if time.time() - started > task.settings.timeout:
        return f"it did not end within {task.settings.timeout:.0f} s"
    if _kubelet_restarts() - earlier_restarts >= _MOST_RESTARTS:
        return "the kubelet keeps exiting"
    for third_run in Path("/var/log/pods").glob("kube-system_*/*/[3-9].log"):
        with contextlib.suppress(OSError):
            if _CONTROL_PLANE_RUNS.match(third_run.parts[-3]) and third_run.stat().st_mtime > started:
                return f"{third_run.parent.name} keeps exiting"
    causes = definite_causes(task.node.host, "", logs.collect(task.settings.runtime, started))
    return "the logs show that the node cannot come up" if causes else ""


def _kubelet_restarts() -> int:
    return int(run(["systemctl", "show", "--property=NRestarts", "--value", "kubelet"]).stdout.strip() or 0)
