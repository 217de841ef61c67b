# SPDX-License-Identifier: GPL-3.0-or-later
"""The health function, for those who watch a live cluster: it fetches the CRD that the function can use."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from .._base.objects import Object, group_of
from .._clients.kube.client import KubeClient
from .._clients.kube.discovery import CRDS
from .._clients.kube.errors import ApiError, UnknownKind
from .._judge.health.assess import assess, is_built_in_group
from .._judge.health.state import Health


class HealthReader:
    def __init__(self, client: KubeClient, declarations: Sequence[Object]) -> None:
        self._client, self._declarations = client, declarations
        self._crds: dict[tuple[str, str], Object | None] = {}

    def of(self, obj: Object) -> Health:
        kind = group_of(obj.get("apiVersion")), str(obj.get("kind"))
        if kind not in self._crds and not is_built_in_group(kind[0]):
            crd = None
            with contextlib.suppress(ApiError, UnknownKind):  # many users may not read CRDs
                crd = self._client.get(CRDS, str(self._client.resource_of(obj)))
            self._crds[kind] = crd
        return assess(obj, self._crds.get(kind), self._declarations)
