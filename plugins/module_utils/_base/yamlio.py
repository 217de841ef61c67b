# SPDX-License-Identifier: GPL-3.0-or-later
"""The one YAML dialect: that of Helm and kubectl, which read YAML with go-yaml 2 and turn it into JSON.

PyYAML only parses here. Its own reading differs: it takes 22:22 for a number, takes `n` and 1e3 for text, refuses an
anchor that is defined twice, and lets a mapping's keys win over a merge that comes after them.
"""

from __future__ import annotations

import base64
import binascii
import functools
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .errors import SeatrialError

MAX_DEPTH = 100
MAX_NODES = 2_000_000  # after aliases are expanded
MAX_ALIASED_CHARACTERS = 16 * 2**20  # what aliases may add to the text of a file

_TAG = "tag:yaml.org,2002:"
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{sign + word: math.inf for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_SIGNED_BINARY = re.compile(r"0b[-+][01]{1,63}")  # go-yaml accepts a sign after this prefix
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_STRAY_UNDERSCORE = re.compile(r"(?<![0-9])_|_(?![0-9])")
_TAGGED_TYPES = {"bool": (bool,), "int": (int,), "float": (int, float), "null": (type(None),)}
# The parser's own messages do not name these.
_COMMON_CAUSES = {
    "^ *\t": "indent with spaces, not tabs",
    "^ *\xa0|[:-]\xa0": "replace the no-break space on or just above this line with a space",
    "^```": "remove the Markdown fence",
}
# Text that is quoted although Helm would read it as text: other parsers and people take it for a number or a date.
_LOOKS_TYPED = re.compile(r"[-+]?(\.?[0-9][0-9_.]*([eE][-+]?[0-9]+)?|0[oOxXbB][0-9a-fA-F_]+)|\d{4}-\d\d?-\d.*")
_NEEDS_ESCAPES = re.compile("[\x85\u2028\u2029\U00010000-\U0010ffff]")


@dataclass(eq=False)
class Node:
    """A part of a document as it is written. An alias is the same Node as its anchor."""

    kind: str  # scalar, sequence or mapping
    line: int
    children: list[Node]  # a mapping has keys and values in turn
    text: str = ""
    tag: str = ""
    plain: bool = False  # a scalar without quotes or a tag
    # With aliases expanded:
    nodes: int = 1
    characters: int = 0
    depth: int = 0

    @property
    def pairs(self) -> Iterator[tuple[Node, Node]]:
        return zip(self.children[::2], self.children[1::2])

    @property
    def is_merge_key(self) -> bool:
        return self.text == "<<" and (self.plain or self.tag == _TAG + "merge")


class Reader:
    """Turns the Nodes of the file `name` into JSON's types. Of two equal keys the last wins."""

    def __init__(self, name: str, decrypt: Callable[[str], str] | None = None) -> None:
        self.name, self._decrypt = name, decrypt
        self.repeated_keys: list[Node] = []

    def read(self, node: Node) -> Any:
        if node.kind == "scalar":
            return self.scalar(node)
        if node.kind == "sequence":
            return [self.read(child) for child in node.children]
        data: dict[str, Any] = {}
        written = set()
        for key, value in node.pairs:
            if key.is_merge_key:
                for source in reversed(self.merge_sources(value)):
                    data.update(self.read(source))
                continue
            data[self.key(key)] = self.read(value)
            if key.text in written and key not in self.repeated_keys:
                self.repeated_keys.append(key)
            written.add(key.text)
        return data

    def scalar(self, node: Node) -> Any:
        value = plain_value(node.text) if node.plain else self._tagged(node)
        if not isinstance(value, float):
            return value
        if not math.isfinite(value):
            raise self.error(node, "JSON has no infinity and no NaN; put the value in quotes")
        # Go writes 1e3 and 1.0 as whole numbers, so the API server accepts them for an integer field.
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    def key(self, node: Node) -> str:
        value = self.scalar(node) if node.kind == "scalar" else None
        if value is None:
            raise self.error(node, "a key must be text; put it in quotes")
        return value if isinstance(value, str) else json.dumps(value)

    def merge_sources(self, node: Node) -> list[Node]:
        sources = node.children if node.kind == "sequence" else [node]
        if any(source.kind != "mapping" for source in sources):
            raise self.error(node, "<< takes a mapping or a list of mappings")
        return sources

    def error(self, node: Node, problem: str) -> SeatrialError:
        return _invalid(self.name, node.line, problem)

    def _tagged(self, node: Node) -> Any:
        kind = node.tag.removeprefix(_TAG)
        if kind == "!vault":
            if not self._decrypt:
                raise self.error(node, "a !vault value cannot be decrypted here; encrypt the whole file instead")
            return self._decrypt(node.text)
        if kind == "binary":
            try:
                return base64.b64decode(node.text).decode(errors="replace")
            except (binascii.Error, ValueError):
                raise self.error(node, "a !!binary value must be base64") from None
        if kind not in _TAGGED_TYPES:
            return node.text
        value = plain_value(node.text)
        if type(value) not in _TAGGED_TYPES[kind]:
            raise self.error(node, f"the value does not fit its tag !!{kind}")
        return value


def plain_value(text: str) -> Any:
    """What a scalar without quotes stands for."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in "+-.0123456789" or (text[0] == "." and _STRAY_UNDERSCORE.search(text)):
        return text
    digits = text.replace("_", "")
    if _SIGNED_BINARY.fullmatch(digits):
        return int(digits[2:], 2)
    if found := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if found["octal"] else 0)
        if -(2**63) <= number < (2**63 if digits[0] == "+" else 2**64):
            return number
    return float(digits) if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)) else text


def load_documents(text: str, name: str, reader: Reader | None = None) -> list[Any]:
    """Every document that is not empty."""
    return [(reader or Reader(name)).read(node) for node in parse(text, name)]


def load_mapping(text: str, name: str) -> dict[str, Any]:
    """The one mapping in a file; empty where it holds only comments."""
    documents = load_documents(text, name)
    if len(documents) > 1 or not all(isinstance(document, dict) for document in documents):
        raise SeatrialError(f"{name} must hold one YAML mapping of keys to values: correct the file.")
    return documents[0] if documents else {}


def parse(text: str, name: str, max_nodes: int = MAX_NODES) -> list[Node]:
    """The root of every document that is not empty. Limits are checked before any alias is expanded."""
    import yaml

    try:
        roots = _compose(text, name, max_nodes)
    except (yaml.YAMLError, ValueError) as error:
        # Not str(error): it quotes the line, which may hold a secret.
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", None) or "a value cannot be read"
        nearby = "\n".join(text.split("\n")[max(mark.line - 1, 0) : mark.line + 1]) if mark else ""
        causes = (cause for pattern, cause in _COMMON_CAUSES.items() if re.search(pattern, nearby, re.MULTILINE))
        raise _invalid(name, mark and mark.line + 1, "; ".join([problem, *causes])) from None
    return [root for root in roots if not (root.plain and plain_value(root.text) is None)]


def dump(data: Any, *, sort_keys: bool = False, fold: bool = False) -> str:
    """In the style of Go's YAML writer. With `fold`, long lines are broken, the same way with or without libyaml."""
    import yaml

    width = 80 if fold else 1_000_000
    return str(yaml.dump(data, Dumper=_dumper(fold), sort_keys=sort_keys, allow_unicode=True, width=width))


def _compose(text: str, name: str, max_nodes: int) -> list[Node]:
    import yaml

    stream = Node("sequence", 1, [])
    opened = [stream]
    anchors: dict[str, Node] = {}
    nodes = characters = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.CollectionEndEvent):
            ended = opened.pop()
            ended.nodes += sum(child.nodes for child in ended.children)
            ended.characters = sum(child.characters for child in ended.children)
            ended.depth = 1 + max((child.depth for child in ended.children), default=0)
        if not isinstance(event, yaml.NodeEvent):
            continue
        line = event.start_mark.line + 1 if event.start_mark else 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _invalid(name, line, "an alias has no anchor; put text that starts with * in quotes")
            node = anchors[event.anchor]
            if node in opened:
                raise _invalid(name, line, "an anchor contains itself, so it has no end with its aliases expanded")
        else:
            node = _new_node(event, line)
            if event.anchor:
                anchors[event.anchor] = node
        opened[-1].children.append(node)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append(node)
        nodes, characters = nodes + node.nodes, characters + node.characters
        if nodes > max_nodes:
            raise _too_large(name, line, f"{max_nodes:,} values, aliases expanded")
        if characters > len(text) + MAX_ALIASED_CHARACTERS:
            raise _too_large(name, line, f"{MAX_ALIASED_CHARACTERS // 2**20} MiB of text that aliases repeat")
        if len(opened) - 1 + node.depth > MAX_DEPTH:
            raise _too_large(name, line, f"{MAX_DEPTH} levels")
    return stream.children


def _new_node(event: Any, line: int) -> Node:
    if not hasattr(event, "value"):
        return Node("mapping" if type(event).__name__ == "MappingStartEvent" else "sequence", line, [])
    plain = not (event.style or event.tag)
    return Node("scalar", line, [], event.value, event.tag or "", plain, characters=len(event.value))


def _invalid(name: str, line: int | None, problem: str) -> SeatrialError:
    place = f"{name}, line {line}," if line else name
    return SeatrialError(f"{place} is not valid YAML ({problem}): correct the file.")


def _too_large(name: str, line: int, limit: str) -> SeatrialError:
    return SeatrialError(f"{name}, line {line}, goes past {limit}: simplify the file.")


@functools.cache
def _dumper(pure_python: bool) -> Any:
    import yaml

    def represent_text(dumper: Any, text: str) -> Any:
        is_text = dumper.resolve(yaml.ScalarNode, text, (True, False)) == _TAG + "str" and plain_value(text) == text
        if not is_text or _LOOKS_TYPED.fullmatch(text) or _NEEDS_ESCAPES.search(text):
            return dumper.represent_scalar(_TAG + "str", text, '"')
        return dumper.represent_scalar(_TAG + "str", text, "|" if "\n" in text else None)

    base = yaml.SafeDumper if pure_python else getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    dumper: Any = type("Dumper", (base,), {"ignore_aliases": lambda *_: True})
    dumper.add_representer(str, represent_text)
    return dumper
