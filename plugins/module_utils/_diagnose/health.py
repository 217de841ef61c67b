# SPDX-License-Identifier: GPL-3.0-or-later
"""The health function, for those who watch a live cluster. It adds what one object cannot show: CRDs and standbys."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Sequence

from .._base.errors import SeatrialError
from .._base.findings import ObjectRef
from .._base.objects import Object, dig, group_of, is_terminating, mapping, name_of, namespace_of, uid_of
from .._base.redact import Redactor
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import CRDS, LEASES
from .._clients.kube.errors import ApiError, UnknownKind
from .._judge.facts.standby import has_only_standbys_left
from .._judge.facts.view import View
from .._judge.health.assess import assess, is_built_in_group
from .._judge.health.state import Health
from .._snapshot.kinds import key_of, kind_of
from .._snapshot.scope import Scope
from .api import diagnose

_SECONDS_BETWEEN_LOOKS = 10


class HealthReader:
    def __init__(self, client: KubeClient, declarations: Sequence[Object]) -> None:
        self._client, self._declarations = client, declarations
        self._crds: dict[tuple[str, str], Object | None] = {}
        self._standbys: dict[object, tuple[float, bool]] = {}

    def of(self, obj: Object) -> Health:
        kind = group_of(obj.get("apiVersion")), str(obj.get("kind"))
        if kind not in self._crds and not is_built_in_group(kind[0]):
            crd = None
            with contextlib.suppress(ApiError, UnknownKind):  # many users may not read CRDs
                crd = self._client.get(CRDS, str(self._client.resource_of(obj)))
            self._crds[kind] = crd
        health = assess(obj, self._crds.get(kind), self._declarations)
        if not health.ready and not health.stale and _is_rolled_out_and_partly_ready(obj) and self._has_standbys(obj):
            ready, wanted = obj["status"]["availableReplicas"], obj["spec"]["replicas"]
            return Health("ready", f"{ready} of {wanted} pods ready, and {wanted - ready} on standby for a Lease")
        return health

    def _has_standbys(self, obj: Object) -> bool:
        state = uid_of(obj), dig(obj, "metadata", "resourceVersion")
        next_look, answer = self._standbys.get(state, (0.0, False))
        if time.monotonic() >= next_look:
            answer = False
            with contextlib.suppress(SeatrialError):  # without Leases or logs, the pods count as not ready
                answer = self._holds_a_lease(obj) and self._diagnosis_finds_standbys(obj)
            self._standbys[state] = time.monotonic() + _SECONDS_BETWEEN_LOOKS, answer
        return answer

    def _holds_a_lease(self, obj: Object) -> bool:
        """One request, which spares most workloads a diagnosis. Pod names keep at least 47 characters of the name."""
        leases = self._client.list(LEASES, namespace_of(obj))
        return any(str(dig(lease, "spec", "holderIdentity")).startswith(name_of(obj)[:47]) for lease in leases)

    def _diagnosis_finds_standbys(self, obj: Object) -> bool:
        scope = Scope((namespace_of(obj),), objects=(ObjectRef.of(obj),))
        view = View(diagnose(self._client, scope, Redactor(), healthy_logs=False).snapshot)
        return any(has_only_standbys_left(view, workload) for workload in view.active if workload.key == key_of(obj))


def _is_rolled_out_and_partly_ready(obj: Object) -> bool:
    if kind_of(obj) not in ("Deployment", "StatefulSet") or is_terminating(obj):
        return False
    wanted, status = dig(obj, "spec", "replicas"), mapping(obj, "status")
    is_rolled_out = status.get("replicas") == status.get("updatedReplicas") == wanted
    return is_rolled_out and bool(status.get("availableReplicas"))
