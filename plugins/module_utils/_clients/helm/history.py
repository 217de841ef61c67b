# SPDX-License-Identifier: GPL-3.0-or-later
"""A release's revisions, read from Helm's own records: one request, and the same on Helm 3 and 4."""

from __future__ import annotations

import base64
import functools
import gzip
import json
import os
import zlib

from ..._base.errors import SeatrialError
from ..._base.objects import Object, dig, each, labels_of, mapping, name_of, namespace_of
from ..kube.client import KubeClient
from ..kube.discovery import CONFIG_MAPS, SECRETS, Resource
from .manifest import parse_manifest, parse_objects
from .rendered import RenderedRelease

_STORES = {"": SECRETS, "secret": SECRETS, "secrets": SECRETS, "configmap": CONFIG_MAPS, "configmaps": CONFIG_MAPS}


class Revision:
    def __init__(self, record: Object) -> None:
        self._record = record
        self.labels = labels_of(record)
        self.number = int(self.labels.get("version") or 0)
        self.status = self.labels.get("status", "unknown")

    @property
    def pending(self) -> bool:
        return self.status.startswith("pending")

    @property
    def description(self) -> str:
        return str(dig(self._body, "info", "description") or "")

    @functools.cached_property
    def content(self) -> RenderedRelease:
        objects = parse_manifest(self._body.get("manifest") or "")
        for hook in each(self._body, "hooks"):
            template = str(hook.get("path")).partition("/")[2]
            objects += parse_objects(hook.get("manifest") or "", template, template)
        return RenderedRelease(
            self.labels["name"],
            namespace_of(self._record),
            chart=mapping(self._body, "chart", "metadata"),
            objects=tuple(objects),
            values=mapping(self._body, "config"),
        )

    def hook_phases(self) -> dict[tuple[str, str], str]:
        """How each hook, by kind and name, last ended: Succeeded, Failed, Running, or nothing."""
        hooks = each(self._body, "hooks")
        return {(hook["kind"], hook["name"]): dig(hook, "last_run", "phase") or "" for hook in hooks}

    def mark_failed(self, client: KubeClient, why: str) -> None:
        """What Helm would have written, had it not been killed."""
        body = {**self._body, "info": {**self._body["info"], "status": "failed", "description": why}}
        data = base64.b64encode(gzip.compress(json.dumps(body).encode()))
        stored = base64.b64encode(data) if release_store() is SECRETS else data
        metadata = {"labels": {"status": "failed"}, "resourceVersion": self._record["metadata"]["resourceVersion"]}
        change = {"metadata": metadata, "data": {"release": stored.decode()}}
        client.patch(release_store(), name_of(self._record), namespace_of(self._record), change)

    @functools.cached_property
    def _body(self) -> Object:
        try:
            data = base64.b64decode(self._record["data"]["release"])
            body: Object = json.loads(gzip.decompress(base64.b64decode(data) if release_store() is SECRETS else data))
        except (KeyError, ValueError, OSError, EOFError, zlib.error) as error:
            raise SeatrialError(f"Helm's record {name_of(self._record)} is damaged: restore or delete it.") from error
        return body


def read_history(client: KubeClient, name: str, namespace: str) -> list[Revision]:
    """Oldest first."""
    records = client.list(release_store(), namespace, label_selector=f"owner=helm,name={name}")
    return sorted(map(Revision, records), key=lambda revision: revision.number)


def last_deployed(history: list[Revision]) -> Revision | None:
    return next((item for item in reversed(history) if item.status in ("deployed", "superseded")), None)


def releases_in(client: KubeClient, namespace: str) -> set[str]:
    records = client.list(release_store(), namespace, label_selector="owner=helm", metadata_only=True)
    return {labels_of(record).get("name", "") for record in records}


def release_store() -> Resource:
    driver = os.environ.get("HELM_DRIVER", "")
    if driver not in _STORES:
        raise SeatrialError(f"HELM_DRIVER={driver} keeps releases outside the cluster: use secret or configmap.")
    return _STORES[driver]
