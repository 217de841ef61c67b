# SPDX-License-Identifier: GPL-3.0-or-later
"""The API server's verbs, on plain dictionaries: about ten times faster than the generated models."""

from __future__ import annotations

import contextlib
import json
import re
import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..._base.objects import Object, dig, each, name_of, namespace_of, uid_of
from ..._base.redact import Redactor
from ..._base.secrets.sources import has_external_secrets, secrets_used_by
from ..._base.suggest import did_you_mean
from .connection import Connection
from .discovery import AGGREGATED, PODS, SECRETS, Discovery, Resource, discover
from .errors import ApiError, UnknownKind, Unreachable
from .transport import JSON, RETRY_SECONDS, Transport, wake_reader

FIELD_MANAGER = "seatrial"
PAGE_SIZE = 2000
PATCH_TYPES = {
    "merge": "application/merge-patch+json",
    "strategic": "application/strategic-merge-patch+json",
    "json": "application/json-patch+json",
    "apply": "application/apply-patch+yaml",
}
_CANNOT_FOLLOW = b"failed to create fsnotify watcher"  # the node has run out of inotify instances
_METADATA_ONLY = f"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
_REVIEWS = "/apis/authorization.k8s.io/v1"
_ESCAPED = re.compile("[^\x00-\x7e\U00010000-\U0010ffff]")  # negated, as the range itself is slow to compile

Objects = list[Object]


class KubeClient:
    """Safe to share between threads. A refusal raises `ApiError`; no answer or bad credentials, `Unreachable`.

    Its redactor learns every Secret that is read or written, and masks the server's messages and the pods' logs.
    """

    def __init__(self, connection: Connection, redactor: Redactor | None = None) -> None:
        self.connection = connection
        self.redactor = redactor or Redactor()
        self.transport = Transport(connection, self.redactor)
        self._discovery: Discovery | None = None
        self._secrets_read: set[tuple[str, str]] = set()  # by the pod's UID and the Secret's name

    @classmethod
    def from_params(cls, params: Mapping[str, Any], redactor: Redactor | None = None) -> KubeClient:
        return cls(Connection.from_params(params, redactor), redactor)

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: object = None,
        content_type: str = JSON,
        accept: str = JSON,
        attempt: str = "",
        timeout: float = 60,
        retry_seconds: float = RETRY_SECONDS,
        warnings: list[str] | None = None,
    ) -> Object:
        """The server's Warning headers (PodSecurity, deprecations, unknown fields) are appended to `warnings`."""
        if isinstance(body, dict):
            self.redactor.learn([body])
        response = self.transport.send(
            method,
            path,
            query=query,
            body=None if body is None else _encoded(body),
            headers={"Accept": accept, "Content-Type": content_type},
            timeout=timeout,
            retry_seconds=retry_seconds,
        )
        if warnings is not None:
            quoted = (text.partition('"')[2][:-1] for text in response.headers.getlist("Warning"))
            warnings += [self.redactor.text(text.replace('\\"', '"')) for text in quoted]
        self.transport.check(response, attempt or f"{method} {path}")
        try:
            answer: Object = json.loads(response.data or b"{}")
        except ValueError as error:
            raise Unreachable(f"{self.connection.server} is no Kubernetes API server: check the address.") from error
        if dig(answer, "kind") == "Secret":
            self.redactor.learn([answer])
        return answer

    def version(self) -> str:
        return str(self.request("GET", "/version", attempt="read the cluster's version", timeout=10).get("gitVersion"))

    def discovery(self, refresh: bool = False) -> Discovery:
        if refresh or self._discovery is None:
            self._discovery = discover(lambda path: self.request("GET", path, accept=AGGREGATED, attempt="list APIs"))
        return self._discovery

    def resource(self, api_version: str, kind: str) -> Resource:
        """Asks the server again before it gives up, as a CRD may be new."""
        found = self.discovery().by_kind(api_version, kind) or self.discovery(True).by_kind(api_version, kind)
        if not found:
            raise UnknownKind(f"The cluster does not serve {kind} in {api_version}: correct it, or install its CRD.")
        return found

    def resource_of(self, obj: Object) -> Resource:
        return self.resource(str(obj.get("apiVersion")), str(obj.get("kind")))

    def resource_named(self, spelling: str) -> Resource:
        found = self.discovery().by_name(spelling) or self.discovery(True).by_name(spelling)
        if not found:
            names = {name for item in self.discovery().resources for name in (item.plural, item.kind.lower())}
            hint = did_you_mean(spelling, names) or " Correct it, or install its CRD."
            raise UnknownKind(f"The cluster has no kind '{spelling}'.{hint}")
        return found

    def get(self, resource: Resource, name: str, namespace: str | None = None, subresource: str = "") -> Object | None:
        try:
            return self.request("GET", resource.path(namespace, name, subresource), attempt=f"read {resource} {name}")
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def pages(
        self,
        resource: Resource,
        namespace: str | None = None,
        *,
        label_selector: str | None = None,
        field_selector: str | None = None,
        metadata_only: bool = False,
        retry_seconds: float = RETRY_SECONDS,
    ) -> Iterator[Object]:
        """List answers, with `kind` and `apiVersion` filled in on every item."""
        query = {"limit": PAGE_SIZE, "labelSelector": label_selector, "fieldSelector": field_selector}
        while True:
            page = self.request(
                "GET",
                resource.path(namespace),
                query=query,
                accept=_METADATA_ONLY if metadata_only else JSON,
                attempt=f"list {resource}",
                retry_seconds=retry_seconds,
            )
            page["items"] = each(page, "items")
            for item in page["items"]:
                item["apiVersion"], item["kind"] = resource.api_version, resource.kind
            if resource == SECRETS:
                self.redactor.learn(page["items"])
            yield page
            query["continue"] = dig(page, "metadata", "continue")
            if not query["continue"]:
                return

    def list(self, resource: Resource, namespace: str | None = None, **options: Any) -> Objects:
        """In every namespace when none is given. The options are those of `pages`."""
        return [item for page in self.pages(resource, namespace, **options) for item in page["items"]]

    def create(self, obj: Object, *, dry_run: bool = False, resource: Resource | None = None, **options: Any) -> Object:
        return self.request(
            "POST",
            (resource or self.resource_of(obj)).path(namespace_of(obj) or self.connection.namespace),
            query={"fieldManager": FIELD_MANAGER, "dryRun": "All" if dry_run else None, **options.pop("query", {})},
            body=obj,
            attempt=f"create {obj.get('kind')} {name_of(obj)}",
            **options,
        )

    def apply(self, obj: Object, *, force: bool = True, **options: Any) -> Object:
        """Server-side apply. The options are those of `patch`."""
        query = {"force": str(force).lower(), **options.pop("query", {})}
        namespace = namespace_of(obj) or self.connection.namespace
        return self.patch(self.resource_of(obj), name_of(obj), namespace, obj, style="apply", query=query, **options)

    def patch(
        self,
        resource: Resource,
        name: str,
        namespace: str | None,
        change: object,
        *,
        style: str = "merge",
        subresource: str = "",
        dry_run: bool = False,
        field_manager: str = FIELD_MANAGER,
        **options: Any,
    ) -> Object:
        return self.request(
            "PATCH",
            resource.path(namespace, name, subresource),
            query={"fieldManager": field_manager, "dryRun": "All" if dry_run else None, **options.pop("query", {})},
            body=change,
            content_type=PATCH_TYPES[style],
            attempt=f"{'apply' if style == 'apply' else 'patch'} {resource.kind} {name}",
            **options,
        )

    def delete(
        self,
        resource: Resource,
        name: str,
        namespace: str | None = None,
        *,
        uid: str | None = None,
        propagation: str = "Background",
        grace_seconds: int | None = None,
        resource_version: str | None = None,
    ) -> bool:
        """False when it was gone. With `uid`, an object that has since taken the name is left alone.

        With `resource_version` as well, so is one that has changed.
        """
        expected = {"uid": uid, "resourceVersion": resource_version}
        body = {"propagationPolicy": propagation, "gracePeriodSeconds": grace_seconds, "preconditions": expected}
        try:
            self.request("DELETE", resource.path(namespace, name), body=body, attempt=f"delete {resource.kind} {name}")
        except ApiError as error:
            if error.status != 404 and not (uid and error.status == 409):
                raise
            return False
        return True

    def logs(self, namespace: str, pod: str, container: str | None = None, **query: Any) -> str:
        """A log that is safe to quote. The options are those of `raw_logs`."""

        def read_pod_and_secrets() -> Object:
            with contextlib.suppress(ApiError):
                if found := self.get(PODS, pod, namespace):
                    self._learn_secrets_of(found)
                    return found
            return {}

        # Both at once, because Helm may delete a hook's pod and its Secrets the moment it ends.
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(read_pod_and_secrets)
            text = self.raw_logs(namespace, pod, container, **query)
            return self.quotable(text, reading.result())

    def raw_logs(self, namespace: str, pod: str, container: str | None = None, **query: Any) -> str:
        """For matching, never for quoting. The options are the API's: previous, tailLines, sinceTime, ..."""

        def read() -> str:
            path, options = PODS.path(namespace, pod, "log"), {"container": container, **query}
            response = self.transport.send("GET", path, query=options, timeout=15, retry_seconds=0)
            self.transport.check(response, f"read the log of pod {pod}")
            return str(response.data.decode("utf-8", "replace"))

        try:
            return read()
        except (ApiError, Unreachable) as error:
            # The API server passes on a kubelet's silence, so only a pause of its own is a reason to ask again.
            if (isinstance(error, ApiError) and error.status < 500) or not self.transport.ride_out_pause():
                raise
            return read()

    def log_ends(self, namespace: str, pod: str, container: str, seconds: float) -> bool:
        """Whether the followed log ends in that time, as the kubelet ends it when the container is not running."""
        import urllib3

        path, query = PODS.path(namespace, pod, "log"), {"container": container, "follow": "true", "tailLines": 0}
        asked = time.monotonic()
        try:
            response = self.transport.send("GET", path, query=query, timeout=seconds + 5, retry_seconds=0, stream=True)
        except Unreachable:  # the API server passes on a kubelet's silence
            return False
        # The kubelet sends the headers before it asks the runtime. If those were slow, the rest is too.
        timer = threading.Timer(max(seconds, min(4 * (time.monotonic() - asked), 3)), wake_reader, [response])
        timer.start()
        try:
            last = b"".join(deque(response.stream(), maxlen=1))
        except (urllib3.exceptions.HTTPError, OSError):
            return False
        finally:
            timer.cancel()
            response.close()
        return response.status == 200 and _CANNOT_FOLLOW not in last

    def quotable(self, text: str, pod: Object) -> str:
        """Masks what a pod wrote: its log, a command's output, an HTTP answer or a termination message."""
        return self.redactor.text(text) if pod and self._learn_secrets_of(pod) else self.redactor.strictly(text, pod)

    def _learn_secrets_of(self, pod: Object) -> bool:
        """Whether the redactor now knows all the Secrets that the pod can read."""
        self.redactor.learn([pod])
        known = not has_external_secrets(pod)
        for name, is_optional in secrets_used_by(pod).items():
            try:
                if self.get(SECRETS, name, namespace_of(pod)):
                    self._secrets_read.add((uid_of(pod), name))
                known &= is_optional or (uid_of(pod), name) in self._secrets_read
            except ApiError:
                known = False
        return known

    def can_i(self, attributes: Object, user: str | None = None, groups: tuple[str, ...] = ()) -> bool:
        """An access review, of ourselves or of `user`. `attributes`: verb, group, resource, namespace, name, ..."""
        spec: Object = {"nonResourceAttributes" if "path" in attributes else "resourceAttributes": attributes}
        if user:
            spec.update(user=user, groups=[*groups, *_implied_groups(user)])
        path = f"{_REVIEWS}/{'' if user else 'self'}subjectaccessreviews"
        return bool(dig(self.request("POST", path, body={"spec": spec}, attempt="review access"), "status", "allowed"))


def _implied_groups(user: str) -> list[str]:
    """A review knows only the groups that it is told of."""
    if user.startswith("system:serviceaccount:"):
        return ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{user.split(':')[2]}"]
    return ["system:authenticated"]


def _encoded(body: object) -> bytes:
    """JSON that is YAML too, as an apply needs: YAML has no surrogate pairs, and takes no raw control characters."""
    text = json.dumps(body, ensure_ascii=False)
    return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode()
