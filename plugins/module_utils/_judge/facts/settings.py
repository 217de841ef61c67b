# SPDX-License-Identifier: GPL-3.0-or-later
"""A container's environment and command line, as far as the objects show them."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._base.objects import Object, annotations_of, dig, each, labels_of, mapping, name_of
from .pod_references import keys_of
from .view import View
from .workloads import Workload

PROBES = ("startupProbe", "livenessProbe", "readinessProbe")
_VARIABLE = re.compile(r"\$\((\w+)\)|\$\{(\w+)\}|\$(\w+)")
_WAITS_FOR_EVER = re.compile(r"sleep (inf|\d{5})|tail (-n ?\S+ )?-[fF]")
_SERVERS = r"\bhttpd [^;&]*-\w*f|\bnc(at)? -\w*l|\btcpsvd |http\.server|daemon off|\bserve\b|--listen\b"
_ENDS_WITH_SERVER = re.compile(rf"({_SERVERS})[^;&]*;?$")
# What a script prints is no setting, although the log repeats it.
_PRINTED = re.compile(r"""\b(?:echo|printf) (?:"(?:\\.|[^"\\])*"|'[^']*'|[^;|&\n"'])*|<<-?\W*(\w+)(?s:.*?)\n\s*\1\b""")


class Setting(NamedTuple):
    value: str  # empty when it is secret or unknown
    holder: Object | None = None  # the ConfigMap or Secret that it comes from
    key: str = ""

    def describe(self, name: str) -> str:
        origin = f" (key {self.key} of {self.holder['kind']} {name_of(self.holder)})" if self.holder else ""
        return f"{name}={self.value}{origin}" if self.value or not self.holder else f"{name}{origin}"


def environment(view: View, workload: Workload, container: Object) -> dict[str, Setting]:
    found: dict[str, Setting] = {}
    for source in each(container, "envFrom"):
        for kind, field in (("ConfigMap", "configMapRef"), ("Secret", "secretRef")):
            holder = view.get(kind, workload.namespace, source[field].get("name")) if field in source else None
            for key in keys_of(holder or {}):
                found[source.get("prefix", "") + key] = _from(holder, key)
    for variable in each(container, "env"):
        if (setting := _variable(view, workload, variable, found)) is not None:
            found[str(variable.get("name"))] = setting
    return found


def _variable(view: View, workload: Workload, variable: Object, earlier: dict[str, Setting]) -> Setting | None:
    for kind, field in (("ConfigMap", "configMapKeyRef"), ("Secret", "secretKeyRef")):
        if ref := mapping(variable, "valueFrom", field):
            holder = view.get(kind, workload.namespace, ref.get("name", ""))
            unset = ref.get("key") not in keys_of(holder or {}) and view.covers(kind, workload.namespace)
            return None if unset else _from(holder, ref.get("key", ""))
    if path := dig(variable, "valueFrom", "fieldRef", "fieldPath"):
        fields = {f"metadata.annotations['{key}']": value for key, value in annotations_of(workload.template).items()}
        fields.update({f"metadata.labels['{key}']": value for key, value in labels_of(workload.template).items()})
        return Setting({"metadata.namespace": workload.namespace, **fields}.get(path, ""))
    text = str(variable.get("value") or "")
    return Setting(re.sub(r"\$\((\w+)\)", lambda match: _value(earlier, match[1]) or match[0], text))


def _from(holder: Object | None, key: str) -> Setting:
    is_plain = holder is not None and holder["kind"] == "ConfigMap"
    return Setting(str(dig(holder, "data", key) or "") if is_plain else "", holder, key)


def _value(settings: dict[str, Setting], name: str) -> str:
    return settings[name].value if name in settings else ""


def command_line(container: Object, settings: dict[str, Setting]) -> str:
    """The command and arguments with variables filled in, whether the kubelet or a shell would do that."""
    return expand(" ".join(map(str, [*(container.get("command") or ()), *(container.get("args") or ())])), settings)


def without_printing(command: str) -> str:
    return _PRINTED.sub("", command)


def never_ends(container: Object) -> bool:
    """Whether it runs a server or an endless loop. A port on its command line is no proof: clients name ports too."""
    command = command_line(container, {}).strip()
    loops = re.search(r"while (true|:)", command) and not re.search("break|exit", command)
    serves = container.get("ports") or _ENDS_WITH_SERVER.search(command)
    return bool(loops or serves or _WAITS_FOR_EVER.search(command))


def probe_commands(container: Object, settings: dict[str, Setting]) -> str:
    words = (word for probe in PROBES for word in dig(container, probe, "exec", "command") or ())
    return expand(" ".join(map(str, words)), settings)


def expand(text: str, settings: dict[str, Setting]) -> str:
    return _VARIABLE.sub(lambda match: _value(settings, match[1] or match[2] or match[3]) or match[0], text)
