# SPDX-License-Identifier: GPL-3.0-or-later
"""A release's revisions, read from Helm's own records. That takes one request, and is the same on Helm 3 and 4."""

from __future__ import annotations

import base64
import functools
import gzip
import json
import os
import re
import zlib
from collections.abc import Collection

from ..._base.errors import SeatrialError
from ..._base.findings import ObjectRef
from ..._base.objects import Object, dig, each, epoch, labels_of, mapping, name_of, namespace_of
from ..kube.client import KubeClient
from ..kube.discovery import CONFIG_MAPS, SECRETS, Resource
from .manifest import parse_manifest, parse_objects
from .rendered import RenderedObject, RenderedRelease

_STORES = {"": SECRETS, "secret": SECRETS, "secrets": SECRETS, "configmap": CONFIG_MAPS, "configmaps": CONFIG_MAPS}


class Revision:
    def __init__(self, record: Object) -> None:
        self._record = record
        self.uid = dig(record, "metadata", "uid")
        self.labels = labels_of(record)
        self.release = ObjectRef("HelmRelease", self.labels.get("name", ""), namespace_of(record))
        self.number = int(self.labels.get("version") or 0)
        self.status = self.labels.get("status", "unknown")
        self.created = epoch(dig(record, "metadata", "creationTimestamp")) or 0

    @property
    def pending(self) -> bool:
        return self.status.startswith("pending")

    @property
    def description(self) -> str:
        return str(dig(self._body, "info", "description") or "")

    @property
    def was_deployed(self) -> bool:
        """A rollback that fails marks the revision before it as superseded, even if that one had failed."""
        return self.status in ("deployed", "superseded") and " failed: " not in self.description

    @property
    def chart_defaults(self) -> Object:
        return mapping(self._body, "chart", "values")

    @property
    def is_server_side(self) -> bool:
        """Whether it was applied on the server. Helm 4 upgrades a release in the way that it was installed."""
        return self._body.get("apply_method") == "ssa"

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

    def has_crd(self, name: str) -> bool:
        """In the chart's own crds/ folder. Helm does not store the files of dependencies."""
        files = (file for file in each(self._body, "chart", "files") if str(file.get("name")).startswith("crds/"))
        named = re.compile(rf"""name["']?: *["']?{re.escape(name)}(?![\w.-])""".encode())
        return any(named.search(base64.b64decode(file.get("data") or "")) for file in files)

    def hook_runs(self) -> dict[tuple[str, str], Object]:
        """The last run of each hook that has run, by kind and name. Its `phase` is Succeeded, Failed or Running."""
        hooks = (hook for hook in each(self._body, "hooks") if dig(hook, "last_run", "phase"))
        return {(hook["kind"], hook["name"]): hook["last_run"] for hook in hooks}

    def add_labels(self, client: KubeClient, labels: dict[str, str]) -> None:
        self._patch(client, {"metadata": {"labels": labels}})

    def mark_failed(self, client: KubeClient, why: str) -> None:
        """Writes what Helm would have written if it had not been killed."""
        self._rewrite(client, {"info": {**self._body["info"], "status": "failed", "description": why}}, status="failed")

    def forget(self, client: KubeClient, items: Collection[RenderedObject]) -> None:
        """Takes objects out of the stored manifest. That is the only way to keep Helm from deleting them."""
        unwanted = [item.obj for item in items]
        documents: list[str] = []
        for text in re.split(r"(?m)^(?=---$)", self._body["manifest"]):
            objects = [item.obj for item in parse_manifest(text)]
            rest = [obj for obj in objects if obj not in unwanted]
            documents += [text] if rest == objects else [f"---\n{json.dumps(obj)}\n" for obj in rest]
        self._rewrite(client, {"manifest": "".join(documents)})

    def restore(self, client: KubeClient, earlier: Revision, part: str) -> None:
        """Puts back the `manifest` or the `hooks` from an earlier reading of this revision."""
        if self._body.get(part) != earlier._body.get(part):
            self._rewrite(client, {part: earlier._body.get(part)})

    def _rewrite(self, client: KubeClient, parts: Object, **labels: str) -> None:
        data = base64.b64encode(gzip.compress(json.dumps({**self._body, **parts}).encode()))
        stored = base64.b64encode(data) if release_store() is SECRETS else data
        metadata = {"labels": labels, "resourceVersion": self._record["metadata"]["resourceVersion"]}
        self._patch(client, {"metadata": metadata, "data": {"release": stored.decode()}})

    def _patch(self, client: KubeClient, change: Object) -> None:
        self._record = client.patch(release_store(), name_of(self._record), namespace_of(self._record), change)
        self.labels = labels_of(self._record)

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


def revisions_in(client: KubeClient, namespace: str | None, *selectors: str) -> list[Revision]:
    """Of all releases, in every namespace when none is given."""
    return list(
        map(Revision, client.list(release_store(), namespace, label_selector=",".join(["owner=helm", *selectors])))
    )


def release_store() -> Resource:
    driver = os.environ.get("HELM_DRIVER", "")
    if driver not in _STORES:
        raise SeatrialError(f"HELM_DRIVER={driver} keeps releases outside the cluster: use secret or configmap.")
    return _STORES[driver]
