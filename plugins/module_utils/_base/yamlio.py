# SPDX-License-Identifier: GPL-3.0-or-later
"""YAML read as Kubernetes reads it (dates stay strings), within limits, with errors that give file and line."""

from __future__ import annotations

import functools
from typing import Any

from .errors import SeatrialError

MAX_DEPTH = 100
MAX_NODES = 2_000_000  # after aliases are expanded

_STAY_STRINGS = ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value")


@functools.cache
def loader_class() -> Any:
    import yaml

    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    for tag in _STAY_STRINGS:
        loader.add_constructor(tag, loader.construct_yaml_str)
    return loader


def load_documents(text: str, name: str, max_nodes: int = MAX_NODES, loader: Any = None) -> list[Any]:
    """Every document that is not empty. `loader` is a subclass of `loader_class()`."""
    import yaml

    try:
        _check_limits(text, name, max_nodes)
        return [document for document in yaml.load_all(text, loader or loader_class()) if document is not None]
    except (yaml.YAMLError, ValueError) as error:
        # Not str(error): it quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}," if mark else name
        problem = getattr(error, "problem", None) or getattr(error, "reason", None) or "a value cannot be read"
        raise SeatrialError(f"{place} is not valid YAML ({problem}): correct the file.") from error


def load_mapping(text: str, name: str) -> dict[str, Any]:
    """The one mapping in a file; empty where it holds only comments."""
    documents = load_documents(text, name)
    if len(documents) > 1 or not all(isinstance(document, dict) for document in documents):
        raise SeatrialError(f"{name} must hold one YAML mapping of keys to values: correct the file.")
    return documents[0] if documents else {}


def dump(data: Any) -> str:
    import yaml

    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return str(yaml.dump(data, Dumper=dumper, sort_keys=False, allow_unicode=True, width=1_000_000))


def _check_limits(text: str, name: str, max_nodes: int) -> None:
    """Walks the parser's events, so that neither deep nesting nor an alias bomb is ever built."""
    import yaml

    nodes = 0
    sizes: dict[str, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, loader_class()):
        if isinstance(event, yaml.ScalarEvent):
            nodes += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor or ""] = nodes - before
        elif isinstance(event, yaml.AliasEvent):
            endless = any(anchor == event.anchor for anchor, _ in opened)
            nodes += max_nodes if endless else sizes.get(event.anchor or "", 1)
        if nodes > max_nodes or len(opened) > MAX_DEPTH:
            excess = f"{max_nodes:,} values, aliases expanded" if nodes > max_nodes else f"{MAX_DEPTH} levels"
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise SeatrialError(f"{name}, line {line}, goes past {excess}: simplify the file.")
