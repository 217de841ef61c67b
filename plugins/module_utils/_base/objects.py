# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading Kubernetes objects that may be incomplete or malformed."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

Object = dict[str, Any]
_K = TypeVar("_K")
_V = TypeVar("_V")


def dig(value: Any, *path: str) -> Any:
    """The value at a path, or None: custom resources and rendered charts may hold anything anywhere."""
    for step in path:
        if not isinstance(value, dict):
            return None
        value = value.get(step)
    return value


def each(value: Any, *path: str) -> list[Object]:
    """The mappings in the list at a path."""
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def mapping(value: Any, *path: str) -> Object:
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def grouped(pairs: Iterable[tuple[_K, _V]]) -> dict[_K, list[_V]]:
    groups: dict[_K, list[_V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def group_of(api_version: str | None) -> str:
    return (api_version or "").rpartition("/")[0]


def name_of(obj: Object) -> str:
    return str(dig(obj, "metadata", "name") or "")


def namespace_of(obj: Object) -> str:
    return str(dig(obj, "metadata", "namespace") or "")


def uid_of(obj: Object) -> str:
    return str(dig(obj, "metadata", "uid") or "")


def labels_of(obj: Object) -> dict[str, str]:
    return mapping(obj, "metadata", "labels")


def annotations_of(obj: Object) -> dict[str, str]:
    return mapping(obj, "metadata", "annotations")


def is_terminating(obj: Object) -> bool:
    return bool(dig(obj, "metadata", "deletionTimestamp"))


def condition(obj: Object, wanted: str) -> Object:
    return next((entry for entry in each(obj, "status", "conditions") if entry.get("type") == wanted), {})


def controller_of(obj: Object) -> Object:
    return next((owner for owner in each(obj, "metadata", "ownerReferences") if owner.get("controller")), {})


def pod_template(obj: Object) -> Object:
    """The metadata and spec that an object's pods get; empty when it has none."""
    if obj.get("kind") == "Pod":
        return obj
    if obj.get("kind") == "ControllerRevision":
        obj = mapping(obj, "data")
    template = mapping(obj, "spec", "jobTemplate", "spec", "template") or mapping(obj, "spec", "template")
    return template if each(template, "spec", "containers") else {}


def containers_of(spec: Object) -> list[Object]:
    return each(spec, "initContainers") + each(spec, "containers")


def secret_text(secret: Object, key: str) -> str:
    """One value of a Secret, live or rendered; empty when it is absent or no base64."""
    try:
        encoded = base64.b64decode(str(dig(secret, "data", key) or ""))
    except ValueError:
        encoded = b""
    return str(dig(secret, "stringData", key) or encoded.decode("utf-8", "replace"))


def epoch(timestamp: object) -> float | None:
    """Seconds since 1970 for an RFC 3339 time, without its fraction; None for anything else."""
    text = str(timestamp)
    zone = "+00:00" if text.endswith("Z") else text[-6:]
    try:
        return datetime.fromisoformat(text[:19] + zone).timestamp()
    except ValueError:
        return None
