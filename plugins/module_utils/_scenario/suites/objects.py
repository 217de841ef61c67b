# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the object that a tool names in its output. kuttl and kubectl give no API version there."""

from __future__ import annotations

import contextlib

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._base.objects import Object
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import Resource


def find_object(client: KubeClient, ref: ObjectRef) -> tuple[Resource, Object] | None:
    """Where several API groups have the kind and the name, the newest object."""
    found = []
    with contextlib.suppress(SeatrialError):
        for resource in resources_for(client, ref) or resources_for(client, ref, refresh=True):
            if (ref.namespace or not resource.namespaced) and (obj := client.get(resource, ref.name, ref.namespace)):
                found.append((resource, obj))
    return max(found, key=lambda pair: pair[1]["metadata"]["creationTimestamp"], default=None)


def resources_for(client: KubeClient, ref: ObjectRef, refresh: bool = False) -> list[Resource]:
    discovery = client.discovery(refresh)
    if ref.api_version:
        return list(filter(None, [discovery.by_kind(ref.api_version, ref.kind)]))
    return [item for item in discovery.preferred() if ref.kind in (item.kind, *item.spellings())]
