# SPDX-License-Identifier: GPL-3.0-or-later
"""YAML as Helm and kubectl read it. PyYAML alone takes 22:22 for a number, and `n` and 1e3 for strings."""

from __future__ import annotations

import base64
import functools
import json
import re
from collections.abc import Callable
from typing import Any

from ..._base.yamlio import load_documents, loader_class

_TAG = "tag:yaml.org,2002:"
_TRUE = ("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON")
_FALSE = ("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF")
_SCALARS = (
    ("bool", "|".join(_TRUE + _FALSE), "yYtToOnNfF"),
    ("int", r"[-+]?(0[xX][0-9a-fA-F_]*[0-9a-fA-F]|0[oO][0-7]+|0[bB][01]+|0[0-7_]*|[1-9][0-9_]*)", "-+0123456789"),
    ("float", r"[-+]?(\.[0-9]+|[0-9][0-9_]*(\.[0-9_]*)?)([eE][-+]?[0-9]{1,2})?", "-+.0123456789"),
    ("null", "~|null|Null|NULL|", ("~", "n", "N", "")),
    ("merge", "<<", "<"),
)


def load(
    text: str, name: str, duplicates: list[str] | None = None, decrypt: Callable[[str], str] | None = None
) -> list[Any]:
    """The documents of a text. Of two equal keys the last wins, and is added to `duplicates`."""
    loader: Any = type("Loader", (_loader(),), {"duplicates": [] if duplicates is None else duplicates})
    if decrypt:
        loader.add_constructor("!vault", lambda _, node: decrypt(node.value))
    return load_documents(text, name, loader=loader)


@functools.cache
def _loader() -> Any:
    loader: Any = type("Loader", (loader_class(),), {"yaml_implicit_resolvers": {}})
    for kind, pattern, first in _SCALARS:
        loader.add_implicit_resolver(_TAG + kind, re.compile(f"(?:{pattern})$"), list(first))
    loader.add_constructor(_TAG + "bool", lambda _, node: node.value in _TRUE)
    loader.add_constructor(_TAG + "int", lambda _, node: _integer(node.value.replace("_", "")))
    loader.add_constructor(_TAG + "binary", lambda _, node: base64.b64decode(node.value).decode(errors="replace"))
    loader.add_constructor(_TAG + "map", _mapping)
    return loader


def _integer(text: str) -> int:
    return int(text, 8 if re.fullmatch(r"[-+]?0[0-7]+", text) else 0)


def _mapping(loader: Any, node: Any) -> dict[str, Any]:
    if node.id != "mapping":
        raise ValueError("not a mapping")
    # Once only: flattening puts merged keys beside the mapping's own, and an anchor may be flattened early.
    if not any(key.tag == _TAG + "merge" for key, _ in node.value) and not hasattr(node, "flattened"):
        written = [key.value for key, _ in node.value if key.id == "scalar"]
        if len(set(written)) < len(written):
            loader.duplicates += sorted({key for key in written if written.count(key) > 1})
    loader.flatten_mapping(node)
    node.flattened = True
    pairs = [[loader.construct_object(part, deep=True) for part in pair] for pair in node.value]
    return {key if isinstance(key, str) else json.dumps(key): value for key, value in pairs}
