# SPDX-License-Identifier: GPL-3.0-or-later
"""Values that reach none, or only some, of the places where they belong."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator

from .._base.fields import parse_field, value_at
from .._base.findings import ObjectRef
from .._base.objects import Object, containers_of, mapping, pod_template
from .._clients.helm.rendered import RenderedObject, RenderedRelease
from .._clients.helm.values import leaves
from .._release.unread_values import unread_values
from .._snapshot.kinds import KNOWN
from .chart_model import ChartModel, Keys
from .probes import is_for_every_object
from .reads import ITEM, TEST, Reads
from .samples import MARK
from .settings import Setting, Settings, as_values

# A parent chart, or Helm itself, reads these.
_READ_ELSEWHERE = ("enabled", "exports", "global", "tags")


def places_left_out(release: RenderedRelease, settings: Settings) -> Iterator[tuple[RenderedObject, str, str]]:
    """Each object that lacks a value which most others got, with the value's name and a sentence."""
    for setting in settings:
        marks = re.findall(rf"{MARK}[\w.]*", setting.as_json)
        if not marks or not is_for_every_object(setting.path):
            continue
        objects = [item for item in release.objects if _belongs_in(setting, item, release.namespace)]
        lacking = [item for item in objects if not _has(setting, marks[0], item)]
        name, reached = ".".join(setting.path), len(objects) - len(lacking)
        for item in lacking if reached >= len(lacking) else ():
            yield item, name, f"{name} reaches {reached} of {len(objects)} objects, but not {item.kind} {item.name}."


def _belongs_in(setting: Setting, item: RenderedObject, namespace: str) -> bool:
    if "test" in item.hooks or item.template.startswith("charts/"):
        return False
    if setting.path[0] == "global":
        return item.kind in KNOWN and bool(pod_template(item.obj))
    if setting.path == ("namespaceOverride",):
        is_namespaced = KNOWN[item.kind].namespaced if item.kind in KNOWN else bool(item.namespace)
        return is_namespaced and item.namespace in (None, namespace, setting.value)
    return MARK not in item.name


def _has(setting: Setting, mark: str, item: RenderedObject) -> bool:
    if setting.path[-1] == "imageRegistry":
        return all(MARK in str(c.get("image")) for c in containers_of(mapping(pod_template(item.obj), "spec")))
    if setting.path[-1] == "imagePullSecrets":  # the ServiceAccount may carry them
        return mark in json.dumps(item.obj) or "serviceAccountName" in json.dumps(item.obj)
    return item.namespace == setting.value if setting.path == ("namespaceOverride",) else mark in json.dumps(item.obj)


def never_read(model: ChartModel, reads: Reads, render: Callable[[Object], RenderedRelease]) -> list[Setting]:
    """For each key of values.yaml that no template reads, a change that plain Helm can show to have no effect."""
    lines = model.text("values.yaml").splitlines()
    own = {path: line for path, line in model.own_key_lines.items() if path[0] not in _READ_ELSEWHERE}
    anchors = [path for path, line in own.items() if re.search(r": +&\w", lines[line - 1])]
    changes = {
        path: Setting.of(path, _other_than(value))
        for path, value in ((tuple(map(str, path)), value) for path, value in leaves(model.defaults))
        if path in own and not any(_overlap(path, anchor) for anchor in anchors)
    }
    findings = unread_values(as_values(changes.values()), model.files, ObjectRef("Chart", model.name), render)
    unread = [parse_field(finding.source.value_path) for finding in findings if finding.source]
    # That rule does not look inside `with`, or into a helper's argument. Ours does, but not into what `tpl` runs.
    code = " ".join(re.findall(r"\{\{.*?\}\}", "".join(map(model.text, model.files)), re.S))
    read = {use.path for use in reads.uses.values()}
    taken_whole = {use.path for use in reads.uses.values() if use.functions[-1:] != (TEST,) or len(use.functions) > 1}
    taken_whole |= {path[: path.index(ITEM)] for path in read if ITEM in path} | set(model.conditions.values())
    for path in (path for path in changes if not model.scope_of(path) and _beside(path, read)):
        unread += [] if _is_spelled(path, code) else [path]
    settings: list[Setting] = []
    for path in dict.fromkeys(_section(tuple(map(str, path)), read, code) for path in unread):
        is_read = any(path[:end] in taken_whole for end in range(len(path) + 1))
        is_read = is_read or path in model.scopes or any(other[: len(path)] == path for other in read)
        below = [setting for leaf, setting in changes.items() if leaf[: len(path)] == path]
        if below and not is_read and not any(_overlap(path, setting.path) for setting in settings):
            settings.append(Setting.of(path, value_at(as_values(below[:1]), path)))
    return settings


def _is_spelled(path: Keys, code: str) -> bool:
    return f"{('Values', *path)[-2]}.{path[-1]}" in code or f'"{path[-1]}"' in code


def _section(path: Keys, read: set[Keys], code: str) -> Keys:
    """A whole section that nothing reads is one fault."""
    while path[1:] and not _is_spelled(path[:-1], code) and not _beside(path, read):
        path = path[:-1]
    return path


def _overlap(one: Keys, other: Keys) -> bool:
    return one[: len(other)] == other[: len(one)]


def _beside(path: Keys, read: set[Keys]) -> bool:
    """Whether the templates read a key of the same parent, which shows that we can follow them that far."""
    return any(len(other) >= len(path) and other[: len(path) - 1] == path[:-1] for other in read)


def _other_than(value: object) -> object:
    if isinstance(value, bool):
        return not value
    if isinstance(value, (int, float)):
        return value + 1
    return {MARK: "one"} if isinstance(value, dict) else [MARK] if isinstance(value, list) else MARK
