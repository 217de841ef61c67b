# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps that a check has taken, as a scenario that the user can run again."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from ..._base.objects import Object, group_of, labels_of, mapping, name_of, namespace_of
from ..._base.selectors import format_selector
from ..._judge.operators.samples import is_custom, last_key, leaves, with_value

_PLACEHOLDER = "replace-me"
# A weak password may be a word that these fields have too.
_PUBLIC_KEYS = ("apiVersion", "image", "kind", "name", "namespace", "selector", "target")


class Steps:
    def __init__(self, namespace: str, is_temporary: bool, credentials: Sequence[str]) -> None:
        """A temporary namespace is left out, so that the scenario gets a new one."""
        self._namespace, self._is_temporary = namespace, is_temporary
        self._credentials = sorted(credentials, key=len, reverse=True)
        self.taken: list[Object] = []

    def apply(self, manifests: Sequence[Object]) -> Object:
        return {"apply": [_literal(_without_secrets(obj)) for obj in manifests]}

    def on(self, action: str, obj: Object, **keys: object) -> Object:
        """A step about one object, or about its siblings too if its name is generated."""
        kind = f"{obj['kind'].lower()}.{group_of(obj['apiVersion'])}" if is_custom(obj) else obj["kind"].lower()
        target: Object = {"target": f"{kind}/{name_of(obj)}"}
        if obj["metadata"].get("generateName") and labels_of(obj):
            labels = {key: value for key, value in labels_of(obj).items() if "hash" not in key and "uid" not in key}
            target = {"target": kind, "selector": format_selector({"matchLabels": labels})}
        if namespace_of(obj) not in ("", self._namespace):
            target["namespace"] = namespace_of(obj)
        return {action: {**target, **_literal(keys)}}

    def unchanged(self, obj: Object, path: Sequence[str], seconds: int) -> tuple[Object, Object]:
        """A step that notes a field, and one that expects it to stay."""
        variable = "".join(char for char in f"{obj['kind']}_{path[-1]}".lower() if char.isalnum() or char == "_")
        pattern: object = {"$eq": f"${{{variable}}}"}
        for key in reversed(path):
            pattern = {key: pattern}
        capture = {variable: "".join("." + key.replace(".", "\\.") for key in path)}
        holds = {**self.on("expect", obj)["expect"], "match": pattern, "for": f"{seconds}s"}
        return self.on("expect", obj, capture=capture), {"expect": holds}

    def scenario(self, name: str, goal: str, timeout: float, last: Sequence[Object]) -> Object:
        text = json.dumps([self._without_credentials(step) for step in (*self.taken, *last)])
        if self._is_temporary:
            text = text.replace(self._namespace, "${namespace}")
        place = {} if self._is_temporary else {"namespace": self._namespace}
        return {"name": name, "goal": goal, **place, "timeout": f"{timeout:.0f}s", "steps": json.loads(text)}

    def _without_credentials(self, step: Object) -> Object:
        """They are in the sample's spec, and may be in what is expected of a child."""
        forms = "|".join(re.escape(value.replace("${", "$${")) for value in self._credentials)
        for path, value in list(leaves(step)) if forms else ():
            if isinstance(value, str) and last_key(path) not in _PUBLIC_KEYS:
                hidden = re.sub(rf"(?<![^\W_])({forms})(?![^\W_])", _PLACEHOLDER, value)
                step = step if hidden == value else with_value(step, path, hidden)
        return step


def _literal(data: Object) -> Object:
    return dict(json.loads(json.dumps(data).replace("${", "$${")))


def _without_secrets(obj: Object) -> Object:
    if obj["kind"] != "Secret":
        return obj
    keys = [*mapping(obj, "data"), *mapping(obj, "stringData")]
    return {**{key: obj[key] for key in obj if key != "data"}, "stringData": dict.fromkeys(keys, _PLACEHOLDER)}
