# SPDX-License-Identifier: GPL-3.0-or-later
"""Masking secret values wherever an object or a log repeats them, before any rule sees it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from .._base.objects import Object, containers_of, each, mapping, name_of, pod_template
from .._base.redact import MASK, Redactor
from .kinds import is_custom, kind_of
from .trim import is_helm_record, secret_values

_FREE_TEXT = frozenset({"value", "message", "command", "args", "annotations", "description"})
_SECRET_NAME = re.compile(r"(PASS(WORD|WD|PHRASE)?|PWD|SECRET|TOKEN|(API|ACCESS|SECRET|PRIVATE)_?KEY)$", re.IGNORECASE)
_MARKED = re.compile(
    r"(://[^\s/:@\0]*:(?=[^\s/@\0]+@)|Bearer (?=[\w.-]{16})|(?:[Pp]assword|PASSWORD|passwd|[Tt]oken|api_?[Kk]ey)"
    r"(?:=\\?[\"']?|\\?\": ?\\?\"))(?!\$|\[redacted)[^\s\0\"'\\&,;@]+"
)
_INNER_VALUE = re.compile(r"(?:pass\w*|secret\w*|token|key|auth)[\"']?\s*[:=]\s*[\"']?([^\s\"',]{6,})", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^\s/:@]*:([^\s/@]+)@")
_TOKEN_LIKE = re.compile(r"(?<![\w/.:-])(?!\d{4}-\d\d-\d\dT)(?=[^\s\d]*\d)(?=[^\sA-Za-z]*[A-Za-z])[-\w+!#%^*]{8,}=*")


def secrets_in(obj: Object) -> Iterator[str]:
    """What an untrimmed object holds that must not be shown."""
    if kind_of(obj) == "Secret" and not is_helm_record(obj):
        for value in secret_values(obj).values():
            yield from (value, *_INNER_VALUE.findall(value), *_URL_PASSWORD.findall(value))
    for container in containers_of(mapping(pod_template(obj), "spec")):
        for variable in each(container, "env"):
            value = str(variable.get("value") or "")
            if value and _SECRET_NAME.search(str(variable.get("name"))) and not value.startswith(("/", "$(")):
                yield value


def public_names(obj: Object) -> Iterator[str]:
    yield name_of(obj)
    for container in containers_of(mapping(pod_template(obj), "spec")):
        yield str(container.get("name"))


def scrub_text(text: str, redactor: Redactor) -> str:
    return _MARKED.sub(rf"\1{MASK}", redactor.text(text))


def mask_tokens(text: str, names: set[str]) -> str:
    """For a log whose pod holds Secrets that we may not read: whatever looks like a generated value goes."""
    return _TOKEN_LIKE.sub(lambda match: match[0] if match[0] in names else MASK, text)


def scrub_objects(objects: list[Object], redactor: Redactor) -> None:
    """In place. Each distinct string is masked once, as thousands of pods share theirs."""
    plain: set[str] = set()
    free: set[str] = set()
    for obj in objects:
        _gather(obj, plain, free)
        if is_custom(kind_of(obj)):
            _gather([obj.get("spec"), obj.get("data")], free, free)
    masked_plain = _changes(plain, redactor.data)
    masked_free = {**masked_plain, **_changes(free, lambda text: scrub_text(text, redactor))}
    for obj in objects if masked_free else ():
        _replace(obj, masked_plain, masked_free)
        if is_custom(kind_of(obj)):
            _replace([obj.get("spec"), obj.get("data")], masked_free, masked_free)


def _gather(node: Any, found: set[str], free: set[str]) -> None:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, str):
            (free if key in _FREE_TEXT else found).add(value)
        elif isinstance(value, (dict, list)):
            _gather(value, free if key in _FREE_TEXT else found, free)


def _replace(node: Any, masked: dict[str, str], free: dict[str, str]) -> None:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, str):
            node[key] = (free if key in _FREE_TEXT else masked).get(value, value)
        elif isinstance(value, (dict, list)):
            _replace(value, free if key in _FREE_TEXT else masked, free)


def _changes(texts: set[str], mask: Callable[[str], str]) -> dict[str, str]:
    originals = list(texts)
    masked = mask("\0".join(originals)).split("\0")
    if len(masked) != len(originals):  # some text holds the separator
        masked = [mask(text) for text in originals]
    return {before: after for before, after in zip(originals, masked) if before != after}
