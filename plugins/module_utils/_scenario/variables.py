# SPDX-License-Identifier: GPL-3.0-or-later
"""`${name}` in steps and manifests."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from .._base.errors import SeatrialError

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
BUILT_IN = ("namespace", "id")
_REFERENCE = re.compile(rf"(?P<escape>\$?)\$\{{(?P<name>{NAME})(?: ?\| ?(?P<type>string|int))?\}}")


def references(text: str) -> list[str]:
    return [found["name"] for found in _REFERENCE.finditer(text) if not found["escape"]]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def variable_text(value: Any) -> str:
    """YAML reads a variable that is left empty as null."""
    return "" if value is None else as_text(value)


def substitute(value: Any, variables: Mapping[str, Any], in_manifest: bool = False) -> Any:
    """A copy of `value` with the known variables filled in. Other references stay, as they may be the shell's.

    In a manifest so does `$${OTHER}`, which may be a Makefile's or the kubelet's own escape.
    """
    inner = partial(substitute, variables=variables, in_manifest=in_manifest)
    if isinstance(value, dict):
        return {variable_text(inner(key)): inner(item) for key, item in value.items()}
    if isinstance(value, list):
        return [inner(item) for item in value]
    if not isinstance(value, str) or "${" not in value:
        return value
    whole = _REFERENCE.fullmatch(value)
    if whole:
        return _replacement(whole, variables, in_manifest)
    return _REFERENCE.sub(lambda found: variable_text(_replacement(found, variables, in_manifest)), value)


def _replacement(found: re.Match[str], variables: Mapping[str, Any], in_manifest: bool) -> Any:
    if found["escape"] and (found["name"] in variables or not in_manifest):
        return found[0][1:]
    if found["name"] not in variables:
        return found[0]
    value = variables[found["name"]]
    if found["type"] == "int":
        if not re.fullmatch(r"-?[0-9]+", as_text(value).strip()):
            raise SeatrialError(f"{found[0]} needs a whole number; give the variable {found['name']} one.")
        return int(value)
    return variable_text(value) if found["type"] else value
