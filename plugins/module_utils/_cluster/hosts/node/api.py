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
from ..model import PHASES, Data, Order
from ..ports import open_ports
from ..programs import SEARCH_FOLDERS
from . import facts, kubeadm, logs, reach, removal
from .install import install
from .kubectl import ADMIN_CONFIG, kubectl, listed
from .ledger import HOME, Ledger, exclusively
from .proof import Proof

ARGUMENT_SPEC: dict[str, Any] = {
    "phase": {"type": "str", "choices": list(PHASES), "required": True},
    "run": {"type": "str", "required": True},
    "host": {"type": "str", "required": True},
    "order": {"type": "dict"},
    "redact": {"type": "list", "elements": "str"},
}
_UMASK = 0o022


def perform(request: Request) -> Result:
    """A failure is part of the `outcome`, which the controller explains."""
    started = time.time()
    os.environ["PATH"] = SEARCH_FOLDERS  # sudo's may lack /usr/local/bin
    os.umask(_UMASK)
    phase, order = request.params["phase"], Order.from_dict(request.params["order"])
    try:
        if os.geteuid():
            raise SeatrialError("The tasks do not run as root there; let this user use sudo, or connect as root.")
        if phase == "install":
            HOME.mkdir(mode=0o700, exist_ok=True)
        with exclusively():
            outcome = _WORK[phase](order, request)
    except (SeatrialError, OSError) as error:
        outcome = {"error": str(error), "changed": phase in ("install", "init", "join", "join_control_plane", "remove")}
    return {"outcome": {**outcome, "clock": [started, time.time()]}}


def _inspect(order: Order, request: Request) -> Data:
    reach.dismiss()
    ledger = Ledger.load()
    if order.details["state"] != "present":
        return {"facts": facts.identity(order, ledger)}
    found = facts.survey(order, ledger, may_download=not request.check_mode)
    return {"facts": found, "standing_in": _stand_in(order, ledger)}


def _stand_in(order: Order, ledger: Ledger | None) -> list[str]:
    """On a node that runs, the real programs answer, and one that restarts must find its port free."""
    if not order.details["stand_in_seconds"] or (ledger and ledger.joined):
        return []
    return reach.stand_in(open_ports(order.node, order.nodes, order.settings), order.details["stand_in_seconds"])


def _probe(order: Order, _request: Request) -> Data:
    return {"answers": reach.probe(order.details["targets"])}


def _install(order: Order, _request: Request) -> Data:
    reach.dismiss()
    ledger = Ledger.load() or Ledger(order.cluster_id)
    install(ledger, order)
    standing_in = _stand_in(order, ledger)
    return {"changed": ledger.changed, "images": ledger.images, "version": ledger.version, "standing_in": standing_in}


def _init(order: Order, _request: Request) -> Data:
    reach.dismiss()
    return {"changed": True, **kubeadm.init(present(Ledger.load()), order)}


def _join(order: Order, _request: Request) -> Data:
    reach.dismiss()
    kubeadm.join(present(Ledger.load()), order)
    return {"changed": True}


def _prove(order: Order, _request: Request) -> Data:
    outcome: Data = {"kubeconfig": Path(ADMIN_CONFIG).read_text()}
    if not order.details["only_look"]:
        outcome["proof"] = Proof(order).run()
    if dig(outcome, "proof", "failed"):
        return outcome
    if not order.details["only_look"]:
        _revoke(order)
        kubectl(
            "apply", "--server-side", "--force-conflicts", "--filename=-", stdin=json.dumps(order.details["listing"])
        )
    version = json.loads(kubectl("get", "--raw", "/version"))["gitVersion"]
    return {**outcome, "version": version, "nodes": listed("/api/v1/nodes")}


def _revoke(order: Order) -> None:
    """The copy of the cluster's keys for joining control planes belongs to a token too, and goes with it."""
    if order.details["token_id"]:
        secrets = (f"bootstrap-token-{order.details['token_id']}", "kubeadm-certs")
        kubectl("delete", "secret", "--namespace=kube-system", "--ignore-not-found", "--wait=false", *secrets)


def _remove(_order: Order, _request: Request) -> Data:
    ledger = Ledger.load()
    return {"changed": bool(ledger), "packages_kept": removal.remove(ledger) if ledger else []}


def _close(order: Order, _request: Request) -> Data:
    reach.dismiss()
    since = order.details["logs_since"]
    return {"logs": logs.collect(order.settings.runtime, since) if since else {}}


_WORK: dict[str, Callable[[Order, Request], Data]] = {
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
