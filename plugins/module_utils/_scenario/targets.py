# SPDX-License-Identifier: GPL-3.0-or-later
"""Targets, spelt as kubectl takes them."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from .._base.objects import group_of
from .._base.selectors import format_selector, parse_selector
from .errors import InvalidScenario, at, unknown
from .variables import as_text, variable_text

SWITCHES = frozenset({"all", "all_namespaces", "ignore_not_found"})
TARGET_FLAGS = {
    "-n": "namespace",
    "--namespace": "namespace",
    "-l": "selector",
    "--selector": "selector",
    "--field-selector": "field_selector",
    "-A": "all_namespaces",
    "--all-namespaces": "all_namespaces",
}
REFERENCE_KEYS = ("apiVersion", "kind", "name", "namespace")
_KIND = re.compile(r"[A-Za-z0-9*][-A-Za-z0-9.]*")
_NAME = re.compile(r"(?!\.\.?$)[^/%\s]+")
NAMESPACE = re.compile(r"[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?")


@dataclass(frozen=True)
class Target:
    kind: str
    name: str = ""
    namespace: str = ""
    selector: str = ""
    field_selector: str = ""
    all_namespaces: bool = False

    def narrowed(self, selector: str = "", field_selector: str = "") -> Target:
        return replace(
            self,
            selector=",".join(filter(None, (self.selector, selector))),
            field_selector=",".join(filter(None, (self.field_selector, field_selector))),
        )

    def __str__(self) -> str:
        filters = ",".join(filter(None, (self.selector, self.field_selector)))
        return (f"{self.kind}/{self.name}" if self.name else self.kind) + (f" with {filters}" if filters else "")


def parse_targets(value: Any) -> list[Target]:
    if isinstance(value, dict):
        return [_from_reference(value)]
    if isinstance(value, list) and value and not any(isinstance(item, list) for item in value):
        return [target for item in value for target in parse_targets(item)]
    if not isinstance(value, str) or not value.strip():
        raise InvalidScenario("a target is needed here, such as deployment/web or pods.")
    words, flags = take_flags(split_words(value), TARGET_FLAGS)
    if stray := next((word for word in words if word.startswith("-")), None):
        raise unknown("flag", stray.partition("=")[0], TARGET_FLAGS)
    if "selector" in flags:
        flags["selector"] = label_selector(flags["selector"])
    return [_checked(Target(kind, name, **flags)) for kind, name in _kinds_and_names(words, value)]


def label_selector(value: Any) -> str:
    if isinstance(value, dict):
        labels = {key: item if isinstance(item, (dict, list)) else variable_text(item) for key, item in value.items()}
        value = format_selector(labels)
    if not isinstance(value, str) or not value.strip():
        raise InvalidScenario("a selector is text such as app=web, or a map of labels.")
    parse_selector(value)
    return value.strip()


def namespace_name(value: Any) -> str:
    if value is None or isinstance(value, bool) or not NAMESPACE.fullmatch(as_text(value)):
        raise InvalidScenario(
            f"'{value}' cannot name a namespace; use at most 63 lower-case letters, digits and dashes."
        )
    return as_text(value)


def split_words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InvalidScenario(f"'{text}' has an unfinished quote or escape; close it.") from error


def take_flags(words: list[str], flags: Mapping[str, str]) -> tuple[list[str], dict[str, Any]]:
    """The words that are not among `flags`, and the values of those that are, by key."""
    rest: list[str] = []
    values: dict[str, Any] = {}
    remaining = iter(words)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if flag not in flags:
            rest.append(word)
        elif flags[flag] in SWITCHES:
            values[flags[flag]] = value != "false"
        else:
            values[flags[flag]] = value if equals else next(remaining, "")
            if not values[flags[flag]]:
                raise InvalidScenario(f"{flag} needs a value.")
    return rest, values


def _kinds_and_names(words: list[str], text: str) -> list[tuple[str, str]]:
    if words and all(re.fullmatch(r"[^/]+/[^/]+", word) for word in words):
        return [(word.split("/")[0], word.split("/")[1]) for word in words]
    if words and not any("/" in word for word in words) and all(words):
        return [(kind, name) for kind in words[0].split(",") for name in words[1:] or [""]]
    raise InvalidScenario(f"'{text}' is not a target; write KIND, KIND/NAME or KIND.GROUP/NAME.")


def _from_reference(reference: dict[str, Any]) -> Target:
    for key in reference:
        if key not in REFERENCE_KEYS:
            raise unknown("key", key, REFERENCE_KEYS, key)
    api_version, kind, name, namespace = (as_text(reference.get(key) or "") for key in REFERENCE_KEYS)
    if group := group_of(api_version):
        kind = f"{kind}.{api_version.rpartition('/')[2]}.{group}"
    with at("kind"):
        return _checked(Target(kind, name, namespace))


def _checked(target: Target) -> Target:
    if not _KIND.fullmatch(target.kind) or (target.name and not _NAME.fullmatch(target.name)):
        raise InvalidScenario(f"'{target}' is not a target; write KIND, KIND/NAME or KIND.GROUP/NAME.")
    if target.namespace:
        namespace_name(target.namespace)
    return target
