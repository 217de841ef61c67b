# SPDX-License-Identifier: GPL-3.0-or-later
"""The operator's own workload, where it runs in the cluster: finding it, and reading its pods and logs."""

from __future__ import annotations

import contextlib
import re
import time
from dataclasses import dataclass, field

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._base.objects import Object, containers_of, dig, each, mapping, name_of, namespace_of
from ..._base.selectors import format_selector
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import PODS
from ..._clients.kube.errors import ApiError
from ..._diagnose.api import MOST_PASSES
from ..._diagnose.reader import Reader
from ..._judge.facts.controllers import Controllers, controllers_of
from ..._judge.facts.view import View
from ..._judge.facts.workloads import Workload
from ..._judge.messages.log_lines import Line, parse_log
from ..._judge.rules.operator_faults import namespace_settings
from ..._judge.wording import listed
from ..._snapshot.scope import Scope
from ..._snapshot.snapshot import Snapshot

_LOG_LINES = 3000
_OPERATOR_WORDS = re.compile("operator|controller|manager|reconciler")


class NoController(SeatrialError):
    """The message says why the operator's pods are not known."""


@dataclass(frozen=True)
class Controller:
    ref: ObjectRef
    selector: str
    account: str
    watches: tuple[str, ...]  # the namespaces; empty for all
    is_certain: bool = field(compare=False)  # a dashboard or a backup tool may have a role for the kind too

    @property
    def user(self) -> str:
        return f"system:serviceaccount:{self.ref.namespace}:{self.account}"

    def pods(self, client: KubeClient) -> list[Object]:
        """The selector of one workload may also match the pods of another, which run as another account."""
        pods = client.list(PODS, self.ref.namespace, label_selector=self.selector)
        own = [pod for pod in pods if dig(pod, "spec", "serviceAccountName") == self.account]
        return [pod for pod in own if name_of(pod).startswith(f"{self.ref.name[:57]}")]

    def log(self, client: KubeClient, since: float) -> list[Line]:
        """Masked. It has the log of a container that has ended since then too."""
        lines: list[Line] = []
        query = {"timestamps": "true", "tailLines": _LOG_LINES, "sinceSeconds": int(time.time() - since) + 1}
        for pod in self.pods(client):
            for status in each(pod, "status", "containerStatuses"):
                for previous in ("true", "false") if status.get("restartCount") else ("false",):
                    try:
                        text = client.logs(namespace_of(pod), name_of(pod), status["name"], previous=previous, **query)
                        lines += parse_log(text)
                    except ApiError as error:
                        if error.status not in (
                            400,
                            404,
                        ):  # which are a container between two runs, and a pod that went
                            raise
        return lines


def find_controller(client: KubeClient, crd: Object, namespace: str, named: str) -> Controller:
    """`named` is the user's NAMESPACE or NAMESPACE/NAME."""
    place, _, name = named.partition("/")
    snapshot = Snapshot(Scope(), taken_at=time.time())
    reader = Reader(client, snapshot, client.redactor)
    for _pass in range(MOST_PASSES):
        view = View(snapshot)
        if place:
            view.load_namespace(place)
        controllers = Controllers(view.workloads_in(place)) if name else controllers_of(view, crd, namespace)
        found = controllers.workloads
        scopes = {one: [part for _, _, parts in namespace_settings(view, one) for part in parts] for one in found}
        if not reader.read(view.needs):
            break
    running = [one for one in found if one.pods and one.kind in ("Deployment", "StatefulSet", "DaemonSet")]
    running = [one for one in running if place in ("", one.namespace) and name in ("", one.name)]
    access = {"group": crd["spec"]["group"], "resource": crd["spec"]["names"]["plural"]}

    def may(workload: Workload, verb: str, **more: str) -> bool:
        user = f"system:serviceaccount:{workload.namespace}:{workload.account}"
        with contextlib.suppress(ApiError):
            return client.can_i({**access, "verb": verb, **more}, user)
        return bool(name)

    def watched(workload: Workload) -> tuple[str, ...]:
        return tuple(scopes[workload] or ([] if may(workload, "watch") else [workload.namespace]))

    def writes_status(workload: Workload) -> bool:
        where = (*watched(workload), workload.namespace)[0]
        return any(may(workload, verb, subresource="status", namespace=where) for verb in ("update", "patch"))

    if not name:
        running = [one for one in running if may(one, "watch", namespace=namespace or (*watched(one), "")[0])]
        running = [one for one in running if not namespace or namespace in (watched(one) or (namespace,))]
    if len(running) > 1:
        running = list(filter(writes_status, running)) or running
    if len(running) > 1:
        names = listed(f"{one.namespace}/{one.name}" for one in running)
        raise NoController(f"several workloads may be the operator ({names}); name one in the option `operator`")
    if name and not running:
        raise SeatrialError(
            f"operator is {named}, and no such workload has pods: give NAMESPACE/NAME of a running one."
        )
    if not running:
        raise NoController("no pod of the operator was found; if it runs in the cluster, name it in `operator`")
    workload, ref = running[0], ObjectRef.of(running[0].obj)
    has_own_role = any((ref.namespace, workload.account) in grant.accounts for grant in controllers.grants)
    called = " ".join([ref.name, *(str(container.get("image")) for container in containers_of(workload.spec))])
    is_certain = bool(name or (has_own_role and _OPERATOR_WORDS.search(called) and writes_status(workload)))
    selector = mapping(client.get(client.resource_of(workload.obj), ref.name, ref.namespace), "spec", "selector")
    return Controller(ref, format_selector(selector), workload.account, watched(workload), is_certain)
