# SPDX-License-Identifier: GPL-3.0-or-later
"""hosts_node: one phase on this host."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...._base.errors import SeatrialError, present
from ...._base.module import Request, Result
from ...._base.objects import dig
from ..model import PHASES, Data, HostTask
from ..ports import open_ports
from ..programs import SEARCH_FOLDERS
from . import facts, kubeadm, logs, probes, removal
from .install import install, record_for
from .kubeadm import ADMIN_CONFIG, kubectl, listed
from .proof import Proof
from .record import HOME, HostRecord, exclusively

ARGUMENT_SPEC: dict[str, Any] = {
    "phase": {"type": "str", "choices": list(PHASES), "required": True},
    "run": {"type": "str", "required": True},
    "host": {"type": "str", "required": True},
    "task": {"type": "dict"},
    "redact": {"type": "list", "elements": "str"},
}
_UMASK = 0o022


def perform(request: Request) -> Result:
    """A failure is part of the `outcome`, which the controller explains."""
    started = time.time()
    os.environ["PATH"] = SEARCH_FOLDERS  # sudo's may lack /usr/local/bin
    os.umask(_UMASK)
    phase, task = request.params["phase"], HostTask.from_dict(request.params["task"])
    try:
        if os.geteuid():
            raise SeatrialError("The tasks do not run as root there; let this user use sudo, or connect as root.")
        if phase == "install":
            HOME.mkdir(mode=0o700, exist_ok=True)
        with exclusively():
            outcome = _WORK[phase](task, request)
    except (SeatrialError, OSError) as error:
        outcome = {"error": str(error), "changed": phase in ("install", "init", "join", "join_control_plane", "remove")}
    return {"outcome": {**outcome, "clock": [started, time.time()]}}


def _inspect(task: HostTask, request: Request) -> Data:
    probes.stop_listening()
    record = HostRecord.load()
    if task.details["state"] != "present":
        return {"facts": facts.identity(task, record)}
    found = facts.survey(task, record, may_download=not request.check_mode)
    return {"facts": found, "listening": _listen(task, record)}


def _listen(task: HostTask, record: HostRecord | None) -> list[str]:
    """On a node that runs, the real programs answer, and one that restarts must find its port free."""
    if not task.details["listen_seconds"] or (record and record.joined):
        return []
    return probes.listen(open_ports(task.node, task.nodes, task.settings), task.details["listen_seconds"])


def _probe(task: HostTask, _request: Request) -> Data:
    return {"answers": probes.probe(task.details["targets"])}


def _install(task: HostTask, _request: Request) -> Data:
    probes.stop_listening()
    record = record_for(task)
    install(record, task)
    listening = _listen(task, record)
    return {"changed": record.changed, "images": record.images, "version": record.version, "listening": listening}


def _init(task: HostTask, _request: Request) -> Data:
    probes.stop_listening()
    return {"changed": True, **kubeadm.init(present(HostRecord.load()), task)}


def _join(task: HostTask, _request: Request) -> Data:
    probes.stop_listening()
    kubeadm.join(present(HostRecord.load()), task)
    return {"changed": True}


def _prove(task: HostTask, _request: Request) -> Data:
    outcome: Data = {"kubeconfig": Path(ADMIN_CONFIG).read_text()}
    if not task.details["read_only"]:
        outcome["proof"] = Proof(task).run()
    if dig(outcome, "proof", "failed"):
        return outcome
    if not task.details["read_only"]:
        _revoke(task)
        kubectl(
            "apply", "--server-side", "--force-conflicts", "--filename=-", stdin=json.dumps(task.details["listing"])
        )
    version = json.loads(kubectl("get", "--raw", "/version"))["gitVersion"]
    return {**outcome, "version": version, "nodes": listed("/api/v1/nodes")}


def _revoke(task: HostTask) -> None:
    """The copy of the cluster's keys for joining control planes belongs to a token too, and goes with it."""
    if task.details["token_id"]:
        secrets = (f"bootstrap-token-{task.details['token_id']}", "kubeadm-certs")
        kubectl("delete", "secret", "--namespace=kube-system", "--ignore-not-found", "--wait=false", *secrets)


def _remove(_task: HostTask, _request: Request) -> Data:
    record = HostRecord.load()
    return {"changed": bool(record), "packages_kept": removal.remove(record) if record else []}


def _close(task: HostTask, _request: Request) -> Data:
    probes.stop_listening()
    if task.details["ends_joining"] and (record := HostRecord.load()):
        record.note_plugin_files()
    since = task.details["logs_since"]
    return {"logs": logs.collect(task.settings.runtime, since) if since else {}}


_WORK: dict[str, Callable[[HostTask, Request], Data]] = {
    "inspect": _inspect,
    "probe": _probe,
    "install": _install,
    "recheck": _probe,
    "init": _init,
    "join_control_plane": _join,
    "join": _join,
    "prove": _prove,
    "remove": _remove,
    "close": _close,
}
