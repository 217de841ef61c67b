# SPDX-License-Identifier: GPL-3.0-or-later
"""Phrases, evidence and commands, written the same way by every rule."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable

from .._base.findings import Evidence, ObjectRef, some_of
from .._base.objects import Object, group_of, name_of, namespace_of
from .._snapshot.kinds import kind_of

LONGEST_QUOTE = 400
LONGEST_EVIDENCE = 1000
_LONGEST_LIST = 8
ADDON_FOR = {
    "monitoring.coreos.com": "monitoring-crds",
    "gateway.networking.k8s.io": "gateway-api-crds",
    "cert-manager.io": "cert-manager",
    "acme.cert-manager.io": "cert-manager",
    "metrics.k8s.io": "metrics-server",
    "traefik.io": "ingress-controller",
    "nginx": "ingress-controller",
    "traefik": "ingress-controller",
}


def title(obj: Object) -> str:
    return f"{obj.get('kind')} {name_of(obj)}"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(names: Iterable[object], nothing: str = "none") -> str:
    return some_of(list(dict.fromkeys(map(str, names))), _LONGEST_LIST) or nothing


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(int(seconds // length), unit)
    return counted(int(seconds), "second")


def addon_hint(lacking: str) -> str:
    """A sentence to append to a fix, if an add-on brings this API group or IngressClass."""
    addon = ADDON_FOR.get(lacking)
    return f" For a test cluster, add {addon} to cluster_setup_addons." if addon else ""


def pairs(labels: Object) -> str:
    return listed(f"{key}={value}" for key, value in labels.items())


def cut(text: object, longest: int = LONGEST_QUOTE) -> str:
    """One line, with a marked cut in the middle: wrapped errors give the subject first and the reason last."""
    line = " ".join(str(text or "").split())
    return line if len(line) <= longest else f"{line[: longest // 2]} [cut] {line[-longest // 2 :]}"


def quoted(text: object) -> str:
    return f'"{cut(text)}"'


def evidence_of(obj: Object, source: str, text: object) -> Evidence:
    return Evidence(ObjectRef.of(obj), source, cut(text, LONGEST_EVIDENCE))


def event_evidence(obj: Object, event: Object) -> Evidence:
    return evidence_of(obj, "event", f"{event.get('reason')}: {event.get('message')}")


def kubectl(namespace: str, *arguments: str) -> str:
    return shlex.join(["kubectl", *(["-n", namespace] if namespace else []), *arguments])


def target(obj: Object) -> str:
    """An object as kubectl names it."""
    kind = str(obj.get("kind")).lower()
    group = group_of(obj.get("apiVersion")) if "." in kind_of(obj) else ""
    return f"{kind}.{group}/{name_of(obj)}" if group else f"{kind}/{name_of(obj)}"


def patch(obj: Object, change: object, style: str = "strategic") -> str:
    return kubectl(namespace_of(obj), "patch", target(obj), f"--type={style}", "-p", json.dumps(change))


def replace(obj: Object, path: str, value: object) -> str:
    return patch(obj, [{"op": "add", "path": path, "value": value}], "json")
