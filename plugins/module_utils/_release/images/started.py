# SPDX-License-Identifier: GPL-3.0-or-later
"""The images that pods have started, which proves more than any registry's answer."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator

from ..._base.image_names import parse_image_name
from ..._base.objects import Object, containers_of, dig, each, mapping
from ..._clients.kube.client import KubeClient
from ..._clients.kube.discovery import EVENTS, PODS
from ..._clients.kube.errors import ApiError


def started_images(client: KubeClient, namespaces: Iterable[str], references: Iterable[str]) -> set[str]:
    """Those of `references` that a container in these namespaces runs or has run."""
    seen: set[str] = set()
    for namespace in namespaces:
        with contextlib.suppress(ApiError):
            seen.update(image for pod in client.list(PODS, namespace) for image in _of_pod(pod))
            seen.update(_in_events(client.list(EVENTS, namespace, field_selector="involvedObject.kind=Pod")))
    names = {image.pulled_as for image in map(parse_image_name, seen) if image}
    return {text for text in references if (image := parse_image_name(text)) and image.pulled_as in names}


def _of_pod(pod: Object) -> Iterator[str]:
    statuses = [*each(pod, "status", "initContainerStatuses"), *each(pod, "status", "containerStatuses")]
    working = {
        status.get("name")
        for status in statuses
        if dig(status, "state", "running") or dig(status, "state", "terminated", "exitCode") == 0
    }
    return (str(one.get("image")) for one in containers_of(mapping(pod, "spec")) if one.get("name") in working)


def _in_events(events: list[Object]) -> Iterator[str]:
    """The pods of hooks, Jobs and earlier revisions may be gone by now, and their events are not."""

    def container(event: Object) -> tuple[object, object]:
        return dig(event, "involvedObject", "uid"), dig(event, "involvedObject", "fieldPath")

    started = {container(event) for event in events if event.get("reason") == "Started"}
    for event in events:
        if event.get("reason") == "Pulled" and container(event) in started:
            yield from re.findall(r'image "([^"]+)"', str(event.get("message")))
