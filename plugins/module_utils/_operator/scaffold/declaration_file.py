# SPDX-License-Identifier: GPL-3.0-or-later
"""operator.yml: the declaration as a project keeps it, in the variables of the role operator_build."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..._base.errors import SeatrialError
from ..._base.yamlio import Node, Reader, dump, load_documents

DECLARATION_FILE = "operator.yml"

_PREFIX = "operator_build_"
_OPTIONS = ("name", "language", "domain", "repo", "apis")
_HEADER = """\
# The declaration of this operator. After an edit, run `make update`, which merges the change with your code.
# docs/operator-declaration.md in the collection seatrial.k8s has every key.
"""


class _NamesAsTyped(Reader):
    """A field may be called y or n, as it may in a playbook."""

    def key(self, node: Node) -> str:
        return node.text if node.kind == "scalar" else super().key(node)


def declaration_text(options: Mapping[str, Any]) -> str:
    return _HEADER + dump({_PREFIX + name: options[name] for name in _OPTIONS if options.get(name)})


def read_declaration(text: str, path: str, language: str) -> tuple[dict[str, Any], list[str]]:
    """The scaffold's options, and the variables that are not among them."""
    reader = _NamesAsTyped(path)
    documents = load_documents(text, path, reader)
    for key in reader.repeated_keys:
        raise reader.error(key, f"the key {key.text} is given twice")
    if len(documents) != 1 or not isinstance(documents[0], dict):
        raise SeatrialError(f"{path} must hold one mapping, with {_PREFIX}name, {_PREFIX}domain and {_PREFIX}apis.")
    variables = dict(documents[0])
    options = {name: variables.pop(_PREFIX + name, None) for name in _OPTIONS}
    return {**options, "language": options["language"] or language}, list(variables)


def declare_the_same(first: str, second: str, language: str) -> bool:
    """Whatever their comments and layout."""
    try:
        one, other = (read_declaration(text, DECLARATION_FILE, language)[0] for text in (first, second))
    except SeatrialError:
        return False
    return one == other
