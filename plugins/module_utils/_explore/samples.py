# SPDX-License-Identifier: GPL-3.0-or-later
"""A plausible value for one that is empty, from its name, its place in the output and how the templates use it."""

from __future__ import annotations

import functools
import re
from dataclasses import replace
from typing import Any

from .._base.fields import value_at
from .._base.objects import grouped
from .._clients.helm.values import leaves
from .chart_model import ChartModel, Keys
from .reads import ITEM, RANGE, Reads, Use
from .settings import Setting

MARK = "sample"  # in every name that we make up, so that a message about one of them can be recognized

_TERM = {"key": "example.com/sample", "operator": "In", "values": ["a", "b"]}
_SELECTOR = {"matchLabels": {"sample": "a"}}
# By the field of a Kubernetes object that takes them. NAME stands for a name that no other value gets.
_SHAPES: dict[str, Any] = {
    "labels": {"NAME-a": "one", "NAME-b": "two"},
    "annotations": {"example.com/NAME-a": "one", "example.com/NAME-b": "two"},
    "nodeSelector": {"NAME-a": "one", "NAME-b": "two"},
    "resources": {"limits": {"memory": "8Gi"}, "requests": {"cpu": "1m", "memory": "1Mi"}},
    "securityContext": {"runAsGroup": 1234, "runAsUser": 1234},
    "affinity": {
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [_TERM]}]}
        }
    },
    "dnsConfig": {"options": [{"name": "ndots", "value": "2"}], "searches": ["sample.example.com"]},
    "lifecycle": {hook: {"exec": {"command": ["sleep", "1"]}} for hook in ("postStart", "preStop")},
    "tolerations": [{"key": f"NAME-{n}", "operator": "Exists", "effect": "NoSchedule"} for n in "ab"],
    "env": [{"name": f"NAME-{n}", "value": "one"} for n in "ab"],
    "envFrom": [{"configMapRef": {"name": "NAME-a"}}, {"secretRef": {"name": "NAME-b"}}],
    "volumes": [{"name": f"NAME-{n}", "emptyDir": {}} for n in "ab"],
    "volumeMounts": [{"name": f"NAME-{n}", "mountPath": f"/NAME-{n}"} for n in "ab"],
    "containers": [{"name": f"NAME-{n}", "image": "example.com/sample:1"} for n in "ab"],
    "imagePullSecrets": [{"name": f"NAME-{n}"} for n in "ab"],
    "hostAliases": [{"ip": f"192.0.2.{n}", "hostnames": [f"sample-{n}.example.com"]} for n in (1, 2)],
    "topologySpreadConstraints": [
        {"maxSkew": 1, "topologyKey": f"NAME-{n}", "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": _SELECTOR}
        for n in "ab"
    ],
    "args": ["--NAME-a", "--NAME-b=one"],
    "command": ["/NAME", "run"],
    "externalIPs": ["192.0.2.1", "192.0.2.2"],
    "loadBalancerSourceRanges": ["192.0.2.0/25", "192.0.2.128/25"],
    "accessModes": ["ReadWriteOnce", "ReadOnlyMany"],
    "relabelings": [{"action": "replace", "targetLabel": f"sample_{n}", "replacement": "one"} for n in "ab"],
}
_SAME_SHAPE = {"initContainers": "containers", "metricRelabelings": "relabelings", "matchLabels": "labels"}
_SCALARS = {
    r"(port|seconds|replicas|limit|count|unavailable|available|percentage|user|group)$": 1,
    r"ip$": "192.0.2.1",
    r"(url|endpoint)$": "https://sample.example.com",
    r"(host|hostname|domain|registry)$": "sample.example.com",
    r"(path|dir)$": "/sample",
    r"(interval|timeout)$": "30s",
    r"size$": "1Gi",
}
_NAMES = re.compile(
    r"(existing\w*(secret|claim|configmap)(name)?|(secret|class|account|claim)name|name(space)?override)$", re.I
)
_SWITCHES = re.compile(r"(enabled?|create)$", re.I)
_SERIALIZERS = {"toYaml", "toJson", "toYamlPretty"}


class Samples:
    def __init__(self, model: ChartModel, reads: Reads) -> None:
        self._model = model
        self.uses: dict[Keys, list[Use]] = grouped((use.path, use) for use in reads.uses.values())
        below = ((path[:end], path[end]) for path in self.uses for end in range(len(path)))
        self._children = {path: list(dict.fromkeys(keys)) for path, keys in grouped(below).items()}
        self._numbers = {path: number for number, path in enumerate({**self._children, **self.uses})}
        self.filled = functools.cache(self._filled)
        self.field_of = functools.cache(self._field_of)

    def _filled(self, path: Keys) -> Setting:
        """A value that a condition takes for true."""
        default = value_at(self._model.values, path)
        if isinstance(default, bool) or (default is None and _SWITCHES.search(path[-1])):
            return Setting.of(path, True, is_guess=default is None)
        if is_rename(path) and not default:  # without MARK, since the chart must create what it names after this
            return Setting.of(path, f"renamed{self._numbers.get(path, '')}")
        if (shaped := self._shaped(path, default)) is not None:
            return Setting.of(path, shaped)
        if documented := self.documented(path):
            return documented
        is_name = bool(_NAMES.search(path[-1]) or path[-2:] == ("serviceAccount", "name")) and default in (None, "")
        guess = self._guess(path, default)
        return Setting.of(path, guess, is_guess=not (is_name and isinstance(guess, str)))

    def completed(self, path: Keys) -> Setting | None:
        """A list whose entries leave texts empty for the user, with those filled in."""
        entries = value_at(self._model.values, path)
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            return None
        filled = [{key: MARK if part in (None, "") else part for key, part in entry.items()} for entry in entries]
        return Setting.of(path, filled, is_guess=True) if filled != entries else None

    def documented(self, path: Keys) -> Setting | None:
        schema = self._model.schema_of(path)
        offered = [self._model.example_of(path), *_listed(schema.get("examples")), *_listed(schema.get("enum"))]
        example = next(filter(None, offered), None)
        parts = (leaf for _, leaf in leaves([example], into_lists=True))
        is_sketch = any(part in (None, "") or re.search(r"<.*>|\.\.\.", str(part)) for part in parts)
        return replace(Setting.of(path, example, is_sketch), is_example=True) if example else None

    def _field_of(self, path: Keys) -> str:
        """The field of a Kubernetes object that a value fills, if its shape is known."""
        name = path[-1].lower()
        by_name = [field for field in (*_SHAPES, *_SAME_SHAPE) if name.endswith(field.lower())]
        printing = [use for read in (path, (*path, ITEM)) for use in self.uses.get(read, ()) if use.prints]
        places = [self._enclosing_keys(use) for use in printing]
        if any("|" in keys for keys in places):  # it is part of a configuration file
            return ""
        named = [field for field in by_name if any(field in keys or not keys for keys in places)]
        # Without its name to go by, a value must stand right below the field.
        placed = [key for key in map(self._key_above, printing) if key in (*_SHAPES, *_SAME_SHAPE)]
        field = next(iter(named or (placed if len(placed) == len(places) else [])), "")
        if not field and name.endswith(("labels", "annotations")) and printing:
            field = by_name[0]
        return _SAME_SHAPE.get(field, field)

    def name_for(self, path: Keys) -> str:
        return f"{MARK}{self._numbers.get(path, '')}"

    def _enclosing_keys(self, use: Use) -> list[str]:
        keys = (self._model.open_keys(action.file, action.line) for action in reversed(use.actions))
        return [key.name for some in keys for key in some]

    def _key_above(self, use: Use) -> str:
        """The key below which the value lands, by the indentation that the template gives it."""
        for action in use.actions:
            if keys := self._model.open_keys(action.file, action.line):
                line = self._model.line(action.file, action.line)
                width = re.search(r"indent (\d+)", line)
                indent = int(width[1]) if width else len(line) - len(line.lstrip(" -"))
                follows_key = bool(re.match(r"[^{]*: *\{\{", line))
                is_below = follows_key if keys[-1].line == action.line else indent > keys[-1].indent
                between = (self._model.line(action.file, number) for number in range(keys[-1].line + 1, action.line))
                is_in_entry = any(0 <= text.find("- ") == len(text) - len(text.lstrip()) < indent for text in between)
                return keys[-1].name if is_below and not is_in_entry else ""
        return ""

    def _shaped(self, path: Keys, default: Any) -> Any:
        """None unless both the field and the way in which the templates take the value apart agree with a shape."""
        field, children = self.field_of(path), self._children.get(path, [])
        shape = _named(_SHAPES.get(field), self.name_for(path))
        if shape is None or default == "" or set(children) - {ITEM, *(shape if isinstance(shape, dict) else ())}:
            return None
        if ITEM not in children:
            is_serialized = any(_SERIALIZERS & set(use.functions) for use in self.uses.get(path, ()))
            fits = default is None or type(default) is type(shape)
            return shape if fits and (is_serialized or (default is not None and isinstance(shape, dict))) else None
        entry, fields = self.uses.get((*path, ITEM), []), self._children.get((*path, ITEM), [])
        if isinstance(shape, dict):
            return None if fields or isinstance(default, list) else shape
        if isinstance(default, dict):
            return _named(_SHAPES["labels"], self.name_for(path)) if field == "env" and not fields else None
        if fields or any(_SERIALIZERS & set(use.functions) for use in entry):
            return shape if all(isinstance(shape[0], dict) and key in shape[0] for key in fields) else None
        return (
            [item["name"] for item in shape]
            if field == "imagePullSecrets"
            else shape
            if isinstance(shape[0], str)
            else None
        )

    def _guess(self, path: Keys, default: Any) -> Any:
        name, children, uses = self.name_for(path), self._children.get(path, []), self.uses.get(path, [])
        kind = self._model.schema_of(path).get("type")
        functions = {function for use in uses for function in use.functions}
        if RANGE in functions or isinstance(default, list) or kind == "array":
            entries = [self._guess((*path, ITEM), None)] * 2
            if ITEM not in children:
                entries = [{"name": f"{name}-{n}"} for n in "ab"]
            return dict(zip((f"{name}-a", f"{name}-b"), entries)) if isinstance(default, dict) else entries
        if keys := [key for key in children if key != ITEM]:
            return {key: self._guess((*path, key), None) for key in keys}
        if isinstance(default, dict) or kind == "object" or (default is None and _SERIALIZERS & functions):
            return {f"{name}-a": "one", f"{name}-b": "two"}
        if type(default) in (int, float) or kind in ("integer", "number"):
            return 1
        if default is None and uses and not any(use.prints for use in uses):
            return True
        return next((value for pattern, value in _SCALARS.items() if re.search(pattern, path[-1], re.I)), name)


def is_known_field(name: str) -> bool:
    return name in _SHAPES


def is_rename(path: Keys) -> bool:
    return path[-1] in ("nameOverride", "fullnameOverride")


def _named(shape: Any, name: str) -> Any:
    if isinstance(shape, dict):
        return {_named(key, name): _named(value, name) for key, value in shape.items()}
    if isinstance(shape, list):
        return [_named(item, name) for item in shape]
    return shape.replace("NAME", name) if isinstance(shape, str) else shape


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
